"""Testing a detector on a piece in which one note has been made wrong (Humphreys, section 5.4)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from melogram.arrays import Ints
from melogram.scores import pitch
from melogram.scores.piece import Piece
from melogram.slg.methods import Search
from melogram.slg.text import Text
from melogram.tasks.errors import detectors, evidence
from melogram.tasks.errors.detectors import Detector

WAYS = np.array([-1, 1])


def moved(piece: Piece, notes: Ints, ways: Ints) -> Piece:
    """The piece with some notes of its top voice a line or a space away, under its signature."""
    table = piece.notes.copy()
    places = np.flatnonzero(table["voice"] == piece.top)[notes]
    table["step"][places] += ways
    steps, sharps = (table[it][places].astype(np.int64) for it in ("step", "sharps"))
    table["pitch"][places] = np.clip(pitch.in_signature(steps, sharps), 0, 127)
    return replace(piece, notes=table)


class Trial(NamedTuple):
    """`wrong` is `clean` with one note of its top voice moved one `way`."""

    clean: Piece
    wrong: Piece
    note: int
    way: int

    @classmethod
    def of(cls, piece: Piece, seed: int) -> "Trial":
        """The note depends on the seed and on the piece alone."""
        random = np.random.default_rng([seed, *piece.melody.pitches.tolist()])
        note, way = int(random.integers(len(piece.melody))), int(random.choice(WAYS))
        return cls(piece, moved(piece, np.array([note]), np.array([way])), note, way)

    def by_detector(self, detector: Detector) -> dict[str, float]:
        """A hit names the note and its right pitch. Top 1 and top 3 ask for the note alone."""
        ranked = detectors.suspects(self.wrong, [self.wrong.melody], detector, len(self.wrong))
        alarms = [row for row in ranked if row["bits_saved"] > 0]
        right = (self.note + 1, self.clean.melody.pitches[self.note])
        notes = [row["note"] - 1 for row in ranked]
        return {
            "f_measure": 2
            * any((it["note"], it["suggestion"]) == right for it in alarms)
            / (len(alarms) + 1),
            "first_alarm": float(self.note in notes[: min(len(alarms), 1)]),
            "top_1": float(self.note in notes[:1]),
            "top_3": float(self.note in notes[:3]),
            "clean_alarms": len(
                detectors.suspects(self.clean, [self.clean.melody], detector, None)
            ),
        }

    def afresh(self, search: Search) -> dict[str, float]:
        """The thesis's method: an alarm is any step that a new search makes smaller.

        `grew` is whether the wrong note itself made the size larger.
        """
        clean, wrong = (
            [np.diff(it.melody.notes["step"]).astype(np.int64)] for it in (self.clean, self.wrong)
        )
        size = search(Text.of(wrong)).size
        alarms = evidence.sizes_afresh(search, wrong, 0, WAYS) < size
        return {
            "f_measure": float(2 * alarms[self.note, int(self.way < 0)] / (alarms.sum() + 1)),
            "grew": float(size > search(Text.of(clean)).size),
        }
