"""The memory layout of packed parse forests.

A forest is a hypergraph. A node is a constituent, and each of its edges is one way to build it,
from a rule and at most two child nodes.
"""

from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Ints, offsets
from melogram.compiled import inline

# An edge is one int64: a rule (one of at most 2**19), then its left child, then its right.
NODE_BITS = 22
NODE_MASK = (1 << NODE_BITS) - 1
RULE_SHIFT = 2 * NODE_BITS
# Node 0 of every sentence has no edge. It stands for any terminal, and for a missing child.
LEAF = 0


class Block(NamedTuple):
    """The forests of a few sentences.

    Sentence `s` has the nodes `node_first[s]:node_first[s + 1]`, children before parents, from
    the leaf to the root. If it has no parse, it has no node. Node `v` has the edges
    `edge_first[v]:edge_first[v + 1]`, one for each way to build it, and their children are
    numbered from the sentence's first node.
    """

    node_first: Ints
    edge_first: Ints
    edges: Ints


def select(block: Block, sentence: int, kept: Bools | None = None) -> Block:
    """Take one sentence's forest out of a block, perhaps with only the `kept` ones of its edges."""
    low, high = block.node_first[sentence : sentence + 2]
    first = block.edge_first[low : high + 1]
    edges, first = block.edges[first[0] : first[-1]], first - first[0]
    if kept is not None:
        edges, first = edges[kept], offsets(kept)[first]
    return Block(np.array([0, high - low]), first, edges)


def pack(rule: Ints, left: Ints | int, right: Ints | int) -> Ints:
    """Pack rule numbers and left and right child nodes into edges, one int64 for each."""
    return (rule << RULE_SHIFT) | (left << NODE_BITS) | right


@inline
def weight_index(rule: np.uint64, edge: int, by_edge: bool) -> np.uint64:
    """Return where an edge's weight is kept: under its rule, or under its own index in the block.

    A probabilistic grammar weights its rules. A grammar with features weights every edge apart.
    """
    return np.uint64(edge) if by_edge else rule


@inline
def unpack(edge: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Return an edge's rule and children, unsigned so that numba omits its negative-index check."""
    return (
        np.uint64(edge >> RULE_SHIFT),
        np.uint64(edge >> NODE_BITS & NODE_MASK),
        np.uint64(edge & NODE_MASK),
    )
