"""Patterns as users hold them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from melogram import saving
from melogram.arrays import Ints
from melogram.exceptions import MelogramError, unknown
from melogram.scores.piece import Piece
from melogram.slg.transforms import Transform
from melogram.tasks.compressing import transforms as variation
from melogram.tasks.patterns import exchange, scoring
from melogram.tasks.patterns.surface import Candidate, Occurrence

if TYPE_CHECKING:
    import pandas as pd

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
    """A subject, a motif or a section.

    Attributes
    ----------
    rank
        Within its piece, from 1.
    rule
        The rule that it grew from, if there is one.
    occurrences
        In order of time. Each is the places of its notes in `piece.notes`.
    transforms
        How each occurrence differs from the first.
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
        """`fuller` is the piece with all its chords, and a section takes every note of those."""
        onsets, places, patterns = fuller.notes["onset"], piece.places_in(fuller), []
        for rank, (bits, (kind, rule, occurrences)) in enumerate(found, 1):
            ordered = sorted(occurrences, key=lambda it: piece.notes["onset"][it.notes[0]])
            notes = [places[it.notes] for it in ordered]
            if kind == "section":
                spans = ((onsets[it].min(), onsets[it].max()) for it in notes)
                notes = [np.flatnonzero((onsets >= low) & (onsets <= high)) for low, high in spans]
            words = [_in_words(ordered[0], it) for it in ordered]
            patterns.append(cls(fuller, rank, kind, rule or None, bits, notes, words))
        return patterns

    def points(self) -> list[scoring.Points]:
        """Each occurrence's onsets and pitches, with bar 1 at time 0 as MIREX has it."""
        return [exchange.points(self.piece, notes) for notes in self.occurrences]

    def rows(self) -> list[dict[str, Any]]:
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


def _in_words(first: Occurrence, other: Occurrence) -> str:
    words = ["inverted"] * (first.inverted != other.inverted)
    if (shift := other.shift - first.shift) and not words:
        words.append(variation.in_words(Transform((("translate", shift),)), "diatonic-pitch"))
    words += [_SPEEDS[speed]] if (speed := other.scale / first.scale) != 1 else []
    return ", ".join(words + ["varied"] * (other.outline != first.outline))


class Patterns(list[Pattern]):
    """The patterns of some pieces, each piece's in order of rank."""

    def table(self, rows: Rows = "occurrences") -> "pd.DataFrame":
        """A row for each occurrence, or for each pattern. A section has no one voice."""
        import pandas as pd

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
        """The text of MIREX's task on the discovery of repeated themes and sections."""
        self._check_one_piece()
        return exchange.mirex([pattern.points() for pattern in self])

    def to_dezrann(self) -> str:
        """A label for each occurrence, as a .dez file has them."""
        self._check_one_piece()
        return exchange.dezrann([row for pattern in self for row in pattern.rows()])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_mirex` or `to_dezrann`, for the suffix .txt or .dez."""
        writers = {".txt": self.to_mirex, ".dez": self.to_dezrann}
        suffix = saving.check_suffix(Path(path), writers, "a list of patterns")
        saving.write(Path(path), writers[suffix]().encode())

    def score(
        self, annotations: "str | os.PathLike[str] | scoring.Annotations"
    ) -> dict[str, float]:
        """MIREX's measures and the thesis's Jaccard index, against a file in either format.

        Or give a piece's folder in JKUPDD; or a list of patterns,
        each a list of occurrences, each a list of (onset, pitch).
        """
        self._check_one_piece()
        if isinstance(annotations, str | os.PathLike):
            annotations = exchange.read(Path(annotations), self[0].piece if self else None)
        return scoring.score(annotations, [pattern.points() for pattern in self])

    def __repr__(self) -> str:
        return "\n".join(map(repr, self)) or "no pattern"

    def _repr_html_(self) -> str:
        return self.table("patterns").to_html(index=False)
