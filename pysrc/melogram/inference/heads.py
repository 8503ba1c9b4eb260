"""Lexicalised forests, in which every edge knows its head word and its dependant.

A rule says which of its children holds the head, so a plain forest already has every headed tree.
But one of its nodes stands for subtrees with many different heads. Lexicalising splits each node by
head, which takes the number of edges from n^3 to n^5. So the plain forest is first pruned by the
posteriors of a model that ignores heads, as in coarse-to-fine parsing (Charniak and Johnson, 2005).
"""

import numpy as np

from melogram.arrays import Bools, Floats, Ints
from melogram.compiled import inline, kernel
from melogram.inference import best, inside
from melogram.inference.block import LEAF, NODE_BITS, NODE_MASK, RULE_SHIFT, Block, unpack
from melogram.inference.chart import TooLargeError
from melogram.inference.grammar import NONE
from melogram.inference.layout import Layout

# A child is reckoned to have no more heads than this when a forest's size is estimated.
_MOST_HEADS = 48


def likeliest_edges(layout: Layout, scores: Floats, budgets: Ints) -> Bools:
    """Mark the plain edges of greatest posterior, as many as lexicalise to each sentence's budget.

    `scores` has each edge's log weight. A forest that fits its budget is kept whole, and the best
    derivation is always kept.
    """
    posteriors = inside.expect(layout.block, np.exp(scores), True, np.ones(len(budgets)))[1]
    sides = (layout.split - layout.begin, layout.end - layout.split)
    sizes = np.multiply(*(np.clip(side, 1, _MOST_HEADS) for side in sides))
    kept, first = np.zeros(len(scores), np.bool_), layout.edge_first.tolist()
    for low, high, budget in zip(first, first[1:], budgets.tolist(), strict=False):
        # Posteriors are sorted roughly, into bins of a quarter of a bit.
        with np.errstate(divide="ignore"):
            bins = np.clip(-4 * np.log2(posteriors[low:high]), 0, 4400).astype(np.int64)
        kept[low:high] = (np.bincount(bins, sizes[low:high]).cumsum() <= budget)[bins]
    kept[best.best(layout.block, scores, True, 1).steps[:, 2]] = True
    return kept & (scores > -np.inf)


def lexicalise(layout: Layout, kept: Bools, head_child: Ints, reach: Ints) -> tuple[Layout, Ints]:
    """Split the nodes of plain forests by head. Return the result, and each edge's plain edge.

    Parameters
    ----------
    kept : (edges,)
        Marks the plain edges to use.
    head_child : (rules,)
        1 for a rule whose head is in its second child, and otherwise 0.
    reach : (words,)
        The most words that a constituent may have if it is headed by each word.
    """
    spans = (layout.begin, layout.split, layout.end)
    block, source, head, dependant = _lexicalise(layout.block, *spans, kept, head_child, reach)
    if np.diff(block.node_first).max() > NODE_MASK:
        raise TooLargeError
    rule, begin, split, end = (it[source] for it in (layout.rule, *spans))
    return Layout(block, rule, begin, split, end, head, dependant), source


@kernel
def connected(block: Block, kept: Bools) -> Bools:
    """Mark those of the `kept` edges that some whole derivation of kept edges uses."""
    node_first, edge_first, edges = block
    used = kept.copy()
    for sentence in range(len(node_first) - 1):
        first = edge_first[node_first[sentence] : node_first[sentence + 1] + 1]
        built, reached = np.zeros(len(first), np.bool_), np.zeros(len(first), np.bool_)
        built[LEAF] = reached[len(first) - 2] = True
        for node in range(1, len(first) - 1):
            for index in range(first[node], first[node + 1]):
                if used[index]:
                    _, left, right = unpack(edges[index])
                    used[index] = built[left] and built[right]
                    built[node] |= used[index]
        for node in range(len(first) - 2, LEAF, -1):
            for index in range(first[node], first[node + 1]):
                used[index] &= reached[node]
                if used[index]:
                    _, left, right = unpack(edges[index])
                    reached[left] = reached[right] = True
    return used


