"""Sections: stretches of time in which every voice recurs, as far apart as a rule's uses."""

from collections.abc import Iterator

import numpy as np

from melogram.arrays import Bools, Ints
from melogram.tasks.patterns.surface import GRID, Candidate, Occurrence, Surface

# A section has at least so many notes, and so many quarter notes.
_FEWEST, _BRIEFEST = 24, 8
# A note that does not recur weighs as much as so many that do.
_MISS = 2.0
# The share of notes that an occurrence must have in common with the first.
_LIKENESS = 0.7
_HEIGHT = 1 << 10

Shift = tuple[int, int]


class Points:
    """The notes in order of time, as points that can be moved by a time and a number of steps."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        keys = surface.times * _HEIGHT + surface.piece.notes["step"]
        self.order = np.argsort(keys, kind="stable")
        self.keys, self.times = keys[self.order], surface.times[self.order]
        self.bits = (surface.move_bits + surface.gap_bits)[self.order]

    def between(self, start: int, end: int) -> slice:
        return slice(*np.searchsorted(self.times, [start, end]).tolist())

    def recur(self, some: slice, lag: int, steps: int) -> Bools:
        """Which of some points have a twin so much later and higher."""
        moved = self.keys[some] + lag * _HEIGHT + steps
        return np.asarray(self.keys.take(np.searchsorted(self.keys, moved), mode="clip") == moved)


def _stretches(points: Points, lag: int, steps: int) -> Iterator[tuple[int, int]]:
    """The stretches of time in which most notes, both here and `lag` later, have a twin."""
    everything = slice(None)
    hits = np.append(points.recur(everything, lag, steps), points.recur(everything, -lag, -steps))
    times, index = np.unique(np.append(points.times, points.times - lag), return_inverse=True)
    sums = np.append(0, np.cumsum(np.bincount(index, np.where(hits, 1.0, -_MISS))))
    ahead = [(0, len(times))]
    while ahead:
        low, high = ahead.pop()
        rises = sums[low : high + 1] - np.minimum.accumulate(sums[low : high + 1])
        if rises.max() >= 1.5 * _FEWEST:
            end = low + int(rises.argmax())
            begin = end - int(sums[low : end + 1][::-1].argmin())
            ahead += [(low, begin), (end, high)]
            # What is repeated at once may go on matching, but a section cannot overlap itself.
            starts = np.arange(begin, end)
            stops = np.minimum(np.searchsorted(times, times[starts] + lag), end)
            best = len(starts) - 1 - int((sums[stops] - sums[starts])[::-1].argmax())
            yield int(times[starts[best]]), int(times[stops[best] - 1]) + 1


def _occurrences(points: Points, start: int, end: int, shifts: Ints) -> list[Occurrence]:
    own, found = points.between(start, end), []
    for lag, steps in shifts.tolist():
        other = points.between(start + lag, end + lag)
        size = max(other.stop - other.start, own.stop - own.start)
        if min(other.stop - other.start, own.stop - own.start) >= _LIKENESS * size:
            hits = points.recur(other, -lag, -steps)
            if hits.sum() >= _LIKENESS * size:
                found.append((size - int(hits.sum()), abs(lag), lag, steps, other, hits))
    lags, occurrences = list[int](), []
    for _, _, lag, steps, other, hits in sorted(found, key=lambda it: it[:3]):
        if all(abs(lag - taken) >= end - start for taken in lags):
            lags.append(lag)
            bits = np.where(hits, points.bits[other], -_MISS)
            outline = (points.keys[other] - lag * _HEIGHT - steps).tobytes()
            occurrences.append(Occurrence(points.order[other], bits, steps, outline))
    return occurrences


def sections(surface: Surface, shifts: dict[Shift, str]) -> Iterator[Candidate]:
    """`shifts` are times and steps between uses of a rule, each with that rule's name."""
    points, seen = Points(surface), set()
    either_way = np.array([(0, 0), *shifts, *((-lag, -steps) for lag, steps in shifts)])
    for (lag, steps), rule in shifts.items():
        for start, end in _stretches(points, lag, steps):
            own = points.between(start, end)
            large = own.stop - own.start >= _FEWEST and end - start >= _BRIEFEST * GRID
            if large and (own.start, own.stop) not in seen:
                seen.add((own.start, own.stop))
                yield Candidate("section", rule, _occurrences(points, start, end, either_way))
