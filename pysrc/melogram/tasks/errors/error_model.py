"""The error model: the ways in which a copyist miswrites a note, and how probable each is.

There are 12 corrections: a step of one or two semitones, an accidental, a minor or major third, and
an octave, each downwards and then upwards. Throughout this package, an array of shape (notes, 12)
has a row for each note of one voice and a column for each correction, in that order.
"""

import math
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.scores.piece import Piece

# Each correction's size in staff steps and in semitones, and -log2 of its prior probability.
_SIZES = [(1, 1, 2.3), (1, 2, 2.3), (0, 1, 5.0), (2, 3, 5.5), (2, 4, 5.5), (7, 12, 6.0)]
STEPS = np.array([way * steps for steps, _, _ in _SIZES for way in (-1, 1)])
SEMITONES = np.array([way * semitones for _, semitones, _ in _SIZES for way in (-1, 1)])
STEPWISE = np.abs(STEPS) == 1
_PRIOR_BITS = np.repeat([bits for *_, bits in _SIZES], 2)


class Corrections(NamedTuple):
    """What each note of a voice becomes under each correction.

    Attributes
    ----------
    pitches : (notes, 12)
        The MIDI pitch, or -1 where that would lie outside 0 to 127.
    steps : (notes, 12)
        The position on the staff.
    """

    pitches: Ints
    steps: Ints

    @classmethod
    def of(cls, line: Piece) -> "Corrections":
        """Apply every correction to every note of a voice."""
        pitches = line.pitches[:, None] + SEMITONES
        steps = line.notes["step"].astype(np.int64)[:, None] + STEPS
        return cls(np.where((pitches >= 0) & (pitches < 128), pitches, -1), steps)


def erratum_bits(line: Piece) -> Floats:
    """Give the bits that name one note of a voice and its correction, with shape (12,)."""
    return np.asarray(_PRIOR_BITS + math.log2(len(line)))
