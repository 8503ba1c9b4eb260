"""The patterns that were found in a piece, with their tables, files and scores."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from melogram import saving
from melogram.arrays import Ints
from melogram.exceptions import MelogramError, unknown
from melogram.libraries import pd
from melogram.scores.piece import Piece
from melogram.slg.transforms import Transform
from melogram.tasks.compressing.transforms import in_words
from melogram.tasks.patterns import exchange, scoring
from melogram.tasks.patterns.surface import Candidate, Occurrence

Rows = Literal["occurrences", "patterns"]
_PATTERN = ["piece", "pattern", "kind", "rule", "bits_saved"]
_PLACE = ["voice", "first_note", "last_note", "notes", "bar", "beat"]
_COLUMNS = {
    "patterns": [*_PATTERN, "occurrences", "notes", "voice", "bar", "beat"],
    "occurrences": [*_PATTERN, "occurrence", *_PLACE, "onset", "duration", "transform"],
}
_SPEEDS = {2.0: "augmented", 0.5: "diminished", 4.0: "augmented twice", 0.25: "diminished twice"}


@dataclass(frozen=True, eq=False, repr=False)
class Pattern:
    """A subject, a motif or a repeated section, with all its occurrences.

    The items of `Patterns` are of this class.

    Attributes
    ----------
    piece
        The `Piece` that it was found in.
    rank
        Its place among the patterns of its piece, from 1.
    kind
        One of "subject", "motif" and "section".
    rule
        The name of the straight-line grammar's rule that it grew from, or None.
    bits_saved
        The bits that it saves on the notes that earlier patterns have not explained.
    occurrences
        A list of its occurrences in order of time, each an array of indices into ``piece.notes``.
    transforms
        For each occurrence, how it differs from the first, in words. The text is empty if it does
        not differ.

    Examples
    --------
    >>> import melogram as mg
    >>> theme = [60, 67, 65, 64, 62, 72, 71, 67]
    >>> pattern = mg.patterns(theme + [50, 53] + [pitch + 7 for pitch in theme])[0]
    >>> pattern.kind, pattern.transforms
    ('motif', ['', 'up a fifth'])
    >>> pattern.piece.pitches[pattern.occurrences[1]].tolist()
    [67, 74, 72, 71, 69, 79, 78, 74]
    """

    piece: Piece
    rank: int
    kind: str
    rule: str | None
    bits_saved: float
    occurrences: list[Ints]
    transforms: list[str]

    @classmethod
    def ranked(
        cls, piece: Piece, fuller: Piece, found: list[tuple[float, Candidate]]
    ) -> list["Pattern"]:
        """Make the patterns of one piece from the results of the search. `patterns` calls this.

        Parameters
        ----------
        piece
            The piece that was searched.
        fuller
            The same piece with every note of its chords. A section takes all of its notes that
            begin within the section's time.
        found
            The bits saved and the candidate for each pattern, in order of rank.

        Returns
        -------
        list of Pattern
            The patterns, whose occurrences index the notes of ``fuller``.
        """
        onsets, places, patterns = fuller.notes["onset"], piece.places_in(fuller), []
        for rank, (bits, (kind, rule, occurrences)) in enumerate(found, 1):
            ordered = sorted(occurrences, key=lambda it: piece.notes["onset"][it.notes[0]])
            notes = [places[it.notes] for it in ordered]
            if kind == "section":
                spans = ((onsets[it].min(), onsets[it].max()) for it in notes)
                notes = [np.flatnonzero((onsets >= low) & (onsets <= high)) for low, high in spans]
            words = [_difference_in_words(ordered[0], it) for it in ordered]
            patterns.append(cls(fuller, rank, kind, rule or None, bits, notes, words))
        return patterns

    def points(self) -> list[scoring.Points]:
        """Give the occurrences as sets of points, as MIREX's task on repeated themes has them.

        Returns
        -------
        list of list of tuple
            For each occurrence, the onset and MIDI pitch of each note. Onsets are in quarter notes,
            and those of a pickup are negative.
        """
        return [exchange.points(self.piece, notes) for notes in self.occurrences]

    def rows(self) -> list[dict[str, Any]]:
        """List this pattern's rows of `Patterns.table`, without making a DataFrame.

        Returns
        -------
        list of dict
            A dict for each occurrence, whose keys are the columns of that table. An occurrence in
            several voices has no ``voice``, ``first_note`` or ``last_note``.
        """
        rows, voices = [], self.piece.notes["voice"]
        # Notes are counted as by the other commands, for which a chord is one.
        counts = np.cumsum(np.diff(self.piece.notes["onset"], prepend=np.nan) != 0)
        own = dict(
            zip(
                _PATTERN,
                (self.piece.name, self.rank, self.kind, self.rule, self.bits_saved),
                strict=True,
            )
        )
        for number, (places, words) in enumerate(
            zip(self.occurrences, self.transforms, strict=True), 1
        ):
            notes = np.sort(self.piece.notes[places], order="onset", kind="stable")
            voice, bar, beat, onset = notes[["voice", "bar", "beat", "onset"]][0].tolist()
            first, last = (
                counts[places[[0, -1]]] + 1 - counts[np.searchsorted(voices, voice)]
            ).tolist()
            line = {"voice": voice, "first_note": first, "last_note": last}
            duration = float((notes["onset"] + notes["duration"]).max()) - onset
            rows.append(
                own
                | (line if (notes["voice"] == voice).all() else {})
                | {"occurrence": number, "occurrences": len(self.occurrences), "notes": len(notes)}
                | {"bar": bar, "beat": beat, "onset": onset, "duration": duration}
                | {"transform": words}
            )
        return rows

    def __repr__(self) -> str:
        size = f"{len(self.occurrences[0])} notes, {len(self.occurrences)} times"
        return f"<Pattern {self.rank} of {self.piece.name}: a {self.kind} of {size}>"


def _difference_in_words(first: Occurrence, other: Occurrence) -> str:
    words = ["inverted"] * (first.inverted != other.inverted)
    if (shift := other.shift - first.shift) and not words:
        words.append(in_words(Transform((("translate", shift),)), "diatonic-pitch"))
    words += [_SPEEDS[speed]] if (speed := other.scale / first.scale) != 1 else []
    return ", ".join(words + ["varied"] * (other.outline != first.outline))


class Patterns(list[Pattern]):
    """A list of each `Pattern` of some pieces, with each piece's patterns in order of rank.

    `patterns` returns one. To be saved, exported or scored, it must be of one piece.

    Examples
    --------
    >>> import melogram as mg
    >>> theme = [60, 67, 65, 64, 62, 72, 71, 67]
    >>> found = mg.patterns(theme + [50, 53] + [pitch + 7 for pitch in theme])
    >>> found.table("patterns")[["kind", "occurrences", "notes"]].values.tolist()
    [['motif', 2, 8]]
    >>> found.save("found.txt")
    >>> found.score("found.txt")["establishment_f1"]
    1.0
    """

    def table(self, rows: Rows = "occurrences") -> "pd.DataFrame":
        """Lay the patterns out as a table.

        Parameters
        ----------
        rows
            What a row is: "occurrences" or "patterns".

        Returns
        -------
        pandas.DataFrame
            Every row has the ``piece``, the rank of the ``pattern``, and its ``kind``, ``rule`` and
            ``bits_saved``. The other columns depend on ``rows``:

            - "occurrences" has the number of the ``occurrence``; its ``voice``, ``first_note`` and
              ``last_note``, unless it lies in several voices; its number of ``notes``; the ``bar``,
              ``beat`` and ``onset`` at which it begins; its ``duration``; and its ``transform``.
              Notes count from 1 within the voice, and times are in quarter notes.
            - "patterns" has the number of ``occurrences``, and the ``notes``, ``voice``, ``bar``
              and ``beat`` of the first one.
        """
        if rows not in get_args(Rows):
            raise MelogramError(unknown("kind of row", rows, get_args(Rows)))
        found = [row for it in self for row in it.rows()[: 1 if rows == "patterns" else None]]
        table = pd.DataFrame(found, columns=_COLUMNS[rows])
        return table.astype(
            {it: "Int64" for it in ("voice", "first_note", "last_note") if it in table}
        )

    def _check_one_piece(self) -> None:
        if len({pattern.piece.name for pattern in self}) > 1:
            raise MelogramError("a file of patterns is for one piece: name just one")

    def to_mirex(self) -> str:
        """Write the patterns in the format of MIREX's task on repeated themes and sections.

        Returns
        -------
        str
            Each pattern and each of its occurrences, with a line of onset and pitch for each note.
        """
        self._check_one_piece()
        return exchange.mirex([pattern.points() for pattern in self])

    def to_dezrann(self) -> str:
        """Write the patterns as labels for Dezrann.

        Returns
        -------
        str
            The JSON text of a .dez file, with a label for each occurrence.
        """
        self._check_one_piece()
        return exchange.dezrann([row for pattern in self for row in pattern.rows()])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the patterns to a file.

        Parameters
        ----------
        path
            The file to write. The suffix .txt chooses `to_mirex`, and .dez chooses `to_dezrann`.
        """
        writers = {".txt": self.to_mirex, ".dez": self.to_dezrann}
        suffix = saving.check_suffix(Path(path), writers, "a list of patterns")
        saving.write(Path(path), writers[suffix]().encode())

    def score(
        self, annotations: "str | os.PathLike[str] | scoring.Annotations"
    ) -> dict[str, float]:
        """Measure how well the patterns match an analyst's.

        Parameters
        ----------
        annotations
            A file in a format that `Patterns.save` writes, or a piece's polyphonic folder in
            JKUPDD. It may also be a list of patterns, each a list of occurrences, each a list of
            (onset, pitch) pairs.

        Returns
        -------
        dict
            MIREX's measures, as ``establishment_f1``, ``establishment_precision`` and
            ``establishment_recall``, and likewise for ``occurrence`` and ``three_layer``.
            ``jaccard`` is the mean Jaccard index of section 5.6.3 of Humphreys's thesis.
        """
        self._check_one_piece()
        if isinstance(annotations, str | os.PathLike):
            annotations = exchange.read(Path(annotations), self[0].piece if self else None)
        return scoring.score(annotations, [pattern.points() for pattern in self])

    def __repr__(self) -> str:
        return "\n".join(map(repr, self)) or "no pattern"

    def _repr_html_(self) -> str:
        return self.table("patterns").to_html(index=False)
