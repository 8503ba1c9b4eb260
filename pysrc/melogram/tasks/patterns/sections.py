"""Finding repeated sections: spans of time in which the notes of all the voices recur.

Notes are points in time and diatonic pitch. Only the translations that lie between two occurrences
of a grammar's rule are tried.
"""

from collections.abc import Iterator

import numpy as np

from melogram.arrays import Bools, Ints
from melogram.tasks.patterns.surface import GRID, Candidate, Occurrence, Surface

_MIN_NOTES, _MIN_QUARTERS = 24, 8
# The penalty for a note that does not recur, where one that does scores 1.
_MISS = 2.0
# The fraction of notes that an occurrence must have in common with the first.
_SIMILARITY = 0.7
# A point is packed into one integer, as time * _HEIGHT + step.
_HEIGHT = 1 << 10

# A translation: a time in units of 1 / GRID quarter notes, and a number of diatonic steps.
Shift = tuple[int, int]


class Points:
    """A piece's notes as points sorted by time and pitch. Point `i` is note `order[i]`."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        keys = surface.times * _HEIGHT + surface.piece.notes["step"]
        self.order = np.argsort(keys, kind="stable")
        self.keys, self.times = keys[self.order], surface.times[self.order]
        self.bits = (surface.move_bits + surface.gap_bits)[self.order]

    def between(self, start: int, end: int) -> slice:
        """Return the slice of the points whose times are at least `start` and below `end`."""
        return slice(*np.searchsorted(self.times, [start, end]).tolist())

    def recur(self, some: slice, lag: int, steps: int) -> Bools:
        """Tell for each of some points whether there is one `lag` later and `steps` higher."""
        moved = self.keys[some] + lag * _HEIGHT + steps
        return np.asarray(self.keys.take(np.searchsorted(self.keys, moved), mode="clip") == moved)


def _stretches(points: Points, lag: int, steps: int) -> Iterator[tuple[int, int]]:
    """Yield the (start, end) times of the spans that mostly recur under one translation.

    A note in the span, or in its image, scores 1 if it has a counterpart and is penalised
    otherwise. The spans are the segments with the highest total score.
    """
    everything = slice(None)
    hits = np.append(points.recur(everything, lag, steps), points.recur(everything, -lag, -steps))
    times, index = np.unique(np.append(points.times, points.times - lag), return_inverse=True)
    sums = np.append(0, np.cumsum(np.bincount(index, np.where(hits, 1.0, -_MISS))))
    stack = [(0, len(times))]
    while stack:
        low, high = stack.pop()
        rises = sums[low : high + 1] - np.minimum.accumulate(sums[low : high + 1])
        if rises.max() >= 1.5 * _MIN_NOTES:
            end = low + int(rises.argmax())
            begin = end - int(sums[low : end + 1][::-1].argmin())
            stack += [(low, begin), (end, high)]
            # What is repeated at once may go on matching, but a section cannot overlap itself.
            starts = np.arange(begin, end)
            stops = np.minimum(np.searchsorted(times, times[starts] + lag), end)
            best = len(starts) - 1 - int((sums[stops] - sums[starts])[::-1].argmax())
            yield int(times[starts[best]]), int(times[stops[best] - 1]) + 1


def _occurrences(points: Points, start: int, end: int, shifts: Ints) -> list[Occurrence]:
    """Return the occurrences of the span `start:end`, best first and without overlaps.

    `shifts` has a row (lag, steps) for each translation to try.
    """
    model, matches = points.between(start, end), []
    for lag, steps in shifts.tolist():
        other = points.between(start + lag, end + lag)
        size = max(other.stop - other.start, model.stop - model.start)
        if min(other.stop - other.start, model.stop - model.start) >= _SIMILARITY * size:
            hits = points.recur(other, -lag, -steps)
            if hits.sum() >= _SIMILARITY * size:
                matches.append((size - int(hits.sum()), abs(lag), lag, steps, other, hits))
    lags, occurrences = list[int](), []
    for _, _, lag, steps, other, hits in sorted(matches, key=lambda it: it[:3]):
        if all(abs(lag - taken) >= end - start for taken in lags):
            lags.append(lag)
            bits = np.where(hits, points.bits[other], -_MISS)
            outline = (points.keys[other] - lag * _HEIGHT - steps).tobytes()
            occurrences.append(Occurrence(points.order[other], bits, steps, outline))
    return occurrences


def sections(surface: Surface, shifts: dict[Shift, str]) -> Iterator[Candidate]:
    """Yield the candidate sections. `shifts` maps each translation to try to its rule's name."""
    points, seen = Points(surface), set()
    either_way = np.array([(0, 0), *shifts, *((-lag, -steps) for lag, steps in shifts)])
    for (lag, steps), rule in shifts.items():
        for start, end in _stretches(points, lag, steps):
            notes = points.between(start, end)
            large = notes.stop - notes.start >= _MIN_NOTES and end - start >= _MIN_QUARTERS * GRID
            if large and (notes.start, notes.stop) not in seen:
                seen.add((notes.start, notes.stop))
                yield Candidate("section", rule, _occurrences(points, start, end, either_way))
