"""A log-linear model of the next pitch, with a few fixed features.

The weights lie in a table of shape (ROWS, WIDTH). Each feature picks a row by its context and a
column by the outcome. An outcome's score is the sum of those weights, and a softmax turns the
scores into probabilities, which multiply the weights of the derivation's moves. A specific feature
adds to the general ones, so the model backs off to them until its context has been seen.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Floats, Ints
from melogram.compiled import bare_kernel, inline, kernel
from melogram.viewpoints import Frame, link

Table = NDArray[np.float32]
# In an array of pitches, STOP follows each sentence. The outcomes are the 128 pitches and STOP.
STOP = 128
OUTCOMES = STOP + 1
# A pitch's column is its distance from an origin, up to this many semitones. STOP has the last one.
_REACH = 19
WIDTH = 2 * _REACH + 2
# The kernels cannot call a viewpoint, so they take its table of classes or its origins.
_BY_STEPS, _FROM_KEY = (cast(Frame, it.function) for it in link("steps+from-key").parts)
running_tonic = cast(Callable[[Ints], Ints], _FROM_KEY.origins)
# The intervals of -14 to 14 semitones, as classes of steps from 0 to 16.
_STEPS = _BY_STEPS.classes[127 - 14 : 127 + 15] + 8
# Each feature's group, and its number of contexts. `_contexts` lists them in this order.
FEATURES = (
    ("", 1),
    ("", 32),
    ("line", 26),
    ("line", 18**2),
    ("line", 18**3),
    ("key", 12),
    ("key", 12 * 26),
    ("key", 12 * 26**2),
    ("key", 1),
    ("key", 12),
    ("key", 16),
    ("range", WIDTH),
    ("range", STOP),
    ("range", 49),
    ("range", 1),
    ("range", 1),
    ("range", 16),
)
GROUPS = ("line", "key", "range")
_FIRST_ROW = np.cumsum([0, *(contexts for _, contexts in FEATURES)])
ROWS = int(_FIRST_ROW[-1])
# The columns of these two features say how often a pitch class, and how lately a pitch, was heard.
_HEARD, _RECENT = 10, 16
# The origin for absolute pitch, and a fixed penalty in nats for each semitone of an interval.
_MIDDLE, _SLOPE = 70, 0.1


class Evaluation(NamedTuple):
    """The log-linear model, evaluated after each note of a passage.

    Attributes
    ----------
    rows : (notes, features)
        The row of the weight table that each feature's context picks.
    columns : (notes, features, OUTCOMES)
        The column that each feature picks for each outcome.
    probabilities : (notes, OUTCOMES)
        The probability that each outcome follows the note.
    """

    rows: Ints
    columns: NDArray[np.uint8]
    probabilities: Floats


@inline
def size_class(count: int) -> int:
    """Put a count in one of 32 classes: itself if below 8, then two to each doubling."""
    return count if count < 8 else min(int(2 * math.log2(count)) + 2, 31)


@inline
def _within(value: int, reach: int) -> int:
    """Clip a value to `reach` on either side of 0, and number the result from 0."""
    return min(max(value, -reach), reach) + reach


@inline
def _before(notes: Ints, at: int, back: int) -> tuple[int, int]:
    """Classify the interval into note `at - back`, both by semitones and by steps.

    If the sentence does not reach back so far, give the two classes that stand for no interval.
    """
    for place in range(at - back - 1, at):
        if place < 0 or notes[place] == STOP:
            return 25, 17
    interval = notes[at - back] - notes[at - back - 1]
    return _within(interval, 12), _STEPS[_within(interval, 14)]


@inline
def _contexts(
    notes: Ints, at: int, length: int, tonic: int, lowest: int, highest: int
) -> tuple[tuple[int, int], ...]:
    """Give each feature's context after note `at`, and the pitch that it measures from.

    `length` counts the sentence's notes so far. `lowest` and `highest` are the voice's extremes so
    far.
    """
    now, first, degree = notes[at], notes[0], (notes[at] - tonic) % 12
    one, two, three = _before(notes, at, 0), _before(notes, at, 1), _before(notes, at, 2)
    return (
        (0, now),
        (size_class(length), now),
        (one[0], now),
        (one[1] * 18 + two[1], now),
        ((one[1] * 18 + two[1]) * 18 + three[1], now),
        (degree, now),
        (degree * 26 + one[0], now),
        ((degree * 26 + one[0]) * 26 + two[0], now),
        (0, tonic),
        ((first - tonic) % 12, tonic),
        (size_class(at) // 2, now),
        (_within(now - first, _REACH), now),
        (now, now),
        (min(highest - now, 6) * 7 + min(now - lowest, 6), now),
        (0, first),
        (0, _MIDDLE),
        (size_class(at) // 2, now),
    )


@kernel
def evaluate(table: Table, notes: Ints, tonics: Ints, low: int, high: int) -> Evaluation:
    """Predict what follows each of the notes `low:high` of a voice, without looking ahead.

    `notes` and `tonics` are the arrays of a `Voice`, and `table` holds the weights.
    """
    shape = (high - low, len(_FIRST_ROW) - 1)
    rows, columns = np.empty(shape, np.int64), np.empty((*shape, OUTCOMES), np.uint8)
    evaluation = Evaluation(rows, columns, np.zeros((high - low, OUTCOMES)))
    heard, latest = np.zeros(12, np.int64), np.full(STOP, -1)
    lowest, highest, length = STOP, 0, 0
    for at in range(high):
        now = notes[at]
        if now == STOP:
            length = 0
            continue
        lowest, highest, length = min(lowest, now), max(highest, now), length + 1
        heard[now % 12], latest[now] = heard[now % 12] + 1, at
        if at < low:
            continue
        own = columns[at - low]
        contexts = _contexts(notes, at, length, tonics[at], lowest, highest)
        for feature, (context, origin) in enumerate(contexts):
            rows[at - low, feature], own[feature, STOP] = _FIRST_ROW[feature] + context, WIDTH - 1
            for value in range(STOP):
                own[feature, value] = _within(value - origin, _REACH)
        for value in range(STOP):
            beside = (heard[(value + 1) % 12] > 0) + 2 * (heard[(value + 11) % 12] > 0)
            own[_HEARD, value] = 4 * min(heard[value % 12], 6) + beside
            own[_RECENT, value] = size_class(at + 1 - latest[value]) if latest[value] >= 0 else 0
        _add_up(table, evaluation, at - low, now)
    return evaluation


@inline
def _add_up(table: Table, evaluation: Evaluation, at: int, now: int) -> None:
    """Fill row `at` of the probabilities with the softmax of the scores after pitch `now`."""
    probabilities, total = evaluation.probabilities[at], 0.0
    for feature, row in enumerate(evaluation.rows[at]):
        for value in range(OUTCOMES):
            probabilities[value] += table[np.uint64(row), evaluation.columns[at, feature, value]]
    for value in range(OUTCOMES):
        size = abs(value - now) if value < STOP else 0
        probabilities[value] = math.exp(min(max(probabilities[value] - _SLOPE * size, -30.0), 30.0))
        total += probabilities[value]
    for value in range(OUTCOMES):
        probabilities[value] /= total


@bare_kernel
def learn(
    table: Table,
    squares: Table,
    sums: Table,
    evaluation: Evaluation,
    note_gradient: Floats,
    rates: Floats,
) -> None:
    """Update the weights in `table` by one step of AdaGrad.

    `squares` accumulates the squared gradients, and `sums` is scratch space that is zero on entry;
    both have the table's shape. `note_gradient`, of shape (notes, OUTCOMES), is the gradient with
    respect to the log of `evaluation.probabilities`, and is overwritten. `rates` has each feature's
    learning rate.
    """
    for at in range(len(note_gradient)):
        total = note_gradient[at].sum()
        for value in range(OUTCOMES):
            note_gradient[at, value] -= total * evaluation.probabilities[at, value]
        for feature, row in enumerate(evaluation.rows[at]):
            for value in range(OUTCOMES):
                sums[np.uint64(row), evaluation.columns[at, feature, value]] += note_gradient[
                    at, value
                ]
    for at in range(len(note_gradient)):
        for feature, row in enumerate(evaluation.rows[at]):
            for column in range(WIDTH if sums[row, WIDTH - 1] else 0):
                gradient, sums[row, column] = sums[row, column], 0.0
                squares[row, column] += gradient * gradient
                table[row, column] += (
                    rates[feature] * gradient / math.sqrt(1 + squares[row, column])
                )