@inline
def _word(heads: Ints, node: int, position: int) -> int:
    """Return the head of a lexicalised node. The leaf stands for the word at `position`."""
    return position if node == LEAF else int(heads[node])


@kernel
def _most(block: Block, begin: Ints, end: Ints, kept: Bools, reach: Ints) -> tuple[int, int]:
    """Bound the lexicalised nodes and edges, as if every word that reaches so far were a head."""
    node_first, edge_first, edges = block
    most_nodes, most_edges = len(node_first) * 2, 0
    for sentence in range(len(node_first) - 1):
        first = edge_first[node_first[sentence] : node_first[sentence + 1] + 1]
        heads = np.zeros(len(first), np.int64)
        heads[LEAF] = 1
        for node in range(1, len(first) - 1):
            pairs = 0
            for index in range(first[node], first[node + 1]):
                if kept[index]:
                    _, left, right = unpack(edges[index])
                    pairs += heads[left] * heads[right]
            low, high = begin[first[node]], end[first[node]]
            for word in range(low, high if pairs else low):
                heads[node] += reach[word] >= high - low
            most_nodes, most_edges = most_nodes + heads[node], most_edges + pairs
    return most_nodes, most_edges


@kernel
def _lexicalise(
    block: Block, begin: Ints, split: Ints, end: Ints, kept: Bools, head_child: Ints, reach: Ints
) -> tuple[Block, Ints, Ints, Ints]:
    """Return the lexicalised block, and the plain edge, head and dependant of each of its edges.

    Plain node `v` becomes the nodes `made[v]:made[v + 1]` of its sentence, one for each head that
    it can have. Its edges are first counted by head, and then written. A root is not split, since
    nothing is above it.
    """
    node_first, edge_first, edges = block
    most_nodes, most_edges = _most(block, begin, end, kept, reach)
    new_node_first, new_first = np.zeros_like(node_first), np.zeros(most_nodes, np.int64)
    # The bound may be far too high, but memory that is never written is never taken.
    rows = np.empty((4, min(most_edges, 1 << 28)), np.int64)
    heads, cursor = np.empty(most_nodes, np.int64), np.zeros(len(reach) + 1, np.int64)
    for sentence in range(len(node_first) - 1):
        first = edge_first[node_first[sentence] : node_first[sentence + 1] + 1]
        starts, root = new_first[new_node_first[sentence] :], len(first) - 2
        made, nodes = np.zeros(len(first) + 1, np.int64), 1
        starts[1], made[1] = starts[0], 1
        for node in range(1, root + 1):
            low, high = begin[first[node]], end[first[node]]
            for writing in range(2):
                for index in range(first[node], first[node + 1]):
                    if not kept[index]:
                        continue
                    rule, left, right = unpack(edges[index])
                    for one in range(made[left], made[np.int64(left) + 1]):
                        for other in range(made[right], made[np.int64(right) + 1]):
                            head = _word(heads, one, low)
                            dependant = _word(heads, other, split[index])
                            if split[index] == high:
                                dependant = NONE
                            elif head_child[rule]:
                                head, dependant = dependant, head
                            if reach[head] < high - low:
                                continue
                            key = low if node == root else head
                            at, cursor[key] = cursor[key], cursor[key] + 1
                            if writing:
                                rows[0, at] = (
                                    np.int64(rule) << RULE_SHIFT | one << NODE_BITS | other
                                )
                                rows[1, at], rows[2, at], rows[3, at] = index, head, dependant
                for word in range(low, high):
                    if writing:
                        cursor[word] = 0
                    elif cursor[word] or (node == root and word == low):
                        heads[nodes], starts[nodes + 1] = word, starts[nodes] + cursor[word]
                        cursor[word] = starts[nodes]
                        nodes += 1
                if starts[nodes] > rows.shape[1]:
                    raise TooLargeError
            made[node + 1] = nodes
        new_node_first[sentence + 1] = new_node_first[sentence] + (nodes if root > 0 else 0)
    new_first = new_first[: new_node_first[-1] + 1].copy()
    total = new_first[-1]
    new = Block(new_node_first, new_first, rows[0, :total].copy())
    return new, rows[1, :total], rows[2, :total], rows[3, :total]
