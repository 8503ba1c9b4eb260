"""The kernels of a log-linear model of what follows a note, and of its learning.

The weights lie in a table. Each feature picks a row by its context and a column by the outcome. An
outcome's score is the sum of those weights, and a softmax turns the scores into probabilities. A
specific feature adds to the general ones, so the model backs off to them until its context has been
seen.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Floats, Ints
from melogram.compiled import bare_kernel, kernel

Table = NDArray[np.float32]
# In an array of pitches, STOP follows each sentence. The outcomes are the 128 pitches and STOP.
STOP = 128
OUTCOMES = STOP + 1
_LARGEST_SCORE = 30.0


class Picks(NamedTuple):
    """Which weights apply after each of some notes.

    Attributes
    ----------
    rows : (notes, features)
        The row of the table that each feature's context picks.
    columns : (notes, kinds of outcome, OUTCOMES)
        The column that each outcome has, in each of the ways in which features describe it.
    kinds : (features,)
        The way in which each feature describes an outcome.
    fixed : (notes, OUTCOMES)
        The part of each score that is not learned.
    """

    rows: Ints
    columns: NDArray[np.uint8]
    kinds: Ints
    fixed: Floats

    def between(self, low: int, high: int) -> "Picks":
        """Take the notes `low:high`."""
        return Picks(self.rows[low:high], self.columns[low:high], self.kinds, self.fixed[low:high])


@kernel
def probabilities(table: Table, picks: Picks) -> Floats:
    """Give the probability of each outcome after each note, with shape (notes, OUTCOMES)."""
    scores, sums = picks.fixed.copy(), np.empty((picks.columns.shape[1], table.shape[1]))
    for at, own in enumerate(scores):
        # Features that describe outcomes alike are added up first, a whole row at a time.
        sums[:] = 0.0
        for feature, kind in enumerate(picks.kinds):
            weights, total = table[picks.rows[at, feature]], sums[kind]
            for column in range(len(total)):
                total[column] += weights[column]
        for kind, total in enumerate(sums):
            for outcome in range(OUTCOMES):
                own[outcome] += total[picks.columns[at, kind, outcome]]
        for outcome in range(OUTCOMES):
            own[outcome] = math.exp(min(max(own[outcome], -_LARGEST_SCORE), _LARGEST_SCORE))
        own /= own.sum()
    return scores


@bare_kernel
def learn(
    table: Table,
    squares: Table,
    sums: Table,
    picks: Picks,
    gradient: Floats,
    rate: float,
    by_column: Floats,
) -> None:
    """Update the weights in `table` by one step of AdaGrad.

    Parameters
    ----------
    squares, sums
        They have the table's shape. The first accumulates the squared gradients, and the second is
        scratch space that is zero on entry and on return.
    gradient : (notes, OUTCOMES)
        The gradient with respect to each score.
    rate
        The learning rate.
    by_column : (kinds of outcome, columns)
        Scratch space.
    """
    for at in range(len(gradient)):
        by_column[:] = 0.0
        for kind in range(len(by_column)):
            for outcome in range(OUTCOMES):
                by_column[kind, picks.columns[at, kind, outcome]] += gradient[at, outcome]
        for feature, kind in enumerate(picks.kinds):
            total, own = sums[picks.rows[at, feature]], by_column[kind]
            for column in range(len(own)):
                total[column] += own[column]
            # No outcome has the first column in training, so it marks the rows that are to move.
            total[0] = 1.0
    for at in range(len(gradient)):
        for row in picks.rows[at]:
            if sums[row, 0]:
                weights, square, total = table[row], squares[row], sums[row]
                total[0], step = 0.0, np.float32(rate)
                for column in range(len(total)):
                    square[column] += total[column] * total[column]
                    weights[column] += (
                        step * total[column] / np.sqrt(np.float32(1) + square[column])
                    )
                    total[column] = 0.0
