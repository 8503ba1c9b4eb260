"""The candidate constituents of a text: the repeats that could be worth a rule."""

from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Ints, offsets, ranges
from melogram.slg import suffixes
from melogram.slg.text import Text

# The budget for the sum, over all candidates, of the length and the number of occurrences.
_WORK_PER_LETTER = 100
LEAST_WORK = 2_000_000


class Repeats(NamedTuple):
    """The candidate constituents of a text, with their occurrences.

    Candidate `c` has `length[c]` letters, and starts at each of the positions
    `places[low[c]:high[c]]`, which are in rising order. `find_repeats` sorts the candidates from
    longest to shortest, and then by first occurrence.
    """

    length: Ints
    low: Ints
    high: Ints
    places: Ints


def find_repeats(text: Text) -> Repeats:
    """Return the repeats that could shorten the text if they were its only rule.

    A section that is written out twice has quadratically many repeats, and a long run of one figure
    has quadratically many occurrences. If there are too many to search, a run keeps one length for
    each power of two, and other repeats are kept only if they are nearly maximal.
    """
    lcp = suffixes.intervals(text.letters)
    count = lcp.high - lcp.low
    # Two occurrences must fit side by side.
    longest = np.minimum(lcp.length, lcp.spread)
    budget = _budget(text)
    shortest, trim = lcp.shortest, int(lcp.length.max(initial=0))
    while trim >= 0 and _work(shortest, longest, count) > budget:
        shortest = np.maximum(lcp.shortest, lcp.length - trim + lcp.margin)
        shortest[_redundant_runs(lcp)] = len(text.letters)
        trim = min(trim * 3 // 4, trim - 1)

    variants = np.maximum(longest - shortest + 1, 0)
    group, length = np.repeat(np.arange(len(count)), variants), ranges(shortest, variants)
    apart = np.minimum(count[group], lcp.spread[group] // length + 1)
    useful = (apart - 1) * (length - 1) > 2
    groups, group = np.unique(group[useful], return_inverse=True)
    length, first = length[useful], offsets(count[groups])

    base = np.repeat(np.arange(len(groups)) * len(text.letters), count[groups])
    places = np.sort(base + lcp.order[ranges(lcp.low[groups], count[groups])]) - base
    order = np.lexsort((places[first[group]], -length))
    return Repeats(length[order], first[group[order]], first[group[order] + 1], places)


def is_complete(text: Text) -> bool:
    """Return whether `find_repeats` can keep every useful repeat within its budget."""
    lcp = suffixes.intervals(text.letters)
    longest = np.minimum(lcp.length, lcp.spread)
    return _work(lcp.shortest, longest, lcp.high - lcp.low) <= _budget(text)


def _budget(text: Text) -> int:
    return max(_WORK_PER_LETTER * len(text.letters), LEAST_WORK)


def _work(shortest: Ints, longest: Ints, count: Ints) -> float:
    """Return the sum of the lengths and occurrence counts of the candidates in some intervals.

    Interval `i` has a candidate of each length from `shortest[i]` to `longest[i]`, and each of them
    occurs `count[i]` times.
    """
    variants = np.maximum(longest - shortest + 1, 0)
    return float((variants * (count + (shortest + longest) / 2)).sum())


def _redundant_runs(lcp: suffixes.Intervals) -> Bools:
    """Mark the long repeats that mostly overlap themselves, except one per doubling of length."""
    crowded = lcp.high - lcp.low > 4 * (lcp.spread // lcp.length + 1)
    doubles = np.frexp(lcp.shortest - 1)[1] != np.frexp(lcp.length)[1]
    return np.asarray(crowded & ~doubles & (lcp.length > 16))
