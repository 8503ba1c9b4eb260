"""Forests that were found elsewhere, as edges in any order."""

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


class GivenForests(Forests):
    """Each sentence has a root, which is LEAF for no parse, and rows of node, rule, left, right."""

    def __init__(
        self, grammar: Grammar, forests: Sequence[tuple[int, Ints]], copies: Floats
    ) -> None:
        sorted_ = [_sorted(grammar, root, edges) for root, edges in forests]
        work = np.array([len(edges) + 1 for _, edges in sorted_])
        self.copies = copies
        self.parts = partition(np.arange(len(work)), work, max(_PART_EDGES, 5 * grammar.rules))
        self._blocks = [
            Block(
                offsets([len(sorted_[member][0]) for member in members]),
                offsets(joined([sorted_[member][0] for member in members])),
                joined([sorted_[member][1] for member in members]),
            )
            for members in self.parts
        ]

    def block(self, part: int) -> Block:
        return self._blocks[part]


def _sorted(grammar: Grammar, root: int, edges: Ints) -> tuple[Ints, Ints]:
    """The useful nodes' numbers of edges, children first, and those edges packed."""
    if root == LEAF:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    edges = edges[np.argsort(edges[:, 0], kind="stable")]
    sizes = np.bincount(edges[:, 0])
    first = offsets(sizes)
    order, number, cyclic = _children_first(first, edges, root)
    if cyclic:
        raise CycleError(grammar.head[edges[first[order], 1]].tolist())
    _, rule, left, right = edges[ranges(first[order], sizes[order])].T
    return sizes[order], pack(rule, number[left], number[right])


@kernel
def _children_first(first: Ints, edges: Ints, root: int) -> tuple[Ints, Ints, bool]:
    """The nodes below a root in postorder, and each one's place in it; or else a cycle."""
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
