"""The representation of a piece that pattern discovery uses, and its candidate patterns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Floats, Ints
from melogram.scores.piece import Piece

# Onsets are rounded to this many ticks per quarter note.
GRID = 5040
NO_MOVE = 1 << 20


class Occurrence(NamedTuple):
    """One occurrence of a pattern.

    `notes` holds indices into the piece, and `bits` what each note saves by being coded as a copy.
    The difference between two occurrences' `shift` is their transposition in diatonic steps.
    `scale` is the factor on the durations. Two occurrences have the same `outline` if they differ
    only by transposition, inversion and scale.
    """

    notes: Ints
    bits: Floats
    shift: int
    outline: bytes
    inverted: bool = False
    scale: float = 1.0


class Candidate(NamedTuple):
    """A possible pattern.

    `kind` is 'motif', 'subject' or 'section'. `rule` names the rule that it grew from, or is ''.
    """

    kind: str
    rule: str
    occurrences: list[Occurrence]


@dataclass(frozen=True)
class Surface:
    """The move from each note to the next in its voice. Every array has one entry per note.

    `times` holds the onsets and `gaps` the inter-onset intervals, in ticks of GRID. `moves` holds
    the diatonic intervals. A voice's last note has NO_MOVE for its move and its gap.

    `move_bits` and `gap_bits` are their information content, which is 0 across a rest. `entry`
    marks each note that begins a voice or follows a rest.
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
        """Compute the surface of a piece."""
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
    """Return the information content of each value in bits, from its frequency in the array."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(np.log2((len(values) + 4) / counts[index]))
