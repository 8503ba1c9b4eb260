"""Inside and outside over packed forests.

A long melody's probability is far below the least double. So a node's inside value is kept as
`mantissa * TINY ** depth`, with a depth of its own; and the way back down carries posteriors,
which need no scaling. Depths are nearly always equal, so the common case costs one comparison.
"""

import math

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.compiled import inline, kernel
from melogram.inference.block import LEAF, Block, unpack, weight_index

_TINY = 2.0**-200
_POWERS = _TINY ** np.arange(-5.0, 7.0)  # The last is 0.
_UNREACHED = 1 << 40


@inline
def _power(exponent: int) -> float:
    """Return `TINY ** exponent`, for an exponent of at least -5. From 6 on it underflows to 0."""
    return float(_POWERS[min(exponent, 6) + 5])


@inline
def logarithm(mantissa: Floats, depth: Ints, node: int) -> float:
    """The natural log of a node's inside value."""
    if mantissa[node] == 0.0:
        return -math.inf
    return float(math.log(mantissa[node]) + depth[node] * math.log(_TINY))


@kernel
def inside(
    first: Ints, edges: Ints, weights: Floats, by_edge: bool, mantissa: Floats, depth: Ints
) -> None:
    """Run the inside pass over one sentence's forest, filling in `mantissa` and `depth`.

    Node `v` has the edges `edges[first[v]:first[v + 1]]`, and children precede their parents.
    `weights` has the shape (rules,), or (edges,) if `by_edge`. Afterwards, the inside value of `v`
    is `mantissa[v] * TINY ** depth[v]`, and each mantissa is either 0 or between TINY and 1 / TINY.
    """
    mantissa[LEAF], depth[LEAF] = 1.0, 0
    for node in range(1, len(first) - 1):
        total, least = 0.0, _UNREACHED
        for index in range(np.uint64(first[node]), np.uint64(first[node + 1])):
            rule, left, right = unpack(edges[index])
            term = weights[weight_index(rule, index, by_edge)] * mantissa[left] * mantissa[right]
            level = depth[left] + depth[right]
            if level == least:
                total += term
            elif level > least:
                total += term * _power(level - least)
            elif term > 0.0:
                total, least = total * _power(least - level) + term, level
        if total < _TINY**5:
            total, least = 0.0, _UNREACHED
        while 0.0 < total < _TINY:
            total, least = total / _TINY, least + 1
        while total > 1 / _TINY:
            total, least = total * _TINY, least - 1
        mantissa[node], depth[node] = total, least


@kernel
def outside(
    first: Ints,
    edges: Ints,
    weights: Floats,
    by_edge: bool,
    mantissa: Floats,
    depth: Ints,
    posterior: Floats,
    counts: Floats,
) -> None:
    """Run the outside pass over a forest that `inside` has filled, adding to each weight's count.

    On entry `posterior`, with an entry for each node, must be 0 except at the root, where it is the
    sentence's number of copies. Each node's posterior is divided among its edges in proportion to
    their inside values, and is passed on to their children and rules. Afterwards `posterior[v]` is
    the expected number of uses of node `v`.
    """
    for node in range(len(first) - 2, LEAF, -1):
        if posterior[node] == 0.0 or mantissa[node] == 0.0:
            continue
        scale, least = posterior[node] / mantissa[node], depth[node]
        for index in range(np.uint64(first[node]), np.uint64(first[node + 1])):
            rule, left, right = unpack(edges[index])
            weight = weight_index(rule, index, by_edge)
            term = weights[weight] * mantissa[left] * mantissa[right]
            level = depth[left] + depth[right]
            if level != least and term > 0.0:
                term *= _power(level - least)
            term *= scale
            counts[weight] += term
            posterior[left] += term
            posterior[right] += term


@kernel
def expect(block: Block, weights: Floats, by_edge: bool, copies: Floats) -> tuple[Floats, Floats]:
    """Run inside-outside on a block, with `weights` as for `inside` and `copies` (sentences,).

    Returns each sentence's log inside value, which is minus infinity if it has no parse, and each
    weight's expected count, summed over all copies of all sentences.
    """
    node_first, edge_first, edges = block
    log_inside, counts = np.full(len(copies), -np.inf), np.zeros(len(weights))
    most = 0
    for sentence in range(len(copies)):
        most = max(most, node_first[sentence + 1] - node_first[sentence])
    mantissa, depth, posterior = np.empty(most), np.empty(most, np.int64), np.empty(most)
    for sentence in range(len(copies)):
        first = edge_first[node_first[sentence] : node_first[sentence + 1] + 1]
        root = len(first) - 2
        if root < 0:
            continue
        inside(first, edges, weights, by_edge, mantissa, depth)
        if mantissa[root] > 0.0:
            log_inside[sentence] = logarithm(mantissa, depth, root)
            posterior[:root] = 0.0
            posterior[root] = copies[sentence]
            outside(first, edges, weights, by_edge, mantissa, depth, posterior, counts)
    return log_inside, counts


@kernel
def log_insides(block: Block, weights: Floats, by_edge: bool) -> Floats:
    """Return the log inside value of every node in a block."""
    node_first, edge_first, edges = block
    logs, depth = np.empty(node_first[-1]), np.empty(node_first[-1], np.int64)
    for sentence in range(len(node_first) - 1):
        low, high = node_first[sentence], node_first[sentence + 1]
        if high > low:
            inside(edge_first[low : high + 1], edges, weights, by_edge, logs[low:], depth[low:])
    for node in range(len(logs)):
        logs[node] = logarithm(logs, depth, node)
    return logs
