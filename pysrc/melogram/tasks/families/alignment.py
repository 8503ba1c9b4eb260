"""The bits that are saved by coding one tune as a variant of another: a pair hidden Markov model.

A note is copied, perhaps changed, or is put in or left out. The pitch, the strength of the beat and
the place in the phrase make a pairing likelier or not, as in van Kranenburg, Volk and Wiering
(2013).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints, joined, offsets
from melogram.compiled import inline, vector_kernel
from melogram.scores import metre
from melogram.scores.piece import Piece

# How many times likelier than by chance two paired notes are to differ by 0, 1, 2... semitones,
# levels of the metre, and tenths of a phrase.
_BY_PITCH = np.array([3.0, 1.2, 1.2, 0.6, 0.6] + [0.3] * 251)
_BY_LEVEL = np.array([1.5, 0.8] + [0.4] * 8)
_BY_PLACE = np.exp(-4 * (np.arange(11) / 10 - 0.2))
_OPEN, _EXTEND = 0.06, 0.4


class Tunes(NamedTuple):
    """Tune `t` is the notes `first[t]:first[t + 1]`. `shares` is its time on each pitch."""

    first: Ints
    pitch: Ints
    level: Ints
    place: Floats
    shares: Floats

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> "Tunes":
        melodies = [piece.melody for piece in pieces]
        notes = np.concatenate([melody.notes for melody in melodies])
        onsets = [it.notes["onset"] for melody in melodies for it in melody.phrases]
        times = np.array(
            [np.bincount(it.pitches, it.notes["duration"] + 1e-9, 128) for it in melodies]
        )
        return cls(
            offsets([len(melody) for melody in melodies]),
            joined([melody.pitches for melody in melodies]),
            metre.levels(notes),
            np.concatenate([(it - it[0]) / (it[-1] - it[0] or 1) for it in onsets]),
            times / times.sum(axis=1, keepdims=True),
        )


@inline
def _transposition(tunes: Tunes, one: int, other: int) -> int:
    """The shift of one tune at which the two share most of their time."""
    own = tunes.pitch[tunes.first[one] : tunes.first[one + 1]]
    theirs = tunes.pitch[tunes.first[other] : tunes.first[other + 1]]
    best, most, low, high = 0, -1.0, own.min(), own.max()
    for shift in range(theirs.min() - high, theirs.max() - low + 1):
        common = 0.0
        for pitch in range(max(low, -shift), min(high + 1, 128 - shift)):
            common += min(tunes.shares[one, pitch], tunes.shares[other, pitch + shift])
        if common > most + 1e-9:
            best, most = shift, common
    return best


@vector_kernel
def saved_bits(tunes: Tunes, ones: Ints, others: Ints) -> Floats:
    """For each pair: log2 of the odds, summed over all alignments, that they are variants."""
    found, longest = np.zeros(len(ones)), (tunes.first[1:] - tunes.first[:-1]).max()
    paired, left, added = np.zeros(longest + 1), np.zeros(longest + 1), np.zeros(longest + 1)
    for pair in range(len(ones)):
        shift, base = _transposition(tunes, ones[pair], others[pair]), tunes.first[others[pair]] - 1
        size = tunes.first[others[pair] + 1] - base - 1
        paired[: size + 1] = left[: size + 1] = added[0] = 0.0
        paired[0] = scale = 1.0
        for at in range(1, size + 1):
            added[at] = paired[at - 1] * _OPEN + added[at - 1] * _EXTEND
        for note in range(tunes.first[ones[pair]], tunes.first[ones[pair] + 1]):
            before = scale * (paired[0] * (1 - 2 * _OPEN) + left[0] * (1 - _EXTEND))
            paired[0], left[0] = 0.0, scale * (paired[0] * _OPEN + left[0] * _EXTEND)
            total, pitch = left[0], tunes.pitch[note] + shift
            for at in range(1, size + 1):
                odds = _BY_PITCH[np.uint64(abs(pitch - tunes.pitch[base + at]))]
                odds *= _BY_LEVEL[np.uint64(abs(tunes.level[note] - tunes.level[base + at]))]
                odds *= _BY_PLACE[np.uint64(10 * abs(tunes.place[note] - tunes.place[base + at]))]
                above = paired[at] * (1 - 2 * _OPEN) + (left[at] + added[at]) * (1 - _EXTEND)
                left[at] = scale * (paired[at] * _OPEN + left[at] * _EXTEND)
                paired[at], before = odds * before, scale * above
                added[at] = paired[at - 1] * _OPEN + added[at - 1] * _EXTEND
                total += paired[at] + left[at]
            found[pair] -= math.log2(scale)
            scale = 1 / total
        found[pair] += math.log2(max(paired[size] + left[size] + added[size], 1e-300))
    return found
