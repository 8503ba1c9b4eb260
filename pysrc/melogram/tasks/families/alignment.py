"""Melodic similarity by a pair hidden Markov model.

The similarity is the number of bits saved by coding one tune as a variant of the other. Each note
is matched, inserted or deleted. The odds of a match depend on the two notes' pitch, metrical level
and position in the phrase, as in van Kranenburg, Volk and Wiering (2013).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints, joined, offsets
from melogram.compiled import inline, vector_kernel
from melogram.scores import metre
from melogram.scores.piece import Piece, with_phrases

# The odds, against unrelated notes, that two matched notes differ by 0, 1, 2... semitones,
# metrical levels, and tenths of a phrase.
_BY_PITCH = np.array([3.0, 1.2, 1.2, 0.6, 0.6] + [0.3] * 251)
_BY_LEVEL = np.array([1.5, 0.8] + [0.4] * 8)
_BY_PLACE = np.exp(-4 * (np.arange(11) / 10 - 0.2))
# The probabilities of opening a gap and of extending one.
_OPEN, _EXTEND = 0.06, 0.4


class Tunes(NamedTuple):
    """The notes of several tunes, concatenated. Tune `t` is the slice `first[t]:first[t + 1]`.

    Each note has a MIDI `pitch`, a metrical `level`, and a `place` in its phrase from 0 to 1.
    `histogram[t, p]` is the fraction of the duration of tune `t` that is spent on pitch `p`.
    """

    first: Ints
    pitch: Ints
    level: Ints
    place: Floats
    histogram: Floats

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> "Tunes":
        """Collect the notes of each piece's melody."""
        melodies = [piece.melody for piece in pieces]
        notes = np.concatenate([melody.notes for melody in melodies])
        onsets = [
            it.notes["onset"]
            for melody in with_phrases(melodies)
            for it in melody.split_at_phrases()
        ]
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
    """Return the semitones to add to tune `one` so that the pitch histograms overlap most."""
    ours = tunes.pitch[tunes.first[one] : tunes.first[one + 1]]
    theirs = tunes.pitch[tunes.first[other] : tunes.first[other + 1]]
    best, most, low, high = 0, -1.0, ours.min(), ours.max()
    for shift in range(theirs.min() - high, theirs.max() - low + 1):
        common = 0.0
        for pitch in range(max(low, -shift), min(high + 1, 128 - shift)):
            common += min(tunes.histogram[one, pitch], tunes.histogram[other, pitch + shift])
        if common > most + 1e-9:
            best, most = shift, common
    return best


@vector_kernel
def saved_bits(tunes: Tunes, ones: Ints, others: Ints) -> Floats:
    """Return the log2 odds that tunes `ones[i]` and `others[i]` are variants, for each `i`.

    This is the forward algorithm, which sums over all alignments. `matched`, `deleted` and
    `inserted` hold the current row of its table for the three states. Each row is rescaled to avoid
    underflow.
    """
    bits, longest = np.zeros(len(ones)), (tunes.first[1:] - tunes.first[:-1]).max()
    matched, deleted, inserted = np.zeros(longest + 1), np.zeros(longest + 1), np.zeros(longest + 1)
    for pair in range(len(ones)):
        shift, base = _transposition(tunes, ones[pair], others[pair]), tunes.first[others[pair]] - 1
        size = tunes.first[others[pair] + 1] - base - 1
        matched[: size + 1] = deleted[: size + 1] = inserted[0] = 0.0
        matched[0] = scale = 1.0
        for at in range(1, size + 1):
            inserted[at] = matched[at - 1] * _OPEN + inserted[at - 1] * _EXTEND
        for note in range(tunes.first[ones[pair]], tunes.first[ones[pair] + 1]):
            before = scale * (matched[0] * (1 - 2 * _OPEN) + deleted[0] * (1 - _EXTEND))
            matched[0], deleted[0] = 0.0, scale * (matched[0] * _OPEN + deleted[0] * _EXTEND)
            total, pitch = deleted[0], tunes.pitch[note] + shift
            for at in range(1, size + 1):
                odds = _BY_PITCH[np.uint64(abs(pitch - tunes.pitch[base + at]))]
                odds *= _BY_LEVEL[np.uint64(abs(tunes.level[note] - tunes.level[base + at]))]
                odds *= _BY_PLACE[np.uint64(10 * abs(tunes.place[note] - tunes.place[base + at]))]
                above = matched[at] * (1 - 2 * _OPEN) + (deleted[at] + inserted[at]) * (1 - _EXTEND)
                deleted[at] = scale * (matched[at] * _OPEN + deleted[at] * _EXTEND)
                matched[at], before = odds * before, scale * above
                inserted[at] = matched[at - 1] * _OPEN + inserted[at - 1] * _EXTEND
                total += matched[at] + deleted[at]
            bits[pair] -= math.log2(scale)
            scale = 1 / total
        bits[pair] += math.log2(max(matched[size] + deleted[size] + inserted[size], 1e-300))
    return bits
