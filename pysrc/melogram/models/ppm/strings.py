"""Pitches, onsets and symbols as the strings that the mixture of Markov models reads.

A link has parts that depend on what is predicted, which give an expert its symbols, and parts that
are known beforehand, which give it its tags.
"""

import functools
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence

import numpy as np

from melogram import viewpoints
from melogram.arrays import Floats, Ints
from melogram.exceptions import MelogramError
from melogram.inference.markov.mixture import (
    FIRST_TABULATED,
    FIRST_TAG,
    MOVING,
    START,
    TABULATED,
    UNDEFINED,
    UNTAGGED,
    VALUES,
    String,
)
from melogram.models import onsets
from melogram.models.ppm.access import KEY_FIELDS, shown_to
from melogram.scores.piece import Notes, Piece
from melogram.viewpoints import Formula, Frame, Link, Viewpoint

Parts = tuple[Viewpoint, ...]
_ITSELF = Frame(np.zeros_like, np.arange(1 - VALUES, VALUES))


class _Numbers(dict[Hashable, int]):
    """Numbers each new key in turn. Several threads may ask at once."""

    def __init__(self, first: int, of_none: int) -> None:
        super().__init__({None: of_none})
        self._fresh = itertools.count(first)

    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, next(self._fresh))

    def of_array(self, keys: Floats | Ints) -> Ints:
        distinct, places = np.unique(keys, return_inverse=True)
        numbers = [self[None if math.isnan(key) else key] for key in distinct.tolist()]
        return np.asarray(np.array(numbers)[places].reshape(keys.shape))


class Strings(ABC):
    """Lays out strings for some links, and numbers the symbols and the tags that it meets.

    A link that predicts through one `Frame` needs only an origin at each note. Any other gives its
    symbol for every candidate. If the strings `have_gaps`, which are places where no link has
    anything to count, every link gets a row of tags to mark them.

    Attributes
    ----------
    anchor, table, classes, tag
        For each link, as in `mixture.Experts`.
    is_tagged
        Whether some link has a part that is known beforehand.
    """

    def __init__(self, links: Sequence[Link], *, have_gaps: bool) -> None:
        predicted = [self._predicted(link) for link in links]
        frames = [self._frame(parts[0]) if len(parts) == 1 else None for parts in predicted]
        pairs = list(zip(predicted, frames, strict=True))
        self._origins = [*dict.fromkeys(it.origins for it in frames if it and it.origins)]
        self.tabulated = [*dict.fromkeys(parts for parts, frame in pairs if not frame)]
        self.anchor = np.array([self._anchor(frame) for frame in frames])
        self.table = np.array([0 if frame else self.tabulated.index(it) for it, frame in pairs])
        unused = np.zeros(2 * VALUES - 1, np.int64)
        self.classes = np.array([frame.classes if frame else unused for frame in frames])
        # A row of tags is made of the known parts, and is undefined wherever some formula is.
        rows = [
            (
                tuple(it for it in link.parts if it not in parts),
                tuple(it for it in parts if not frame and isinstance(it.function, Formula)),
            )
            for link, (parts, frame) in zip(links, pairs, strict=True)
        ]
        self._rows = [*dict.fromkeys(row for row in rows if any(row) or have_gaps)]
        self.tag = np.array([self._rows.index(it) if it in self._rows else -1 for it in rows])
        self.is_tagged = any(given for given, _ in rows)
        self._symbols = _Numbers(FIRST_TABULATED, START)
        self._tags = _Numbers(FIRST_TAG, UNDEFINED)

    @abstractmethod
    def of(self, notes: Notes) -> String:
        """Lay out a melody, from the notes that `Access.notes_of` gives."""

    @abstractmethod
    def _predicted(self, link: Link) -> Parts:
        """Give the parts of a link that depend on what is predicted."""

    def _frame(self, viewpoint: Viewpoint) -> Frame | None:
        return viewpoint.function if isinstance(viewpoint.function, Frame) else None

    def _anchor(self, frame: Frame | None) -> int:
        if frame is None:
            return TABULATED
        return MOVING if frame.origins is None else self._origins.index(frame.origins)

    @property
    def symbols(self) -> int:
        """How many tabulated symbols have been numbered so far."""
        return max(*self._symbols.copy().values(), FIRST_TABULATED) + 1 - FIRST_TABULATED

    @property
    def _tabulated_parts(self) -> set[Viewpoint]:
        return {part for parts in self.tabulated for part in parts}

    def _string(
        self, values: Ints, choices: Ints, tables: dict[Viewpoint, Ints], known: Notes, lag: int
    ) -> String:
        """Put a string together. Place `k + lag` has the tags of row `k` of the `known` notes.

        `tables` has each part's symbols, of shape (places, choices). It may lack the last place.
        """
        anchors = np.array([origins(values) for origins in self._origins], np.int64)
        symbols = np.full((len(self.tabulated), len(choices), choices[-1]), START, np.int32)
        for table, parts in zip(symbols, self.tabulated, strict=True):
            linked = functools.reduce(self._linked, (tables[part] for part in parts))
            table[: len(linked)] = linked
        tags = np.full((len(self._rows), len(choices)), UNDEFINED)
        parts = tuple({part for given, _ in self._rows for part in given})
        columns = {part: part.arriving(shown_to(part, known)) for part in parts}
        for row, (given, formulas) in zip(tags, self._rows, strict=True):
            tuples = zip(*(columns[part] for part in given), strict=True)
            numbers = [UNDEFINED if None in it else self._tags[it] for it in tuples]
            row[lag : lag + len(known)] = numbers if given else UNTAGGED
            for part in formulas:
                row[np.flatnonzero(tables[part][:, 0] == START)] = UNDEFINED
        return String(values, anchors.reshape(-1, len(values)), symbols, choices, tags)

    def _linked(self, one: Ints, other: Ints) -> Ints:
        pairs = self._symbols.of_array(one << 32 | other)
        return np.where((one == START) | (other == START), START, pairs)


