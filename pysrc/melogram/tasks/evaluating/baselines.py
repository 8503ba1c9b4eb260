"""Plain rules of thumb, against which a model's trees and phrases are measured."""

from collections.abc import Callable

import numpy as np

from melogram.arrays import Bools, Floats
from melogram.inference.constraints import ROOT
from melogram.scores.piece import Piece

Rule = Callable[[Piece], list[int]]


def _stronger_beat(melody: Piece) -> list[int]:
    """Let the weakest note, or the last of equals, give way to the note that is left before it.

    A note that has none left before it gives way to the next.
    """
    count = len(melody)
    before, after, parents = [*range(-1, count)], [*range(1, count + 2)], [ROOT] * count
    order = np.lexsort((-np.arange(count), np.nan_to_num(melody.notes["strength"])))
    for note in order[:-1].tolist():
        parents[note] = before[note] if before[note] >= 0 else after[note]
        after[before[note]], before[after[note]] = after[note], before[note]
    return parents


def _cut_after(is_end: Callable[[Piece], Bools]) -> Rule:
    return lambda melody: list(np.append(1, is_end(melody)).cumsum().tolist())


def _spacing(melody: Piece) -> Floats:
    return np.diff(melody.notes["onset"])


# Each gives every note's parent.
OF_TREES: dict[str, Rule] = {
    "stronger-beat": _stronger_beat,
    "previous-note": lambda melody: [ROOT, *range(len(melody) - 1)],
    "next-note": lambda melody: [*range(1, len(melody)), ROOT],
}
# Each gives every note's phrase.
OF_PHRASES: dict[str, Rule] = {
    "rests": _cut_after(lambda it: _spacing(it) > it.notes["duration"][:-1] + 1e-4),
    "long-notes": _cut_after(lambda it: _spacing(it) > 1.99 * np.median(it.notes["duration"])),
}
EVERY = OF_TREES | OF_PHRASES
