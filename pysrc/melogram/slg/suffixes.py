"""A suffix array and its LCP intervals, computed with vectorised NumPy operations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Ints

_Ranks = NDArray[np.int32]


class Intervals(NamedTuple):
    """The LCP intervals of a string: its right-maximal repeats of two or more letters.

    Attributes
    ----------
    order : (letters,)
        The suffix array.
    low, high, length : (repeats,)
        Repeat `i` has `length[i]` letters, and starts at each of `order[low[i]:high[i]]`.
    shortest : (repeats,)
        The length, at least 2, of its shortest prefix that has exactly the same occurrences.
    margin : (repeats,)
        The number of letters by which all its occurrences agree to the left. It is 0 for a
        maximal repeat.
    spread : (repeats,)
        The distance from the start of its first occurrence to the start of its last.
    """

    order: Ints
    low: Ints
    high: Ints
    length: Ints
    shortest: Ints
    margin: Ints
    spread: Ints


def intervals(letters: Ints) -> Intervals:
    """Find the LCP intervals of a string whose last letter occurs nowhere else."""
    order, levels = sort_suffixes(letters)
    before, after = order[:-1], order[1:]
    # lcp[i] is the longest common prefix of sorted suffixes i - 1 and i, with 0 at both ends.
    lcp = np.pad(_common_length(levels, before, after, backwards=False), 1)
    inner = np.flatnonzero(lcp >= 2)
    low, high = _nearest_smaller(lcp, inner)
    _, distinct = np.unique(low * len(lcp) + high, return_index=True)
    low, high, length = low[distinct], high[distinct], lcp[inner[distinct]]
    return Intervals(
        order=order,
        low=low,
        high=high,
        length=length,
        shortest=np.maximum(np.maximum(lcp[low], lcp[high]) + 1, 2),
        margin=_range_minimum(_common_length(levels, before, after, backwards=True), low, high - 1),
        spread=-_range_minimum(-order, low, high) - _range_minimum(order, low, high),
    )


def sort_suffixes(letters: Ints) -> tuple[Ints, list[_Ranks]]:
    """Return the suffix array, built by prefix doubling, and the ranks from each round.

    The ranks of level `k` order the positions by the `2 ** k` letters that start there.
    """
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


def _common_length(levels: list[_Ranks], one: Ints, other: Ints, *, backwards: bool) -> Ints:
    """Return the length of the longest common extension of each pair `one[i]`, `other[i]`.

    It is the common prefix of the suffixes that start at these positions or, if `backwards`, the
    common suffix of the prefixes that end just before them. `levels` comes from `sort_suffixes`.
    """
    run = np.zeros(len(one), np.int64)
    for level in reversed(range(len(levels))):
        shift = -(run + (1 << level)) if backwards else run
        inside = np.minimum(one, other) + shift >= 0
        ranks = levels[level]
        same = ranks.take(one + shift, mode="clip") == ranks.take(other + shift, mode="clip")
        run += (same & inside) << level
    return run


def _nearest_smaller(values: Ints, places: Ints) -> tuple[Ints, Ints]:
    """Return, for each of `places`, the nearest index on each side that holds a smaller value.

    The values at `places` must be at least 2, and `values` must begin and end with 0.
    """
    minima = [values.astype(np.int32)]
    while (width := 1 << (len(minima) - 1)) < len(values) and minima[-1].max() >= 2:
        minima.append(np.minimum(minima[-1], np.pad(minima[-1][width:], (0, width))))
    low, high, value = places.copy(), places + 1, values[places]
    for level in reversed(range(len(minima))):
        low -= (minima[level].take(low - (1 << level), mode="clip") >= value) << level
        high += (minima[level][high] >= value) << level
    return low - 1, high


def _range_minimum(values: Ints, low: Ints, high: Ints) -> Ints:
    """Return the minimum of each nonempty range `values[low[i]:high[i]]`, using a sparse table."""
    least, level = np.empty(len(low), np.int64), np.frexp(high - low)[1] - 1
    for power in range(int(level.max(initial=-1)) + 1):
        now, width = np.flatnonzero(level == power), 1 << power
        least[now] = np.minimum(values[low[now]], values[high[now] - width])
        values = np.minimum(values[:-width], values[width:])
    return least
