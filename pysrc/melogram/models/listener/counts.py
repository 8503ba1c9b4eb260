"""The long-term memory: how often each interval followed each context in a corpus.

An expert is a chain of ever longer contexts, each smoothed towards the one before it. The memory
is nothing but counts, so the variants of a melody can be taken out of it exactly.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Floats, Ints, joined, offsets
from melogram.scores import metre
from melogram.scores.piece import Piece

# An interval of this many semitones stands for all the wider ones too.
WIDEST = 25
INTERVALS = np.arange(-WIDEST, WIDEST + 1)
# A key is numbered by its tonic's pitch class, plus 12 if it is minor. So is a scale degree, by its
# semitones above the tonic.
KEYS = 24
_OCTAVE = 12
# In a context, a distance is clipped to an octave each way, and one more value stands for none.
_DISTANCES = 2 * _OCTAVE + 2
_LEVELS, _LENGTHS = 4, 4
# How many observations the shorter context is worth.
_CONCENTRATION = 30.0
_PROXIMITY = 0.7 ** np.abs(INTERVALS) / (0.7 ** np.abs(INTERVALS)).sum()


class Contexts(NamedTuple):
    """What is known just before each of some notes sounds. None of them begins a melody.

    Attributes
    ----------
    pitch
        The pitch of the note before.
    degree
        That pitch's scale degree, with its mode.
    last, earlier
        The last interval, and the one before it.
    height
        How far that pitch is above the mean of the melody so far.
    level
        The metrical level of the coming note's onset, from 0 on a downbeat.
    length
        Whether the time to that onset is less than the time before it, equal, or greater; or 3 if
        there is no time before.
    """

    pitch: Ints
    degree: Ints
    last: Ints
    earlier: Ints
    height: Ints
    level: Ints
    length: Ints


_SIZES = {"degree": KEYS, "level": _LEVELS, "length": _LENGTHS}
_SIZES |= dict.fromkeys(("last", "earlier", "height"), _DISTANCES)
EXPERTS = {
    "proximity": (),
    "intervals": ("last", "earlier"),
    "range": ("height", "last"),
    "degrees": ("degree", "last", "earlier"),
    "metre": ("degree", "level", "length", "last"),
}


def degrees_of(pitches: Ints, keys: Ints) -> Ints:
    """Give the scale degree of pitches in some keys. The two arrays are broadcast."""
    return (pitches - keys) % _OCTAVE + keys // _OCTAVE * _OCTAVE


def contexts_of(melodies: Sequence[Piece], keys: Ints) -> Contexts:
    """Give the context after every note of some melodies, each note being in its own key.

    After a melody's last note, the next onset is not known, so `level` and `length` mean nothing.
    """
    pitch = joined([it.pitches for it in melodies])
    sizes = np.array([len(it) for it in melodies], np.int64)
    first = np.repeat(offsets(sizes)[:-1], sizes)
    place, sums = np.arange(len(pitch)) - first, np.append(0, pitch.cumsum())
    last = pitch - np.roll(pitch, 1)
    mean = (sums[1:] - sums[first]) / (place + 1)
    times = np.zeros(len(pitch), [("onset", "<f8"), ("strength", "<f4")])
    for field in ("onset", "strength"):
        times[field] = np.concatenate([[], *(it.notes[field] for it in melodies)])
    gaps = np.roll(times["onset"], -1) - times["onset"]
    # A performed rhythm is never exactly even.
    length = 1 + (gaps > 1.2 * np.roll(gaps, 1)) - (1.2 * gaps < np.roll(gaps, 1))
    return Contexts(
        pitch,
        degrees_of(pitch, keys),
        _distance(last, place >= 1),
        _distance(np.roll(last, 1), place >= 2),
        _distance(np.floor(pitch - mean + 0.5).astype(np.int64), place >= 1),
        np.roll(np.minimum(metre.levels(times), _LEVELS - 1), -1),
        np.where(place >= 1, length, _LENGTHS - 1),
    )


def _distance(semitones: Ints, exists: Bools) -> Ints:
    return np.where(exists, np.clip(semitones, -_OCTAVE, _OCTAVE) + _OCTAVE, _DISTANCES - 1)


def keys_of(melodies: Sequence[Piece]) -> Ints:
    """Give the key of every training note. A melody is minor if most of its thirds are."""
    tonic = 7 * joined([it.notes["tonic"] for it in melodies]) % _OCTAVE
    above = (joined([it.pitches for it in melodies]) - tonic) % _OCTAVE
    owner = np.repeat(np.arange(len(melodies)), [len(it) for it in melodies])
    minor = np.bincount(owner, 1.0 * (above == 3) - (above == 4), len(melodies)) > 0
    return np.asarray(tonic + _OCTAVE * minor[owner])


@dataclass(frozen=True)
class Counts:
    """The counts of some melodies.

    Attributes
    ----------
    tables
        For each expert, an array with an axis for each part of its context and one for INTERVALS.
    first_pitches, first_degrees
        How many melodies began on each MIDI pitch, and on each scale degree.
    """

    tables: dict[str, Ints]
    first_pitches: Ints
    first_degrees: Ints

    @classmethod
    def of(cls, melodies: Sequence[Piece]) -> "Counts":
        """Count some melodies."""
        contexts, tables = contexts_of(melodies, keys_of(melodies)), {}
        bounds = offsets(np.array([len(it) for it in melodies], np.int64))
        moves = np.delete(np.arange(bounds[-1]), bounds[1:] - 1)
        outcome = np.clip(np.diff(contexts.pitch)[moves], -WIDEST, WIDEST) + WIDEST
        for name, parts in EXPERTS.items():
            shape = (*(_SIZES[it] for it in parts), len(INTERVALS))
            where = (*(getattr(contexts, it)[moves] for it in parts), outcome)
            cells = np.bincount(np.ravel_multi_index(where, shape), minlength=math.prod(shape))
            tables[name] = cells.reshape(shape)
        return cls(
            tables,
            np.bincount(contexts.pitch[bounds[:-1]], minlength=128),
            np.bincount(contexts.degree[bounds[:-1]], minlength=KEYS),
        )

    def __sub__(self, other: "Counts") -> "Counts":
        tables = {name: table - other.tables[name] for name, table in self.tables.items()}
        pitches = self.first_pitches - other.first_pitches
        return Counts(tables, pitches, self.first_degrees - other.first_degrees)

    @cached_property
    def _marginals(self) -> dict[str, list[Ints]]:
        """For each expert, the counts in each of its contexts, from the empty to the longest."""
        chains = {name: [table] for name, table in self.tables.items()}
        for chain in chains.values():
            while chain[0].ndim > 1:
                chain.insert(0, chain[0].sum(axis=-2))
        return chains

    def log_probabilities(self, expert: str, contexts: Contexts) -> Floats:
        """Give an expert's natural log of each interval's probability, along a new last axis."""
        parts, marginals = EXPERTS[expert], self._marginals[expert]
        probabilities = _smoothed(marginals[0], _PROXIMITY)
        for depth, counts in enumerate(marginals[1:], 1):
            where = tuple(getattr(contexts, it) for it in parts[:depth])
            probabilities = _smoothed(counts[where], probabilities)
        return np.log(probabilities)


def _smoothed(counts: Ints, shorter: Floats) -> Floats:
    totals = counts.sum(axis=-1, keepdims=True)
    return np.asarray((counts + _CONCENTRATION * shorter) / (totals + _CONCENTRATION))
