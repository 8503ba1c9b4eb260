"""The probability of each next word, given the words before it.

A prefix's probability sums over all finite derivations that begin with it. Going down from the
start symbol to the next word, a derivation passes each node either as a left child, whose sibling
may become anything that ends, or as a right child, whose sibling covers a known span. `forward`
holds the weight of all such paths to each symbol at each position (Stolcke, 1995).
"""

import numpy as np
from scipy import sparse

from melogram.arrays import Floats, Ints, offsets
from melogram.compiled import kernel
from melogram.inference import chart, termination
from melogram.inference.grammar import NONE, Grammar
from melogram.inference.inside import inside, logarithm


class Predictor:
    """Next-word distributions under a grammar whose rule probabilities are `weights`.

    Probabilities are conditional on the derivation terminating, so they sum to 1 even if the
    grammar is improper.
    """

    def __init__(self, grammar: Grammar, weights: Floats) -> None:
        self._grammar, self._weights = grammar, weights
        self._tables = chart.tabulate(grammar, open_ended=True)
        ends = termination.termination_probability(grammar, weights)
        weights = weights * (ends[grammar.left] > 0)
        empty = termination.empty_probability(grammar, weights)
        self._total = float(ends[grammar.start])
        head, left, right = grammar.head, grammar.left, grammar.right
        steps = termination.matrix(grammar, head, left, weights * ends[right])
        steps += termination.matrix(grammar, head, right, weights * empty[left])
        self._corners = _closure(steps)
        pairs = np.flatnonzero(right != NONE)
        pairs = pairs[np.argsort(left[pairs], kind="stable")]
        by_left = offsets(np.bincount(left[pairs], minlength=grammar.symbols))
        self._pairs = (by_left, head[pairs], right[pairs], weights[pairs])

    def next_words(self, words: Ints) -> Floats:
        """Return the distribution of the next word after each prefix of `words`.

        The result has the shape (len(words) + 1, terminals + 1). Row `k` is conditional on the
        first `k` words, and the last column is the end of the sentence. The rows after a word of
        probability 0 are all 0.
        """
        grammar, corners = self._grammar, self._corners
        items, item_last, first, edges = chart.whole_chart(self._tables, words)
        probs = np.zeros((len(words) + 1, grammar.terminals + 1))
        forward = np.zeros((len(words) + 1, grammar.symbols))
        forward[0, grammar.start] = 1 / self._total
        corner_rows = (
            corners.indptr.astype(np.int64),
            corners.indices.astype(np.int64),
            corners.data,
        )
        logs = _log_insides(first, edges, self._weights)
        _sweep(words, items, item_last, logs, corner_rows, self._pairs, forward, probs)
        return probs


def _closure(steps: sparse.csr_array) -> sparse.csr_array:
    """Return the left-corner closure I + M + M^2 + ... of the matrix M of single steps.

    It is computed as the product of the factors I + M^(2^k). Unlike inverting I - M, that involves
    no subtraction, and so keeps small entries accurate.
    """
    total = sparse.eye_array(steps.shape[0], format="csr")
    for _ in range(64):
        steps.data[steps.data < 1e-200] = 0.0
        steps.eliminate_zeros()
        if not steps.nnz:
            break
        total, steps = total + total @ steps, steps @ steps
    return total


@kernel
def _log_insides(first: Ints, edges: Ints, weights: Floats) -> Floats:
    """Return the natural log of the inside value of every node of one sentence's chart."""
    nodes = len(first) - 1
    logs, mantissa, depth = np.empty(nodes), np.empty(nodes), np.empty(nodes, np.int64)
    inside(first, edges, weights, False, mantissa, depth)
    for node in range(nodes):
        logs[node] = logarithm(mantissa, depth, node)
    return logs


@kernel
def _sweep(
    words: Ints,
    items: Ints,
    item_last: Ints,
    logs: Floats,
    corners: tuple[Ints, Ints, Floats],
    pairs: tuple[Ints, Ints, Ints, Floats],
    forward: Floats,
    probs: Floats,
) -> None:
    """Fill in `forward` and the next-word probabilities `probs`, from left to right.

    `items` and `item_last` are those of a `chart.Chart`, and `logs` has its nodes' log inside
    values. `corners` is the left-corner closure in compressed sparse row form. `pairs` lists the
    binary rules, grouped by left child, as offsets, heads, right children and weights.

    `forward` has the shape (words + 1, symbols), and on entry holds only the start symbol's weight.
    To avoid underflow, row `k` is kept divided by the prefix probability of the first `k` words.
    Its entries for the terminals are therefore the conditional probabilities of the next word.
    """
    corner_first, corner, corner_weight = corners
    pair_first, pair_head, pair_right, pair_weight = pairs
    length, terminals = len(words), probs.shape[1] - 1
    log_prefix = np.zeros(length + 1)
    by_end = np.argsort(items[:, 1], kind="mergesort")
    begin_of = np.empty(len(items), np.int64)
    for begin in range(length):
        begin_of[item_last[begin + 1] : item_last[begin]] = begin
    taken = 0
    for position in range(length + 1):
        while taken < len(items) and items[by_end[taken], 1] == position:
            symbol, _, node = items[by_end[taken]]
            begin, taken = begin_of[by_end[taken]], taken + 1
            scaled = np.exp(min(logs[node] + log_prefix[begin] - log_prefix[position], 700.0))
            for pair in range(pair_first[symbol], pair_first[symbol + 1]):
                weight = forward[begin, pair_head[pair]] * pair_weight[pair]
                forward[position, pair_right[pair]] += weight * scaled
        seeds = forward[position].copy()
        forward[position] = 0.0
        for symbol in np.flatnonzero(seeds):
            for entry in range(corner_first[symbol], corner_first[symbol + 1]):
                forward[position, corner[entry]] += seeds[symbol] * corner_weight[entry]
        probs[position, :terminals] = forward[position, :terminals]
        probs[position, terminals] = max(1.0 - forward[position, :terminals].sum(), 0.0)
        if position == length or probs[position, words[position]] == 0.0:
            break
        log_prefix[position + 1] = log_prefix[position] + np.log(probs[position, words[position]])
