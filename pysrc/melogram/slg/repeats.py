"""The candidate constituents of a text: the repeats that could be worth a rule."""

from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Ints, offsets, ranges
from melogram.slg import suffixes
from melogram.slg.text import Text

# The lengths and occurrences of all candidates together may come to this much.
_WORK_PER_LETTER = 100
LEAST_WORK = 2_000_000


class Repeats(NamedTuple):
    """Candidate `c` has `length[c]` letters, and starts at each of `places[low[c]:high[c]]`.

    Places are in rising order. Candidates go from longest to shortest, then by first place.
    """

    length: Ints
    low: Ints
    high: Ints
    places: Ints


def find_repeats(text: Text) -> Repeats:
    """Every repeat that would shorten the text if it were the only rule.

    A section that is written out twice has quadratically many repeats, and a long run of one
    figure has quadratically many occurrences. If there are too many to search, runs keep one
    length per doubling, and other repeats are kept only if they are nearly maximal.
    """
    found = suffixes.intervals(text.letters)
    count = found.high - found.low
    # Two occurrences must fit side by side.
    longest = np.minimum(found.length, found.spread)
    budget = _budget(text)
    shortest, trim = found.shortest, int(found.length.max(initial=0))
    while trim >= 0 and _work(shortest, longest, count) > budget:
        shortest = np.maximum(found.shortest, found.length - trim + found.margin)
        shortest[_redundant_runs(found)] = len(text.letters)
        trim = min(trim * 3 // 4, trim - 1)

    variants = np.maximum(longest - shortest + 1, 0)
    group, length = np.repeat(np.arange(len(count)), variants), ranges(shortest, variants)
    apart = np.minimum(count[group], found.spread[group] // length + 1)
    useful = (apart - 1) * (length - 1) > 2
    groups, group = np.unique(group[useful], return_inverse=True)
    length, first = length[useful], offsets(count[groups])

    base = np.repeat(np.arange(len(groups)) * len(text.letters), count[groups])
    places = np.sort(base + found.order[ranges(found.low[groups], count[groups])]) - base
    order = np.lexsort((places[first[group]], -length))
    return Repeats(length[order], first[group[order]], first[group[order] + 1], places)


def is_complete(text: Text) -> bool:
    """Whether `find_repeats` leaves none out for want of room."""
    found = suffixes.intervals(text.letters)
    longest = np.minimum(found.length, found.spread)
    return _work(found.shortest, longest, found.high - found.low) <= _budget(text)


def _budget(text: Text) -> int:
    return max(_WORK_PER_LETTER * len(text.letters), LEAST_WORK)


def _work(shortest: Ints, longest: Ints, count: Ints) -> float:
    variants = np.maximum(longest - shortest + 1, 0)
    return float((variants * (count + (shortest + longest) / 2)).sum())


def _redundant_runs(found: suffixes.Intervals) -> Bools:
    """The long repeats that mostly overlap themselves, but for one per power of two."""
    crowded = found.high - found.low > 4 * (found.spread // found.length + 1)
    doubles = np.frexp(found.shortest - 1)[1] != np.frexp(found.length)[1]
    return np.asarray(crowded & ~doubles & (found.length > 16))
