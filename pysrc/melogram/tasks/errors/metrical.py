"""Metrical features: evidence of a wrong note from what melodies do on strong and weak beats.

The other kinds of evidence look at the pitches round a note, and these add what its rhythm says.
Each feature has a value, which depends on the note's pitch, and a metrical context, which does not.
Its score is their pointwise mutual information, log2 P(value | context) / P(value).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from melogram import viewpoints
from melogram.arrays import Floats, Ints, joined
from melogram.scores.piece import Piece
from melogram.tasks.errors.error_model import STEPS

_MOVES = np.append(0, STEPS)
# A context is made of a metrical level, a class of length, and a place in the melody. The five
# places are each of the last three notes, any inner note, and the first note.
_LEVELS, _LENGTHS, _PLACES = 4, 4, 5
_LAGS = (-4, -3, -2, 2, 3, 4)
# The value of DEGREE is the note's scale degree. That of INTERVALS is the pair of intervals to its
# two neighbours. That of DISTANCE is the distance on the staff to the note at one of the lags.
DEGREE, INTERVALS, DISTANCE = range(3)
# Each feature's number of contexts and of values.
_SHAPES = [(_LEVELS * _LENGTHS * _PLACES, 7), (_LEVELS * _LENGTHS, 49), (6 * _LEVELS**2, 10)]
# Each context has this many pseudo-counts, spread as the values are over all contexts.
_SMOOTHING = 30


class _Observations(NamedTuple):
    """One feature, observed at some notes.

    Attributes
    ----------
    feature
        DEGREE, INTERVALS or DISTANCE.
    notes, contexts : (observations,)
        The index of each note, and the number of its context.
    values : (observations, moves)
        The number of the feature's value after each move of the note.
    """

    feature: int
    notes: Ints
    contexts: Ints
    values: Ints


def _observe(lines: Sequence[Piece], moves: Ints) -> Iterator[_Observations]:
    """Observe the features with each note moved by each of `moves` staff steps.

    Notes are indexed through all the lines in turn. Those with no metre are passed over.
    """
    notes = np.concatenate([line.notes for line in lines])
    before = joined([np.arange(len(line)) for line in lines])
    after = joined([np.arange(len(line))[::-1] for line in lines])
    length = np.clip(_values("relative-length", lines), -1, _LENGTHS - 2) + 1
    level = np.minimum(_values("metrical-level", lines), _LEVELS - 1)
    steps, at = notes["step"].astype(np.int64), np.flatnonzero(~np.isnan(notes["strength"]))
    moved, rhythm = steps[:, None] + moves, level * _LENGTHS + length

    place = np.where(before, np.minimum(after, _PLACES - 2), _PLACES - 1)
    degree = (_values("scale-degree", lines)[:, None] + moves) % 7
    yield _Observations(DEGREE, at, (rhythm * _PLACES + place)[at], degree[at])

    inner = at[(before[at] > 0) & (after[at] > 0)]
    into, out = (np.clip(moved[inner] - steps[inner + it, None], -3, 3) + 3 for it in (-1, 1))
    yield _Observations(INTERVALS, inner, rhythm[inner], 7 * into + out)

    for lag in _LAGS:
        own = at[(before[at] >= -lag) & (after[at] >= lag)]
        relation = 3 * (notes["bar"][own] == notes["bar"][own + lag]) + abs(lag) - 2
        contexts = (relation * _LEVELS + level[own]) * _LEVELS + level[own + lag]
        apart = np.minimum(np.abs(moved[own] - steps[own + lag, None]), 9)
        yield _Observations(DISTANCE, own, contexts, apart)


def _values(name: str, lines: Sequence[Piece]) -> Ints:
    """Give the values of a viewpoint through all the lines."""
    (viewpoint,) = viewpoints.link(name).parts
    return joined([np.asarray(viewpoint.function(line.notes)) for line in lines])


def learn(melodies: Sequence[Piece]) -> list[Floats]:
    """Estimate each feature's scores in bits, as an array of shape (contexts, values)."""
    counts, scores = [np.zeros(shape) for shape in _SHAPES], []
    for feature, _, contexts, values in _observe(melodies, _MOVES[:1]) if melodies else ():
        np.add.at(counts[feature], (contexts, values[:, 0]), 1.0)
    for seen in counts:
        marginal = (seen.sum(axis=0) + 1) / (seen.sum() + seen.shape[1])
        total = seen.sum(axis=1, keepdims=True) + _SMOOTHING
        scores.append(np.log2((seen + _SMOOTHING * marginal) / total / marginal))
    return scores


def by_features(scores: list[Floats], line: Piece) -> Floats:
    """Give the bits that each correction saves on each feature, with shape (3, notes, 12)."""
    bits = np.zeros((len(scores), len(line), len(_MOVES)))
    for feature, notes, contexts, values in _observe([line], _MOVES):
        bits[feature, notes] += scores[feature][contexts[:, None], values]
    return bits[..., 1:] - bits[..., :1]
