"""What melodies do on strong and weak beats, as evidence of a wrong note.

The other evidence knows the pitches round a note. This is what its rhythm adds: for a few traits
of a note, the bits by which a value is likelier in the note's setting than in any setting.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from melogram import viewpoints
from melogram.arrays import Floats, Ints, joined
from melogram.scores.piece import Piece
from melogram.tasks.errors.evidence import STEPS

_MOVES = np.append(0, STEPS)
# Levels of the metre, classes of length, and places: the last three notes, the first, the rest.
_LEVELS, _LENGTHS, _PLACES = 4, 4, 5
_LAGS = (-4, -3, -2, 2, 3, 4)
# Each trait's settings and values, and what its bit is worth. docs/errors.md says how that was set.
_DEGREE, _INTERVALS, _DISTANCE = range(3)
_SHAPES = [(_LEVELS * _LENGTHS * _PLACES, 7), (_LEVELS * _LENGTHS, 49), (6 * _LEVELS**2, 10)]
_WEIGHTS = (0.95, 0.6, 0.37)
# A setting begins as if it had been seen so often, with the values of all settings.
_SMOOTHING = 30


class _Traits(NamedTuple):
    """Some notes, the setting of each, and its value as it stands and after each move."""

    kind: int
    notes: Ints
    settings: Ints
    values: Ints


def _traits(lines: Sequence[Piece], moves: Ints) -> Iterator[_Traits]:
    """Notes are counted through all the lines. Those with no metre are passed over."""
    notes = np.concatenate([line.notes for line in lines])
    before = joined([np.arange(len(line)) for line in lines])
    after = joined([np.arange(len(line))[::-1] for line in lines])
    length = np.clip(_values("relative-length", lines), -1, _LENGTHS - 2) + 1
    level = np.minimum(_values("metrical-level", lines), _LEVELS - 1)
    steps, at = notes["step"].astype(np.int64), np.flatnonzero(~np.isnan(notes["strength"]))
    moved, rhythm = steps[:, None] + moves, level * _LENGTHS + length

    place = np.where(before, np.minimum(after, _PLACES - 2), _PLACES - 1)
    degree = (_values("scale-degree", lines)[:, None] + moves) % 7
    yield _Traits(_DEGREE, at, (rhythm * _PLACES + place)[at], degree[at])

    inner = at[(before[at] > 0) & (after[at] > 0)]
    into, out = (np.clip(moved[inner] - steps[inner + it, None], -3, 3) + 3 for it in (-1, 1))
    yield _Traits(_INTERVALS, inner, rhythm[inner], 7 * into + out)

    for lag in _LAGS:
        own = at[(before[at] >= -lag) & (after[at] >= lag)]
        relation = 3 * (notes["bar"][own] == notes["bar"][own + lag]) + abs(lag) - 2
        settings = (relation * _LEVELS + level[own]) * _LEVELS + level[own + lag]
        apart = np.minimum(np.abs(moved[own] - steps[own + lag, None]), 9)
        yield _Traits(_DISTANCE, own, settings, apart)


def _values(name: str, lines: Sequence[Piece]) -> Ints:
    """Give the values of a viewpoint through all the lines."""
    (viewpoint,) = viewpoints.link(name).parts
    return joined([np.asarray(viewpoint.function(line.notes)) for line in lines])


def learn(melodies: Sequence[Piece]) -> list[Floats]:
    """For each trait, the weighed bits of each value in each setting."""
    counts, tables = [np.zeros(shape) for shape in _SHAPES], []
    for kind, _, settings, values in _traits(melodies, _MOVES[:1]) if melodies else ():
        cells = settings * _SHAPES[kind][1] + values[:, 0]
        counts[kind] += np.bincount(cells, minlength=counts[kind].size).reshape(_SHAPES[kind])
    for weight, seen in zip(_WEIGHTS, counts, strict=True):
        usual = (seen.sum(axis=0) + 1) / (seen.sum() + seen.shape[1])
        here = (seen + _SMOOTHING * usual) / (seen.sum(axis=1, keepdims=True) + _SMOOTHING)
        tables.append(weight * np.log2(here / usual))
    return tables


def by_habits(tables: list[Floats], line: Piece) -> Floats:
    """The bits that each correction saves."""
    bits = np.zeros((len(line), len(_MOVES)))
    for kind, notes, settings, values in _traits([line], _MOVES):
        bits[notes] += tables[kind][settings[:, None], values]
    return bits[:, 1:] - bits[:, :1]
