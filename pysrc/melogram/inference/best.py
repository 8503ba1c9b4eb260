"""The k best derivations in packed forests, by the k-best Viterbi algorithm."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Floats, Ints
from melogram.compiled import inline, kernel
from melogram.exceptions import LimitError
from melogram.inference.block import LEAF, Block, unpack, weight_index

_Pointers = NDArray[np.int32]
MAX_ENTRIES = 40_000_000


class Best(NamedTuple):
    """The k best derivations of each sentence in a block.

    `score`, of shape (sentences, k), holds their log weights in falling order, and minus infinity
    where a sentence has fewer than k. With `d = s * k + r`, derivation `r` of sentence `s` is
    `steps[first[d]:first[d + 1]]`. Each step is a row of (rule, node, edge), and they are in
    preorder. A node is counted within its sentence, and an edge within the block.
    """

    score: Floats
    first: Ints
    steps: Ints

    def derivation(self, sentence: int, rank: int) -> Ints:
        """Return the steps of one derivation. The best has the rank 0."""
        at = sentence * self.score.shape[1] + rank
        return self.steps[self.first[at] : self.first[at + 1]]


def check_size(block: Block, k: int) -> None:
    """Raise LimitError if `best` would need too much memory for `k` derivations of each node."""
    if np.diff(block.node_first).max() * k > MAX_ENTRIES:
        raise LimitError(f"{k - 1} parses of so long a melody need over 1 GB: ask for fewer")


@kernel
def best(block: Block, log_weights: Floats, by_edge: bool, k: int) -> Best:
    """Return the exact k best derivations of each sentence, given the logs of `inside`'s weights.

    Derivations of equal weight keep the order in which they were found.
    """
    node_first, edge_first, edges = block
    sentences, most = len(node_first) - 1, 1
    for sentence in range(sentences):
        most = max(most, node_first[sentence + 1] - node_first[sentence])
    scores, back = np.empty((most, k)), np.empty((most, k, 3), np.int32)
    top, first = np.full((sentences, k), -np.inf), np.zeros(sentences * k + 1, np.int64)
    steps = [np.int64(0)][:0]
    for sentence in range(sentences):
        starts = edge_first[node_first[sentence] : node_first[sentence + 1] + 1]
        root = len(starts) - 2
        if root >= 0:
            _rank(starts, edges, log_weights, by_edge, scores, back)
            for rank in range(k):
                top[sentence, rank] = scores[root, rank]
        for rank in range(k):
            stack = [(np.int64(root), np.int64(rank))]
            while stack and top[sentence, rank] > -np.inf:
                node, which = stack.pop()
                if node != LEAF:
                    edge = starts[node] + back[node, which, 0]
                    rule, left, right = unpack(edges[edge])
                    steps.append(np.int64(rule))
                    steps.append(node)
                    steps.append(edge)
                    stack.append((np.int64(right), np.int64(back[node, which, 2])))
                    stack.append((np.int64(left), np.int64(back[node, which, 1])))
            first[sentence * k + rank + 1] = len(steps) // 3
    return Best(top, first, np.array(steps).reshape(-1, 3))


@kernel
def _rank(
    first: Ints, edges: Ints, log_weights: Floats, by_edge: bool, scores: Floats, back: _Pointers
) -> None:
    """Find the k best derivations of each node of one sentence, bottom-up.

    `scores[v]`, of shape (k,), gets node `v`'s best log weights in falling order. `back[v, r]` is
    the backpointer of its derivation `r`: the index of an edge among the node's own, and the ranks
    of the derivations of the left and the right child.
    """
    k = scores.shape[1]
    for node in range(len(first) - 1):
        for rank in range(k):
            scores[node, rank] = -np.inf
        scores[LEAF, 0] = 0.0
        for index in range(first[node], first[node + 1]):
            rule, left, right = unpack(edges[index])
            log_weight = log_weights[weight_index(rule, index, by_edge)]
            for one in range(k):
                other, partial = 0, log_weight + scores[left, one]
                while other < k and partial + scores[right, other] > scores[node, k - 1]:
                    place = _insert(scores, back, node, partial + scores[right, other])
                    back[node, place, 0] = index - first[node]
                    back[node, place, 1], back[node, place, 2] = one, other
                    other += 1
                if other == 0:
                    break


@inline
def _insert(scores: Floats, back: _Pointers, node: int, score: float) -> int:
    """Insert a score in a node's sorted list, dropping the worst, and return its rank.

    The caller writes the backpointer at that rank.
    """
    place = scores.shape[1] - 1
    while place and scores[node, place - 1] < score:
        scores[node, place] = scores[node, place - 1]
        for field in range(3):
            back[node, place, field] = back[node, place - 1, field]
        place -= 1
    scores[node, place] = score
    return int(place)
