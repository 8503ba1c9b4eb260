"""Packed forests built from lists of edges, such as those that Prolog's tabling finds."""

from collections.abc import Sequence

import numpy as np

from melogram.arrays import Floats, Ints, joined, offsets, ranges
from melogram.compiled import kernel
from melogram.inference.block import LEAF, Block, pack
from melogram.inference.explanation import Forests, partition
from melogram.inference.grammar import Grammar
from melogram.inference.structure import CycleError

_PART_EDGES = 200_000
_NEW, _OPEN = -1, -2


class PrecomputedForests(Forests):
    """Forests that another parser has found, sorted and packed into blocks.

    Each item of `forests` is a sentence's root node, which is LEAF if it has no parse, and an array
    of shape (edges, 4). Its rows are (node, rule, left child, right child), in any order.
    """

    def __init__(
        self, grammar: Grammar, forests: Sequence[tuple[int, Ints]], copies: Floats
    ) -> None:
        ordered = [_sort_nodes(grammar, root, edges) for root, edges in forests]
        work = np.array([len(edges) + 1 for _, edges in ordered])
        self.copies = copies
        self.parts = partition(np.arange(len(work)), work, max(_PART_EDGES, 5 * grammar.rules))
        self._blocks = [
            Block(
                offsets([len(ordered[member][0]) for member in members]),
                offsets(joined([ordered[member][0] for member in members])),
                joined([ordered[member][1] for member in members]),
            )
            for members in self.parts
        ]

    def block(self, part: int) -> Block:
        return self._blocks[part]


def _sort_nodes(grammar: Grammar, root: int, edges: Ints) -> tuple[Ints, Ints]:
    """Sort the nodes that the root reaches so that children come first, and drop the others.

    Returns each node's number of edges, and the packed edges. Raises CycleError if a node is its
    own descendant.
    """
    if root == LEAF:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    edges = edges[np.argsort(edges[:, 0], kind="stable")]
    sizes = np.bincount(edges[:, 0])
    first = offsets(sizes)
    order, number, cyclic = _postorder(first, edges, root)
    if cyclic:
        raise CycleError(grammar.head[edges[first[order], 1]].tolist())
    _, rule, left, right = edges[ranges(first[order], sizes[order])].T
    return sizes[order], pack(rule, number[left], number[right])


@kernel
def _postorder(first: Ints, edges: Ints, root: int) -> tuple[Ints, Ints, bool]:
    """Order the nodes that `root` reaches by an iterative depth-first search.

    Node `v` has the rows `edges[first[v]:first[v + 1]]`. Returns the nodes in postorder, starting
    with LEAF; each node's index in that order; and False. If the search meets a cycle, the first
    array holds the cycle instead, and the flag is True.
    """
    nodes = len(first) - 1
    order, number = np.zeros(nodes + 1, np.int64), np.full(nodes, _NEW)
    path, visited = np.empty(nodes + 1, np.int64), 2 * first[:-1]
    number[LEAF], number[root], path[0], depth, done = 0, _OPEN, root, 1, 1
    while depth:
        node = path[depth - 1]
        if visited[node] == 2 * first[node + 1]:
            number[node], order[done] = done, node
            depth, done = depth - 1, done + 1
            continue
        child = edges[visited[node] // 2, 2 + visited[node] % 2]
        visited[node] += 1
        path[depth] = child
        if number[child] == _OPEN:
            return path[np.argmax(path[:depth] == child) : depth + 1], number, True
        if number[child] == _NEW:
            number[child], depth = _OPEN, depth + 1
    return order[:done], number, False
