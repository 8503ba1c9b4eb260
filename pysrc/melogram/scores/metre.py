"""Placing each note in the metre: its bar, beat and beat strength."""

from itertools import pairwise

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.scores.piece import Notes
from melogram.scores.score import MAX_BARS, NEAR, ReadError, Score, snapped

_LEVELS = 6
_LARGEST = 1024
_ROUNDING = 0.02


def is_compound(count: int) -> bool:
    """Whether a metre with this upper figure has dotted beats, as 6/8 and 9/8 do."""
    return count % 3 == 0 and count > 3


def beat_length(count: int, unit: int) -> float:
    """A metre's beat, in quarter notes."""
    return (12 if is_compound(count) else 4) / unit


def levels(notes: Notes) -> Ints:
    """Each note's level in the metre: 0 on a downbeat, and 2, a weak beat, if there is no metre."""
    return np.asarray(np.rint(-np.log2(np.nan_to_num(notes["strength"], nan=0.25))), np.int64)


def regular_bars(
    metres: list[tuple[float, int, int]], end: float
) -> list[tuple[float, int | None]]:
    """Return full, unnumbered bars up to the time `end`. Each change of metre begins a bar."""
    bars: list[tuple[float, int | None]] = []
    for (now, count, unit), (stop, _, _) in pairwise([*metres, (end, 0, 0)]):
        while now < min(stop, end) and len(bars) < MAX_BARS:
            bars.append((now, None))
            now += 4 * count / unit
    return bars


def place_in_bars(notes: Notes, score: Score, onsets: Floats, end: float) -> None:
    """Fill in each note's bar, metre, beat and strength, from its written onset.

    A short bar is the end of a full one if it comes first (a pickup, which is bar 0), or if it
    completes the short bar before it.
    """
    beat, strength = notes["beat"], notes["strength"]
    beat[:] = strength[:] = np.nan
    if not score.bars:
        return
    numbered: dict[float, int | None] = {min(0.0, snapped(score.bars[0][0])): None}
    for onset, number in score.bars:
        if onset < end - NEAR and numbered.get(start := snapped(onset)) is None:
            numbered[start] = number
    starts = sorted(numbered)
    metres = sorted(score.metres, key=lambda metre: metre[0])
    numbers: list[int] = []
    origins, bar_metres, metre, owed = [], [], (0, 0), 0.0
    for start, stop in zip(starts, [*starts[1:], end], strict=True):
        while metres and metres[0][0] <= start + NEAR:
            metre = metres.pop(0)[1:]
            if max(metre) > _LARGEST:
                raise ReadError(f"{metre[0]}/{metre[1]} is not a metre")
        missing = 4 * metre[0] / metre[1] - (stop - start) if metre[1] else 0.0
        pickup = not numbers and missing > NEAR and len(starts) > 1
        completes = owed > NEAR and missing > NEAR and abs(stop - start - owed) < NEAR
        counted = numbers[-1] + (not completes) if numbers else int(not pickup)
        numbers.append(counted if (given := numbered[start]) is None else given)
        origins.append(start - missing if pickup or completes else start)
        bar_metres.append(metre)
        owed = 0.0 if pickup or completes else missing

    bar = np.maximum(np.searchsorted(starts, onsets + NEAR, side="right") - 1, 0)
    offset = onsets - np.array(origins)[bar]
    for count, unit in set(bar_metres):
        if count and unit:
            here = np.array([each == (count, unit) for each in bar_metres])[bar]
            beat[here] = np.round(1 + offset[here] / beat_length(count, unit), 9)
            strength[here] = _strengths(offset[here] * unit / (4 * count), count)
    notes["bar"], notes["metre"] = np.array(numbers)[bar], np.array(bar_metres)[bar]


def follow_stated_beats(notes: Notes, counted: Floats) -> None:
    """Make each note's strength agree with the metre and the beat that a note list states for it.

    `counted` has the beats that the bar lines gave. They are exact, so they replace a stated beat
    that differs only by rounding.
    """
    beat, strength = notes["beat"], notes["strength"]
    rounded = np.abs(beat - counted) < _ROUNDING
    beat[rounded] = counted[rounded]
    for count, unit in set(map(tuple, notes["metre"].tolist())):
        here = (notes["metre"] == (count, unit)).all(axis=1)
        if unit:
            offset = (beat[here] - 1) * beat_length(count, unit)
            strength[here] = _strengths(offset * unit / (4 * count), count)
        else:
            beat[here] = strength[here] = np.nan


def _strengths(fraction: Floats, count: int) -> Floats:
    """Return the beat strength at each fraction of a bar, given the metre's upper figure.

    It is 1 on the downbeat, and is halved at each finer metrical level.
    """
    compound = is_compound(count)
    beats = count // 3 if compound else count
    splits: list[int] = []
    while beats % 2 == 0:
        splits, beats = [*splits, 2], beats // 2
    splits += [beats] * (beats > 1) + [3] * compound + [2] * _LEVELS
    grids = np.cumprod([1, *splits[: _LEVELS - 1]])
    places = fraction[:, None] * grids
    off_grid = np.abs(places - np.rint(places)) > 1e-3 * grids
    return np.asarray(0.5 ** off_grid.sum(axis=1))