def _needing(link: Link, need: str) -> Parts:
    if not (parts := tuple(part for part in link.parts if need in part.needs)):
        raise MelogramError(
            f"{'*'.join(link.names)} says nothing about the {need}: link it with a viewpoint "
            f"that does, as in {need}*{link.names[0]}"
        )
    return parts


class PitchStrings(Strings):
    """Any of the 128 pitches can come at each place. Where onsets are known, the end is a gap."""

    def _predicted(self, link: Link) -> Parts:
        return _needing(link, "pitch")

    def of(self, notes: Notes) -> String:
        pitches = notes["pitch"].astype(np.int64)
        known = _before_each(notes) if self.tabulated or self._rows else notes
        tables = {part: self._table(part, shown_to(part, known)) for part in self._tabulated_parts}
        return self._string(pitches, np.full(len(notes) + 1, VALUES), tables, known, 0)

    def _table(self, part: Viewpoint, notes: Notes) -> Ints:
        function, every = part.function, np.tile(np.arange(VALUES), (len(notes), 1))
        if isinstance(function, Formula):
            return self._symbols.of_array(function.values(notes, every.astype(float)))
        if isinstance(function, Frame):
            return self._symbols.of_array(function.values(notes, every))
        return np.array([[self._symbols[it] for it in row] for row in part.candidates(notes)])


def _before_each(notes: Notes) -> Notes:
    """Give each note the key of the note before, since an estimate of its own reads its pitch.

    Unless onsets are known, there is a further row for the note that might follow the last.
    """
    names = notes.dtype.names or ()
    places = np.arange(len(notes) + ("onset" not in names))
    known = notes[np.minimum(places, len(notes) - 1)]
    for name in set(KEY_FIELDS).intersection(names):
        known[name] = notes[name][np.maximum(places - 1, 0)]
    return known


class OnsetStrings(Strings):
    """Place `k` has the outcome of `models.onsets` that reaches note `k`, after a start mark.

    The parts of a link that are no formula in that interval are read at the note before.
    """

    _CANDIDATES = np.append(onsets.INTERVALS.round(6), np.inf)

    def __init__(self, links: Sequence[Link]) -> None:
        super().__init__(links, have_gaps=True)

    def _predicted(self, link: Link) -> Parts:
        functions = ((part, part.function) for part in link.parts)
        parts = [part for part, it in functions if isinstance(it, Formula) and it.variable == "ioi"]
        return tuple(parts) or viewpoints.link("onset-interval").parts

    def _frame(self, viewpoint: Viewpoint) -> Frame | None:
        return _ITSELF if viewpoint.name in ("onset-interval", "bioi") else None

    def of(self, notes: Notes) -> String:
        values = np.append(0, onsets.outcomes_of(as_piece(notes))[:-1])
        tables = {part: self._table(part, notes) for part in self._tabulated_parts}
        return self._string(values, np.full(len(notes) + 1, VALUES), tables, notes, 1)

    def _table(self, part: Viewpoint, notes: Notes) -> Ints:
        assert isinstance(part.function, Formula)
        extended = np.append(notes, notes[-1:])
        every = np.tile(self._CANDIDATES, (len(extended), 1))
        return self._symbols.of_array(part.function.values(extended, every))


def as_piece(notes: Notes) -> Piece:
    """Wrap some readable notes as a melody, which is what `models.onsets` takes."""
    return Piece("", notes, {1: ""}, 1)


class SymbolStrings(Strings):
    """A start mark comes first, so that the first symbol is predicted too.

    A symbol that is not in the vocabulary joins it from its own place onwards.
    """

    def __init__(self, links: Sequence[Link], vocabulary: Sequence[Hashable]) -> None:
        super().__init__(links, have_gaps=False)
        self._vocabulary = vocabulary

    def _predicted(self, link: Link) -> Parts:
        return _needing(link, "symbols")

    def of(self, notes: Notes) -> String:
        sequence = notes["symbol"].tolist()
        words = {word: at for at, word in enumerate(dict.fromkeys((*self._vocabulary, *sequence)))}
        values = np.array([0, *map(words.get, sequence)], np.int64)
        choices = np.maximum(np.maximum.accumulate(np.append(values, 0)) + 1, len(self._vocabulary))
        # With C as the tonic, the root of a numeral is its degree.
        rows = np.zeros(len(words), [("symbol", object), ("tonic", "<i2")])
        rows["symbol"] = np.fromiter(words, object)
        tables = {it: np.full((len(choices), choices[-1]), START) for it in self._tabulated_parts}
        for part, table in tables.items():
            table[1:, : len(words)] = [self._symbols[(it,)] for it in part.arriving(rows)]
        known = notes if "onset" in (notes.dtype.names or ()) else _with_one_more(notes)
        return self._string(values, choices, tables, known, 1)


def _with_one_more(rows: Notes) -> Notes:
    return _before_each(rows) if len(rows) else np.zeros(1, rows.dtype)
