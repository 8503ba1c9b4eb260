"""A piece as the search for patterns sees it, and the candidates that the search weighs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Floats, Ints
from melogram.scores.piece import Piece

# Onsets are compared in so many parts of a quarter note.
GRID = 5040
NO_MOVE = 1 << 20


class Occurrence(NamedTuple):
    """Some notes, by their place in the piece; and the bits that each saves by being a copy.

    `shift` is in steps, and `scale` is how many times as slow it is. Two occurrences have the same
    `outline` if they differ in nothing else.
    """

    notes: Ints
    bits: Floats
    shift: int
    outline: bytes
    inverted: bool = False
    scale: float = 1.0


class Candidate(NamedTuple):
    """`rule` is the one that it grew from."""

    kind: str
    rule: str
    occurrences: list[Occurrence]


@dataclass(frozen=True)
class Surface:
    """Each note's move to the next in its voice, in steps and in time, and the bits of each.

    A voice's last note has NO_MOVE. `entry` marks a note that begins a voice or follows a rest.
    """

    piece: Piece
    times: Ints
    moves: Ints
    gaps: Ints
    move_bits: Floats
    gap_bits: Floats
    entry: Bools

    @classmethod
    def of(cls, piece: Piece) -> "Surface":
        notes = piece.notes
        times = np.rint(notes["onset"] * GRID).astype(np.int64)
        last = np.append(np.diff(notes["voice"]) != 0, True)
        moves = np.where(last, NO_MOVE, np.diff(notes["step"].astype(np.int64), append=0))
        gaps = np.where(last, NO_MOVE, np.diff(times, append=0))
        rests = last | (gaps > 1.25 * GRID * notes["duration"] + GRID / 8)
        move_bits, gap_bits = (np.where(rests, 0.0, _information(it)) for it in (moves, gaps))
        return cls(piece, times, moves, gaps, move_bits, gap_bits, np.roll(rests, 1))

    @property
    def pointer_bits(self) -> float:
        """What it costs to say where an occurrence is, and how it is transposed."""
        return float(np.log2(len(self.times)) + 2)


def _information(values: Ints) -> Floats:
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(np.log2((len(values) + 4) / counts[index]))
