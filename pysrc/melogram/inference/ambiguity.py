"""How sure a forest is: its number of derivations, their entropy, and each node's posterior."""

from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.compiled import kernel
from melogram.inference.block import LEAF, Block, unpack
from melogram.inference.grammar import NONE
from melogram.inference.inside import inside, logarithm, outside


class Ambiguity(NamedTuple):
    """For each sentence, in nats: its weight, its number of derivations and their entropy.

    For each node of the block: its posterior, its symbol and the words `begin:end` that it spans.
    A node that spans no word stands for all places at once, so its `begin` means nothing.
    """

    log_inside: Floats
    log_count: Floats
    entropy: Floats
    posterior: Floats
    symbol: Ints
    begin: Ints
    end: Ints


@kernel
def ambiguity(
    block: Block, weights: Floats, head: Ints, left_words: Ints, right_words: Ints
) -> Ambiguity:
    """`left_words` is 1 for a rule whose left child is a terminal, and `right_words` likewise."""
    node_first, edge_first, edges = block
    sentences, nodes = len(node_first) - 1, node_first[-1]
    found = Ambiguity(
        np.full(sentences, -np.inf),
        np.full(sentences, -np.inf),
        np.zeros(sentences),
        np.zeros(nodes),
        np.full(nodes, NONE),
        np.zeros(nodes, np.int64),
        np.zeros(nodes, np.int64),
    )
    mantissa, depth = np.empty(nodes), np.empty(nodes, np.int64)
    ones, counts = np.ones(len(weights)), np.zeros(len(weights))
    for sentence in range(sentences):
        low, high = node_first[sentence], node_first[sentence + 1]
        first, root = edge_first[low : high + 1], high - low - 1
        if root < 0:
            continue
        inside(first, edges, ones, mantissa, depth)
        found.log_count[sentence] = logarithm(mantissa, depth, root)
        inside(first, edges, weights, mantissa, depth)
        entropy = found.log_inside[sentence] = logarithm(mantissa, depth, root)
        found.posterior[high - 1] = 1.0
        outside(first, edges, weights, mantissa, depth, found.posterior[low:high], counts)
        for edge in edges[first[0] : first[-1]]:
            rule = unpack(edge)[0]
            if counts[rule] > 0.0:
                entropy -= counts[rule] * np.log(weights[rule])
                counts[rule] = 0.0
        found.entropy[sentence] = max(entropy, 0.0)
        for node in range(1, root + 1):
            found.symbol[low + node] = head[unpack(edges[first[node]])[0]]
        _spans(first, edges, left_words, right_words, found.begin[low:high], found.end[low:high])
    return found


@kernel
def _spans(
    first: Ints, edges: Ints, left_words: Ints, right_words: Ints, begin: Ints, end: Ints
) -> None:
    """Lengths are summed upwards, in `end`; then beginnings are handed down."""
    for node in range(1, len(begin)):
        rule, left, right = unpack(edges[first[node]])
        end[node] = left_words[rule] + end[left] + right_words[rule] + end[right]
    for node in range(len(begin) - 1, LEAF, -1):
        for edge in edges[first[node] : first[node + 1]]:
            rule, left, right = unpack(edge)
            begin[left] = begin[node]
            begin[right] = begin[node] + left_words[rule] + end[left]
    for node in range(len(begin)):
        end[node] += begin[node]
