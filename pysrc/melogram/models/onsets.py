"""The alphabet in which every family codes rhythm: the time from each note's onset to the next.

The receiver is given the metre, and each melody's first onset with its place in the bar. After each
note comes one of OUTCOMES: a usual inter-onset interval, any OTHER, or the END of the melody.
"""

from fractions import Fraction

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.coding import gamma_bits
from melogram.scores.piece import Piece

# Each grid is a part of a quarter note, with the longest interval that is counted in it.
_GRIDS: dict[int, float] = {1: 24, 2: 12, 3: 8, 4: 8, 5: 1, 6: 4, 7: 1, 8: 4, 12: 2, 16: 1}
_GRIDS |= {10: 1 / 2, 24: 1 / 2, 32: 1 / 8}
_USUAL = dict.fromkeys(
    Fraction(count, parts)
    for parts, most in _GRIDS.items()
    for count in range(int(most * parts) + 1)
)
OTHER, END, OUTCOMES = 127, 128, 129
# The usual intervals in quarter notes, in rising order, from the 0 between two notes of a chord.
INTERVALS = np.sort(np.array(list(_USUAL), np.float64))
# Times that differ by less than this are the same. Any other interval is sent in such steps.
_STEP = 1e-3


def outcomes_of(melody: Piece) -> Ints:
    """Give the outcome that follows each note: an index into INTERVALS, OTHER, or at last END."""
    gaps = np.diff(melody.notes["onset"])
    nearest = np.minimum(np.searchsorted(INTERVALS, gaps - _STEP / 2), OTHER - 1)
    return np.append(np.where(np.abs(INTERVALS[nearest] - gaps) <= _STEP / 2, nearest, OTHER), END)


def spelling_bits(melody: Piece) -> Floats:
    """Give the further bits after each note that say which interval it is, where it is OTHER."""
    bits, gaps = np.zeros(len(melody)), np.diff(melody.notes["onset"])
    for at in np.flatnonzero(outcomes_of(melody) == OTHER).tolist():
        bits[at] = gamma_bits(round(gaps[at] / _STEP) + 1)
    return bits
