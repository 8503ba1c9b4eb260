"""A suffix array and its intervals, in whole-array steps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Ints

_Ranks = NDArray[np.int32]


class Intervals(NamedTuple):
    """The repeats of two or more letters that cannot grow rightwards and keep all their places.

    Repeat `i` has `length[i]` letters and starts at each of `order[low[i]:high[i]]`. Its prefixes
    of at least `shortest[i]` letters start at just the same places, and all those places are
    preceded by the same `margin[i]` letters. `spread[i]` is from the first place to the last.
    """

    order: Ints
    low: Ints
    high: Ints
    length: Ints
    shortest: Ints
    margin: Ints
    spread: Ints


def intervals(letters: Ints) -> Intervals:
    """Find the intervals of a string whose last letter stands nowhere else."""
    order, levels = sort_suffixes(letters)
    before, after = order[:-1], order[1:]
    # shared[i] is between suffixes i - 1 and i in sorted order; both ends are fences.
    shared = np.pad(_agreement(levels, before, after, backwards=False), 1)
    inner = np.flatnonzero(shared >= 2)
    low, high = _nearest_smaller(shared, inner)
    _, distinct = np.unique(low * len(shared) + high, return_index=True)
    low, high, length = low[distinct], high[distinct], shared[inner[distinct]]
    return Intervals(
        order=order,
        low=low,
        high=high,
        length=length,
        shortest=np.maximum(np.maximum(shared[low], shared[high]) + 1, 2),
        margin=_least(_agreement(levels, before, after, backwards=True), low, high - 1),
        spread=-_least(-order, low, high) - _least(order, low, high),
    )


def sort_suffixes(letters: Ints) -> tuple[Ints, list[_Ranks]]:
    """Prefix doubling. Level `k` ranks every position by its next `2 ** k` letters."""
    size, rank, levels = len(letters), letters, []
    while True:
        levels.append(rank.astype(np.int32))
        key, width = rank * (size + 1), 1 << (len(levels) - 1)
        key[: max(size - width, 0)] += rank[width:] + 1
        order = np.argsort(key)
        rank = np.zeros(size, np.int64)
        rank[order[1:]] = np.cumsum(np.diff(key[order]) != 0)
        if rank[order[-1]] == size - 1:
            return order, levels


def _agreement(levels: list[_Ranks], one: Ints, other: Ints, *, backwards: bool) -> Ints:
    """For how many letters the string is the same, going on from each pair of positions."""
    run = np.zeros(len(one), np.int64)
    for level in reversed(range(len(levels))):
        shift = -(run + (1 << level)) if backwards else run
        inside = np.minimum(one, other) + shift >= 0
        ranks = levels[level]
        same = ranks.take(one + shift, mode="clip") == ranks.take(other + shift, mode="clip")
        run += (same & inside) << level
    return run


def _nearest_smaller(values: Ints, places: Ints) -> tuple[Ints, Ints]:
    """The nearest place to the left, and to the right, that holds a smaller value."""
    minima = [values.astype(np.int32)]
    while (width := 1 << (len(minima) - 1)) < len(values) and minima[-1].max() >= 2:
        minima.append(np.minimum(minima[-1], np.pad(minima[-1][width:], (0, width))))
    low, high, value = places.copy(), places + 1, values[places]
    for level in reversed(range(len(minima))):
        low -= (minima[level].take(low - (1 << level), mode="clip") >= value) << level
        high += (minima[level][high] >= value) << level
    return low - 1, high


def _least(values: Ints, low: Ints, high: Ints) -> Ints:
    """The least of `values[low:high]` for each range, none of which is empty."""
    least, level = np.empty(len(low), np.int64), np.frexp(high - low)[1] - 1
    for power in range(int(level.max(initial=-1)) + 1):
        now, width = np.flatnonzero(level == power), 1 << power
        least[now] = np.minimum(values[low[now]], values[high[now] - width])
        values = np.minimum(values[:-width], values[width:])
    return least
