"""The k best derivations in packed forests."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Floats, Ints
from melogram.compiled import inline, kernel
from melogram.exceptions import LimitError
from melogram.inference.block import LEAF, Block, unpack

_Ways = NDArray[np.int32]
MAX_ENTRIES = 40_000_000


class Best(NamedTuple):
    """Derivation `r` of sentence `s` has the log weight `score[s, r]`, or minus infinity.

    With `d = s * k + r`, its steps are `steps[first[d]:first[d + 1]]`: rows of rule and node, from
    top to bottom and left to right.
    """

    score: Floats
    first: Ints
    steps: Ints

    def derivation(self, sentence: int, rank: int) -> Ints:
        at = sentence * self.score.shape[1] + rank
        return self.steps[self.first[at] : self.first[at + 1]]


def check_size(block: Block, k: int) -> None:
    if np.diff(block.node_first).max() * k > MAX_ENTRIES:
        raise LimitError(f"{k - 1} parses of so long a melody need over 1 GB: ask for fewer")


@kernel
def best(block: Block, log_weights: Floats, k: int) -> Best:
    """Exactly the k best of every sentence. Of equal ones, the first found comes first."""
    node_first, edge_first, edges = block
    sentences, most = len(node_first) - 1, 1
    for sentence in range(sentences):
        most = max(most, node_first[sentence + 1] - node_first[sentence])
    scores, ways = np.empty((most, k)), np.empty((most, k, 3), np.int32)
    found, first = np.full((sentences, k), -np.inf), np.zeros(sentences * k + 1, np.int64)
    steps = [np.int64(0)][:0]
    for sentence in range(sentences):
        starts = edge_first[node_first[sentence] : node_first[sentence + 1] + 1]
        root = len(starts) - 2
        if root >= 0:
            _rank(starts, edges, log_weights, scores, ways)
            for rank in range(k):
                found[sentence, rank] = scores[root, rank]
        for rank in range(k):
            ahead = [(np.int64(root), np.int64(rank))]
            while ahead and found[sentence, rank] > -np.inf:
                node, which = ahead.pop()
                if node != LEAF:
                    rule, left, right = unpack(edges[starts[node] + ways[node, which, 0]])
                    steps.append(np.int64(rule))
                    steps.append(node)
                    ahead.append((np.int64(right), np.int64(ways[node, which, 2])))
                    ahead.append((np.int64(left), np.int64(ways[node, which, 1])))
            first[sentence * k + rank + 1] = len(steps) // 2
    return Best(found, first, np.array(steps).reshape(-1, 2))


@kernel
def _rank(first: Ints, edges: Ints, log_weights: Floats, scores: Floats, ways: _Ways) -> None:
    """Each node's best scores, falling; a way is an edge of the node and its children's ranks."""
    k = scores.shape[1]
    for node in range(len(first) - 1):
        for rank in range(k):
            scores[node, rank] = -np.inf
        scores[LEAF, 0] = 0.0
        for index in range(first[node], first[node + 1]):
            rule, left, right = unpack(edges[index])
            for one in range(k):
                other, partial = 0, log_weights[rule] + scores[left, one]
                while other < k and partial + scores[right, other] > scores[node, k - 1]:
                    place = _insert(scores, ways, node, partial + scores[right, other])
                    ways[node, place, 0] = index - first[node]
                    ways[node, place, 1], ways[node, place, 2] = one, other
                    other += 1
                if other == 0:
                    break


@inline
def _insert(scores: Floats, ways: _Ways, node: int, score: float) -> int:
    place = scores.shape[1] - 1
    while place and scores[node, place - 1] < score:
        scores[node, place] = scores[node, place - 1]
        for field in range(3):
            ways[node, place, field] = ways[node, place - 1, field]
        place -= 1
    scores[node, place] = score
    return int(place)
