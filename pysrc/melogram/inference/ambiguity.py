"""Measures of ambiguity: the number of derivations, their entropy, and each node's posterior."""

from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.compiled import kernel
from melogram.inference.block import LEAF, Block, unpack
from melogram.inference.grammar import NONE
from melogram.inference.inside import inside, logarithm, outside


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
    block: Block, weights: Floats, head: Ints, left_words: Ints, right_words: Ints
) -> Ambiguity:
    """Measure the ambiguity of each sentence in a block.

    The other arguments have the shape (rules,). `left_words` is 1 for a rule whose left child is a
    terminal and otherwise 0, and `right_words` is the same for the right child. Derivations are
    counted by an inside pass in which every weight is 1. The entropy is the log inside value less
    the expected log weight of a derivation.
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
    ones, counts = np.ones(len(weights)), np.zeros(len(weights))
    for sentence in range(sentences):
        low, high = node_first[sentence], node_first[sentence + 1]
        first, root = edge_first[low : high + 1], high - low - 1
        if root < 0:
            continue
        inside(first, edges, ones, mantissa, depth)
        result.log_count[sentence] = logarithm(mantissa, depth, root)
        inside(first, edges, weights, mantissa, depth)
        entropy = result.log_inside[sentence] = logarithm(mantissa, depth, root)
        result.posterior[high - 1] = 1.0
        outside(first, edges, weights, mantissa, depth, result.posterior[low:high], counts)
        for edge in edges[first[0] : first[-1]]:
            rule = unpack(edge)[0]
            if counts[rule] > 0.0:
                entropy -= counts[rule] * np.log(weights[rule])
                counts[rule] = 0.0
        result.entropy[sentence] = max(entropy, 0.0)
        for node in range(1, root + 1):
            result.symbol[low + node] = head[unpack(edges[first[node]])[0]]
        _spans(first, edges, left_words, right_words, result.begin[low:high], result.end[low:high])
    return result


@kernel
def _spans(
    first: Ints, edges: Ints, left_words: Ints, right_words: Ints, begin: Ints, end: Ints
) -> None:
    """Fill in the span `begin:end` of each node of one sentence. Both arrays must be all 0.

    A bottom-up pass stores each node's length in `end`, a top-down pass finds where each begins,
    and then the two are added.
    """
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
