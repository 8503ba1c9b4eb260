"""Where the nodes and the edges of packed forests lie in their sentences."""

from typing import NamedTuple

import numpy as np

from melogram.arrays import Ints
from melogram.compiled import kernel
from melogram.inference.block import LEAF, Block, unpack
from melogram.inference.grammar import NONE, Grammar


class Layout(NamedTuple):
    """The forests of a block, with the place of every edge.

    Words are counted through the whole block, as if its sentences were laid end to end.

    Attributes
    ----------
    rule, begin, split, end : (edges,)
        An edge applies its rule to the words `begin:end`. Its first child has `begin:split`, and
        its second has `split:end`, which is empty if there is no such child.
    head, dependant : (edges,)
        The head word of the edge, and that of its other child, or NONE if there is no other. Both
        are None unless `heads.lexicalise` made the forests.
    """

    block: Block
    rule: Ints
    begin: Ints
    split: Ints
    end: Ints
    head: Ints | None = None
    dependant: Ints | None = None

    @property
    def edge_first(self) -> Ints:
        """The offsets at which the edges of each sentence begin, and then their total."""
        return np.asarray(self.block.edge_first[self.block.node_first])


def terminal_children(grammar: Grammar) -> tuple[Ints, Ints]:
    """Mark with 1 the rules whose left child is a terminal, and those whose right child is."""
    left, right = ((it != NONE) & (it < grammar.terminals) for it in (grammar.left, grammar.right))
    return left.astype(np.int64), right.astype(np.int64)


def lay_out(block: Block, grammar: Grammar, word_first: Ints) -> Layout:
    """Place the edges of a block, whose sentence `s` begins at the word `word_first[s]`."""
    rule, begin, split, end = _edge_spans(block, word_first, *terminal_children(grammar))
    return Layout(block, rule, begin, split, end)


@kernel
def _edge_spans(block: Block, word_first: Ints, left_words: Ints, right_words: Ints) -> Ints:
    """Return the rule, begin, split and end of each edge, as the four rows of an array."""
    node_first, edge_first, edges = block
    rows = np.empty((4, len(edges)), np.int64)
    for sentence in range(len(node_first) - 1):
        first = edge_first[node_first[sentence] : node_first[sentence + 1] + 1]
        begin, end = np.zeros(len(first) - 1, np.int64), np.zeros(len(first) - 1, np.int64)
        node_spans(first, edges, left_words, right_words, begin, end)
        for node in range(1, len(begin)):
            low = word_first[sentence] + begin[node]
            for index in range(first[node], first[node + 1]):
                rule, left, _ = unpack(edges[index])
                rows[0, index], rows[1, index] = rule, low
                rows[2, index] = low + left_words[rule] + end[left] - begin[left]
                rows[3, index] = word_first[sentence] + end[node]
    return rows


@kernel
def node_spans(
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
