"""Log-linear scores for the edges of forests, and their gradient.

A feature is a conjunction of integer columns, and each distinct row of its columns has a weight.
Many edges agree in all that a feature reads, such as their span. Such a class of edges is called a
part, and a feature is computed once for each part.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Floats, Ints
from melogram.compiled import inline, kernel

Indices = NDArray[np.int32]
# Scores are clipped to this, so that no product of a few weights overflows.
_LARGEST_SCORE = 100.0


@inline
def _mixed(key: int, value: int) -> int:
    """Hash one more value into a key of 64 bits. Two rows collide about once in 2^64 pairs."""
    mixed = (np.uint64(key) + np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64((mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)))


@kernel
def keys_of(seed: int, columns: Ints, chosen: Ints) -> Ints:
    """Hash a seed together with each row of the `chosen` ones of `columns` (columns, rows)."""
    keys = np.full(columns.shape[1], _mixed(0, seed), np.int64)
    for column in chosen:
        for row in range(len(keys)):
            keys[row] = _mixed(keys[row], columns[column, row])
    return keys


@kernel
def distinct(keys: Ints) -> tuple[Indices, Ints]:
    """Number some hashed keys from 0 as they first appear. Also return where each first does."""
    numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
    count, row, bits = 0, 0, 8
    while row < len(keys):
        bits += 3
        table = np.full((1 << bits, 2), -1, np.int64)
        for known in range(count):
            slot = _slot(table, bits, keys[firsts[known]])
            table[slot, 0], table[slot, 1] = keys[firsts[known]], known
        while row < len(keys) and 4 * count < len(table):
            slot = _slot(table, bits, keys[row])
            if table[slot, 1] < 0:
                table[slot, 0], table[slot, 1], firsts[count] = keys[row], count, row
                count += 1
            numbers[row] = table[slot, 1]
            row += 1
    return numbers, firsts[:count].copy()


@inline
def _slot(table: Ints, bits: int, key: int) -> np.uint64:
    """Find a key in a hash table of (key, number) rows, or else the empty row where it belongs."""
    slot, mask = np.uint64(key) >> np.uint64(64 - bits), np.uint64(len(table) - 1)
    while table[slot, 0] != key and table[slot, 1] >= 0:
        slot = slot + np.uint64(1) & mask
    return slot


def distinct_rows(*columns: Ints, among: Ints | None = None) -> tuple[Indices, Ints]:
    """Number the distinct rows of some columns, or of those `among` them, as `distinct` does."""
    rows = np.arange(len(columns[0])) if among is None else among
    keys = np.zeros(len(rows), np.int64)
    for column in columns:
        _mix_in(keys, column, rows)
    return distinct(keys)


@kernel
def _mix_in(keys: Ints, column: Ints, rows: Ints) -> None:
    for at in range(len(rows)):
        keys[at] = _mixed(keys[at], column[np.uint64(rows[at])])


class Parts(NamedTuple):
    """The parts of one kind, and which weights each of them takes.

    Attributes
    ----------
    of_edge : (edges,)
        The part of each edge, or -1 if these features are not about its rule.
    weights : (features, parts)
        The index of the weight that each feature gives to each part.
    """

    of_edge: Indices
    weights: Indices


class Design(NamedTuple):
    """The design matrix of some forests, in factored form: which weights add up in each edge.

    `keys` has the hashed name of each weight that the `parts` refer to, and `fixed` has the part
    of each edge's score that is not learned.
    """

    fixed: NDArray[np.float32]
    parts: list[Parts]
    keys: Ints

    def scores(self, weights: Floats) -> Floats:
        """Return each edge's log weight, given a weight for each of the `keys`."""
        scores = self.fixed.astype(np.float64)
        for each in self.parts:
            _gather(each, weights, scores)
        return scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE, out=scores)

    def counts(self, uses: Floats) -> Floats:
        """Return how often each of the `keys` is used, given how often each edge is."""
        counts = np.zeros(len(self.keys))
        for each in self.parts:
            _scatter(each, uses, counts)
        return counts


@kernel
def _gather(parts: Parts, weights: Floats, scores: Floats) -> None:
    """Add the sum of each part's weights to the scores of its edges."""
    features, count = parts.weights.shape
    sums = np.zeros(count + 1)
    for feature in range(features):
        for part in range(count):
            sums[part + 1] += weights[np.uint32(parts.weights[feature, part])]
    for edge in range(len(scores)):
        scores[edge] += sums[np.uint32(parts.of_edge[edge] + 1)]


@kernel
def _scatter(parts: Parts, uses: Floats, counts: Floats) -> None:
    """Add the uses of each part's edges to the counts of its weights, transposing `_gather`."""
    features, count = parts.weights.shape
    sums = np.zeros(count + 1)
    for edge in range(len(uses)):
        sums[np.uint32(parts.of_edge[edge] + 1)] += uses[edge]
    for part in range(count):
        if sums[part + 1] != 0.0:
            for feature in range(features):
                counts[np.uint32(parts.weights[feature, part])] += sums[part + 1]
