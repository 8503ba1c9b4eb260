"""How a melody leans towards each next pitch: a log-linear sum of a few fixed features.

Every move's weight is multiplied by the leaning to its note. A specific feature adds to the general
ones, so it backs off to them until it has been seen.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Floats, Ints
from melogram.compiled import bare_kernel, inline, kernel
from melogram.scores import pitch

Table = NDArray[np.float32]
# In a string of notes, this follows each sentence.
STOP = 128
OUTCOMES = STOP + 1
# A pitch is measured from some origin, up to so many semitones each way. One more column is STOP's.
_REACH = 19
WIDTH = 2 * _REACH + 2
_STEPS = np.array([pitch.steps_in(it) for it in range(-14, 15)]) + 8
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
_HEARD, _RECENT = 10, 16
_MIDDLE, _SLOPE = 70, 0.1


class Leanings(NamedTuple):
    """For each note of a passage: each feature's row, its column for each outcome, and the chances
    that they give."""

    rows: Ints
    columns: NDArray[np.uint8]
    chances: Floats


@inline
def size_class(count: int) -> int:
    """Below 32: a small number itself, and then two classes to each doubling."""
    return count if count < 8 else min(int(2 * math.log2(count)) + 2, 31)


@inline
def _within(value: int, reach: int) -> int:
    return min(max(value, -reach), reach) + reach


@inline
def _before(notes: Ints, at: int, back: int) -> tuple[int, int]:
    """An earlier interval of the sentence, in semitones and in steps; or a class for none."""
    for place in range(at - back - 1, at):
        if place < 0 or notes[place] == STOP:
            return 25, 17
    interval = notes[at - back] - notes[at - back - 1]
    return _within(interval, 12), _STEPS[_within(interval, 14)]


@inline
def _contexts(
    notes: Ints, at: int, length: int, tonic: int, lowest: int, highest: int
) -> tuple[tuple[int, int], ...]:
    """Each feature's context, and the pitch that it measures from."""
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
def lean(table: Table, notes: Ints, tonics: Ints, low: int, high: int) -> Leanings:
    """After each of the notes `low:high` of a voice, from that note and those before it alone."""
    shape = (high - low, len(_FIRST_ROW) - 1)
    rows, columns = np.empty(shape, np.int64), np.empty((*shape, OUTCOMES), np.uint8)
    found = Leanings(rows, columns, np.zeros((high - low, OUTCOMES)))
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
        _add_up(table, found, at - low, now)
    return found


@inline
def _add_up(table: Table, found: Leanings, at: int, now: int) -> None:
    chances, total = found.chances[at], 0.0
    for feature, row in enumerate(found.rows[at]):
        for value in range(OUTCOMES):
            chances[value] += table[np.uint64(row), found.columns[at, feature, value]]
    for value in range(OUTCOMES):
        size = abs(value - now) if value < STOP else 0
        chances[value] = math.exp(min(max(chances[value] - _SLOPE * size, -30.0), 30.0))
        total += chances[value]
    for value in range(OUTCOMES):
        chances[value] /= total


@bare_kernel
def learn(
    table: Table, squares: Table, sums: Table, found: Leanings, pulls: Floats, rates: Floats
) -> None:
    """One step of AdaGrad. `pulls` is the gradient by each log chance, and `sums` is all 0."""
    for at in range(len(pulls)):
        total = pulls[at].sum()
        for value in range(OUTCOMES):
            pulls[at, value] -= total * found.chances[at, value]
        for feature, row in enumerate(found.rows[at]):
            for value in range(OUTCOMES):
                sums[np.uint64(row), found.columns[at, feature, value]] += pulls[at, value]
    for at in range(len(pulls)):
        for feature, row in enumerate(found.rows[at]):
            for column in range(WIDTH if sums[row, WIDTH - 1] else 0):
                gradient, sums[row, column] = sums[row, column], 0.0
                squares[row, column] += gradient * gradient
                table[row, column] += (
                    rates[feature] * gradient / math.sqrt(1 + squares[row, column])
                )
