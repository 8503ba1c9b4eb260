"""Measures of ambiguity: the number of derivations, their entropy, and each node's posterior."""

from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.compiled import kernel
from melogram.inference.block import Block, unpack, weight_index
from melogram.inference.grammar import NONE
from melogram.inference.inside import inside, logarithm, outside
from melogram.inference.layout import node_spans


class Ambiguity(NamedTuple):
    """The ambiguity of the sentences of one block. Logarithms and entropies are in nats.

    Attributes
    ----------
    log_inside, log_count, entropy : (sentences,)
        The log of the total weight of a sentence's derivations, the log of their number, and the
        entropy of the posterior distribution over them.
    posterior, symbol, begin, end : (nodes,)
        Each node's expected number of uses, its symbol, and the words `begin:end` that it spans.
        A node that spans no word is shared by all positions, so its `begin` means nothing.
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
    block: Block, weights: Floats, by_edge: bool, head: Ints, left_words: Ints, right_words: Ints
) -> Ambiguity:
    """Measure the ambiguity of each sentence in a block.

    `weights` is as for `inside`, and the later arguments have the shape (rules,). `left_words` is 1
    for a rule whose left child is a terminal and otherwise 0, and `right_words` is the same for the
    right child. Derivations are counted by an inside pass in which every weight is 1, but for that
    of an edge which is ruled out. The entropy is the log inside value less the expected log weight
    of a derivation.
    """
    node_first, edge_first, edges = block
    sentences, nodes = len(node_first) - 1, node_first[-1]
    result = Ambiguity(
        np.full(sentences, -np.inf),
        np.full(sentences, -np.inf),
        np.zeros(sentences),
        np.zeros(nodes),
        np.full(nodes, NONE),
        np.zeros(nodes, np.int64),
        np.zeros(nodes, np.int64),
    )
    mantissa, depth = np.empty(nodes), np.empty(nodes, np.int64)
    ones = (weights > 0.0).astype(np.float64) if by_edge else np.ones(len(weights))
    counts = np.zeros(len(weights))
    for sentence in range(sentences):
        low, high = node_first[sentence], node_first[sentence + 1]
        first, root = edge_first[low : high + 1], high - low - 1
        if root < 0:
            continue
        inside(first, edges, ones, by_edge, mantissa, depth)
        result.log_count[sentence] = logarithm(mantissa, depth, root)
        inside(first, edges, weights, by_edge, mantissa, depth)
        entropy = result.log_inside[sentence] = logarithm(mantissa, depth, root)
        result.posterior[high - 1] = 1.0
        outside(first, edges, weights, by_edge, mantissa, depth, result.posterior[low:high], counts)
        for index in range(first[0], first[-1]):
            weight = weight_index(unpack(edges[index])[0], index, by_edge)
            if counts[weight] > 0.0:
                entropy -= counts[weight] * np.log(weights[weight])
                counts[weight] = 0.0
        result.entropy[sentence] = max(entropy, 0.0)
        for node in range(1, root + 1):
            result.symbol[low + node] = head[unpack(edges[first[node]])[0]]
        node_spans(
            first, edges, left_words, right_words, result.begin[low:high], result.end[low:high]
        )
    return result
