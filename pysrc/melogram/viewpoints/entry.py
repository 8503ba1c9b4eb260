"""What a viewpoint knows of itself, and the values that it gives for a voice."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.exceptions import MelogramError, ScoreError
from melogram.scores import tonality
from melogram.scores.piece import Notes, Piece

PITCHES = 128
Need = Literal["pitch", "spelling", "rhythm", "metre", "key", "phrases", "symbols"]


@dataclass(frozen=True)
class View:
    """A voice in some viewpoint. Symbol `i` stands for the notes `first[i]` to `last[i]`."""

    symbols: list[Hashable]
    first: Ints
    last: Ints


Function = Callable[[Notes], Iterable[Hashable] | View]


@dataclass(frozen=True, eq=False)
class Frame:
    """A viewpoint that measures a pitch from some origin, which makes prediction fast.

    Attributes
    ----------
    origins
        From a voice's pitches, the origin for whatever follows each of them. None stands for that
        pitch itself, so that the viewpoint is about intervals.
    classes : (255,)
        The value of each distance from -127 to 127 semitones. It never falls as the distance rises.
    """

    origins: Callable[[Ints], Ints] | None
    classes: Ints

    def __call__(self, notes: Notes) -> Notes:
        """Give the value of each note, or of each interval. The first note is its own context."""
        pitches = notes["pitch"].astype(np.int64)
        if self.origins is None:
            return np.asarray(self.classes[np.diff(pitches) + PITCHES - 1])
        origins = self.origins(pitches)
        distances = pitches - np.append(origins[:1], origins[:-1])
        return np.asarray(self.classes[distances + PITCHES - 1])

    def values(self, notes: Notes, candidates: Ints) -> Floats:
        """Give the value of some candidates for each note's pitch, as `Formula.values` does."""
        pitches = notes["pitch"].astype(np.int64)
        origins = pitches if self.origins is None else self.origins(pitches)
        distances = candidates - np.append(origins[:1], origins[:-1])[:, None]
        values = self.classes[distances + PITCHES - 1].astype(float)
        values[: int(self.origins is None)] = np.nan
        return np.asarray(values)


@dataclass(frozen=True, eq=False)
class Formula:
    """A viewpoint that is a formula in a note's own pitch, or in the time since the note before.

    All the candidates for every note can therefore be tried in one call.

    Attributes
    ----------
    variable
        "pitch", or "ioi" for the inter-onset interval that ends at the note.
    values
        From a note array, and an array of shape (notes, candidates) of what the variable might be,
        the value of each candidate. A row is NaN where the viewpoint is undefined. It may depend on
        the variable at earlier notes, but not at its own or later ones.
    of_moves
        Whether a value stands for the move from one note to the next, so that there is one fewer.
    whole
        Whether the values are whole numbers.
    """

    variable: Literal["pitch", "ioi"]
    values: Callable[[Notes, Floats], Floats]
    of_moves: bool = False
    whole: bool = True

    def __call__(self, notes: Notes) -> Iterable[Hashable]:
        """Give the value of each note or move, which is None where it is undefined."""
        own = notes["pitch"].astype(float) if self.variable == "pitch" else onset_intervals(notes)
        found = self.values(notes, own[:, None])[int(self.of_moves) :, 0]
        undefined = np.isnan(found)
        values = np.where(undefined, 0, found).astype(int if self.whole else float)
        return np.where(undefined, np.array(None), values) if undefined.any() else values


def before(values: Notes) -> Floats:
    """Give each note the value of the note before it, as a column. The first has NaN."""
    return np.append(np.nan, values)[:-1, None]


def onset_intervals(notes: Notes) -> Floats:
    """Give the time from the onset before each note to its own. The first counts from time 0."""
    return np.asarray(np.diff(notes["onset"], prepend=0.0).round(6))


@dataclass(frozen=True)
class Viewpoint:
    """One entry of the registry. `register_viewpoint` describes its fields."""

    name: str
    function: Function = field(repr=False, compare=False)
    needs: frozenset[Need] = field(default=frozenset({"pitch"}), repr=False)
    looks_ahead: bool = field(default=False, repr=False)
    memory: int | None = field(default=None, repr=False)

    def view(self, line: Piece, *, causal: bool = False) -> View:
        """Read one voice. If `causal`, an unstated key or spelling comes from the notes so far."""
        if "symbols" in self.needs:
            if line.symbols is None:
                raise ScoreError(
                    f"{line.place} has notes, and the viewpoint {self.name} needs chords"
                )
            rows = np.empty(len(line), [("symbol", object), ("tonic", "<i2")])
            rows["symbol"], rows["tonic"] = np.fromiter(line.symbols, object), line.notes["tonic"]
            return self._as_view(self.function(rows), len(line))
        if causal and self.needs & {"key", "spelling"}:
            line = replace(line, notes=tonality.as_heard(line.notes))
        return self._as_view(self.function(line.notes), len(line))

    def candidates(self, notes: Notes) -> list[list[Hashable]]:
        """For each note, give what `arriving` would give it with each of the 128 pitches.

        With a known `memory`, one call tries a pitch at many places that are too far apart to
        affect one another.
        """
        stride = len(notes) if self.memory is None else self.memory + 1
        table: list[list[Hashable]] = [[] for _ in notes]
        for start in range(min(stride, len(notes))):
            places = range(start, len(notes), stride)
            tried = notes[: places[-1] + 1].copy()
            for pitch in range(PITCHES):
                tried["pitch"][start::stride] = pitch
                values = self.arriving(tried)
                for place in places:
                    table[place].append(values[place])
        return table

    def arriving(self, notes: Notes) -> list[Hashable]:
        """Give each note's value for prediction, where a move belongs to the note that it reaches.

        The notes have only the fields that a prediction may read. The first has None for a move.
        """
        try:
            values = self._listed(self.function(notes), len(notes))
        except (LookupError, ValueError) as error:
            fields = ", ".join(notes.dtype.names or ()) or "nothing"
            raise MelogramError(
                f"the viewpoint {self.name} needs more than {fields} ({error}): "
                "a prediction reads only what is coded, or is named by --given"
            ) from None
        return [None] * (len(notes) - len(values)) + values

    def _listed(self, values: Iterable[Hashable] | View, notes: int) -> list[Hashable]:
        values = values.symbols if isinstance(values, View) else values
        symbols: list[Hashable] = values.tolist() if isinstance(values, np.ndarray) else [*values]
        if len(symbols) not in (notes, notes - 1):
            raise MelogramError(f"a viewpoint gave {len(symbols)} values for {notes} notes")
        return symbols

    def _as_view(self, values: Iterable[Hashable] | View, notes: int) -> View:
        if isinstance(values, View):
            return values
        symbols = self._listed(values, notes)
        first = np.arange(len(symbols))
        return View(symbols, first, first + notes - len(symbols))
