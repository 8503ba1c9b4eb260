"""Testing a detector on a piece in which one note has been made wrong (Humphreys, section 5.4)."""

from dataclasses import replace
from typing import Any, NamedTuple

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
    """Copy a piece, with the top voice's `notes` (indices) moved by `ways` (steps on the staff).

    A moved note takes the pitch that the key signature gives to its new position.
    """
    table = piece.notes.copy()
    places = np.flatnonzero(table["voice"] == piece.top)[notes]
    table["step"][places] += ways
    steps, sharps = (table[it][places].astype(np.int64) for it in ("step", "sharps"))
    table["pitch"][places] = np.clip(pitch.in_signature(steps, sharps), 0, 127)
    return replace(piece, notes=table)


class Trial(NamedTuple):
    """A piece, `clean`, and a copy, `wrong`, in which one note has been moved by a step.

    `note` is that note's index in the top voice, and `way` is -1 for down or 1 for up.
    """

    clean: Piece
    wrong: Piece
    note: int
    way: int

    @classmethod
    def of(cls, piece: Piece, seed: int) -> "Trial":
        """Move a random note. The choice depends only on the seed and the melody's pitches."""
        random = np.random.default_rng([seed, *piece.melody.pitches.tolist()])
        note, way = int(random.integers(len(piece.melody))), int(random.choice(WAYS))
        return cls(piece, moved(piece, np.array([note]), np.array([way])), note, way)

    def f_measure(self, alarms: list[dict[str, Any]]) -> float:
        """Score some rows of `detectors.suspects`. A hit names the note and its right pitch."""
        right = (self.note + 1, self.clean.melody.pitches[self.note])
        return 2 * any((it["note"], it["suggestion"]) == right for it in alarms) / (len(alarms) + 1)

    def by_detector(self, detector: Detector) -> dict[str, float]:
        """Score a detector on this trial.

        `first_alarm`, `top_1` and `top_3` are 1 if the wrong note has that rank, whatever pitch is
        suggested for it. `clean_alarms` counts the suspects in the clean piece.
        """
        ranked = detectors.suspects(self.wrong, [self.wrong.melody], detector, len(self.wrong))
        alarms = [row for row in ranked if row["bits_saved"] > 0]
        notes = [row["note"] - 1 for row in ranked]
        return {
            "f_measure": self.f_measure(alarms),
            "first_alarm": float(self.note in notes[: min(len(alarms), 1)]),
            "top_1": float(self.note in notes[:1]),
            "top_3": float(self.note in notes[:3]),
            "clean_alarms": len(
                detectors.suspects(self.clean, [self.clean.melody], detector, None)
            ),
        }

    def afresh(self, search: Search) -> dict[str, float]:
        """Score Humphreys's method, which compresses the melody anew for each note and direction.

        Every move that makes the compressed size smaller is an alarm. `grew` is 1 if the wrong
        melody's size is larger than the clean one's.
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
