"""Iterative repeat replacement: replace the best repeat everywhere, for as long as that gains.

The grammar is kept in place on the text. A node is a symbol in some body; a rule's body stays where
the rule was first used, below that reference. So a candidate's occurrences in the grammar are among
its occurrences in the text, and since its score can only fall, a lazy heap finds the best.
"""

import heapq
from typing import Literal, NamedTuple

import numpy as np

from melogram.arrays import Bools, Ints, offsets
from melogram.compiled import bare_kernel, kernel
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.repeats import Repeats
from melogram.slg.text import Text

Score = Literal["ml", "mf", "mc"]
_SCORES = ("ml", "mf", "mc")
_NONE = -1
# Occurrences this long are not looked at where they overlap, or a run would take quadratic time.
_LONG = 32


class _Nodes(NamedTuple):
    """The grammar, as linked nodes that lie over the text. Each node is one symbol of some body.

    Node `p`, for `p` below the text's length, is the outermost one that begins at position `p`.
    `below` links to the next node inwards that begins at the same position. `end` is the position
    just after a node's expansion, or _NONE if the node was deleted. `last` marks the last node of a
    body. `rows` is working space, with a row of (first node, length in symbols, hash of the
    symbols, position) for each occurrence of the current candidate.
    """

    symbol: Ints
    end: Ints
    below: Ints
    last: Bools
    rows: Ints


def irr(text: Text, repeats: Repeats, score: Score) -> StraightLineGrammar:
    """Return the IRR grammar for a score function.

    Each step replaces the repeat that is longest ('ml'), most frequent ('mf') or most compressive
    ('mc').
    """
    size = len(text.letters)
    nodes = _Nodes(
        np.resize(text.letters, 2 * size),
        np.resize(np.arange(1, size + 1), 2 * size),
        np.full(2 * size, _NONE),
        np.zeros(2 * size, np.bool_),
        np.empty((size, 4), np.int64),
    )
    rules = _replace_all(nodes, repeats, _SCORES.index(score), len(text.alphabet), size)
    heads = np.append(text.first[:-1], size + np.arange(rules))
    sizes = np.zeros(len(heads), np.int64)
    symbols = _read(nodes, heads, text.first[1:] - 1, sizes)
    grammar = StraightLineGrammar(text.alphabet, text.strings, offsets(sizes), symbols)
    return grammar.renumbered()


@bare_kernel
def _find_occurrences(nodes: _Nodes, repeats: Repeats, candidate: int) -> int:
    """Write a candidate's occurrences in the grammar to `nodes.rows`, and return their number.

    An occurrence counts only if it consists of two or more whole symbols of one body.
    """
    count = free = 0
    for start in repeats.places[repeats.low[candidate] : repeats.high[candidate]]:
        if start < free:
            continue
        stop, first = start + repeats.length[candidate], start
        while first != _NONE and nodes.end[first] >= stop:
            first = nodes.below[first]
        if first == _NONE or nodes.end[first] == _NONE:
            continue
        node, length, key = first, 1, nodes.symbol[first]
        while nodes.end[node] < stop and not nodes.last[node]:
            node, length = nodes.end[node], length + 1
            key = key * 1_000_003 + nodes.symbol[node]
        if nodes.end[node] == stop:
            nodes.rows[count, 0], nodes.rows[count, 1] = first, length
            nodes.rows[count, 2], nodes.rows[count, 3] = key, start
            count, free = count + 1, stop * (stop - start > _LONG)
    return count


@kernel
def _replace_all(nodes: _Nodes, repeats: Repeats, score: int, terminals: int, size: int) -> int:
    """Replace the best repeat until none gains, and return the number of rules that were made.

    The body of rule `r` begins at the node `size + r`. The heap holds upper bounds on the scores,
    and a candidate is replaced only if its score, once recomputed, still equals its bound.
    """
    rules, taken = 0, np.empty((2, size), np.int64)
    heap = [(-(1 << 62), candidate) for candidate in range(len(repeats.length))]
    while heap:
        negated, candidate = heapq.heappop(heap)
        value, count = _best_spelling(nodes, repeats, candidate, score, taken)
        if count and value == -negated:
            _replace(
                nodes, taken[0, :count], repeats.length[candidate], terminals + rules, size + rules
            )
            rules += 1
        if count:
            heapq.heappush(heap, (-value, candidate))
    return rules


@bare_kernel
def _best_spelling(
    nodes: _Nodes, repeats: Repeats, candidate: int, score: int, taken: Ints
) -> tuple[int, int]:
    """Return a candidate's best score, and the number of occurrences that give it.

    The same letters may be spelled by different sequences of symbols in different places, so each
    spelling is scored separately, by its non-overlapping occurrences. Those of the best are listed
    in `taken[0]`, as indices into `nodes.rows`. The count is 0 if no spelling shrinks the grammar.
    """
    rows, total = nodes.rows, _find_occurrences(nodes, repeats, candidate)
    best = kept = 0
    for leader in range(total):
        length, key, count, free = rows[leader, 1], rows[leader, 2], 0, 0
        for row in range(leader, total if length else leader):
            if rows[row, 2] == key and rows[row, 1] == length:
                rows[row, 1] = 0
                if rows[row, 3] >= free:
                    free = rows[row, 3] + repeats.length[candidate]
                    taken[1, count], count = row, count + 1
        gain = (count - 1) * (length - 1) - 2
        value = (length, count, gain)[score]
        if length and gain > 0 and value > best:
            best, kept = value, count
            for index in range(count):
                taken[0, index] = taken[1, index]
    return best, kept


@bare_kernel
def _replace(nodes: _Nodes, taken: Ints, span: int, rule: int, head: int) -> None:
    """Replace the occurrences `taken`, each of `span` letters, by the symbol `rule`.

    The first occurrence becomes the rule's body, which begins at the new node `head`.
    """
    for index, row in enumerate(taken):
        first, stop = nodes.rows[row, 0], nodes.rows[row, 3] + span
        node, end = first, nodes.end[first]
        if index == 0:
            nodes.symbol[head], nodes.end[head] = nodes.symbol[first], end
            nodes.below[head], nodes.below[first] = nodes.below[first], head
        while end < stop:
            node, end = end, nodes.end[end]
            if index:
                nodes.end[node] = _NONE
        nodes.symbol[first], nodes.end[first], nodes.last[first] = rule, stop, nodes.last[node]
        nodes.last[node] = True


@kernel
def _read(nodes: _Nodes, heads: Ints, separators: Ints, sizes: Ints) -> Ints:
    """Return the symbols of the bodies that begin at `heads`, and put their lengths in `sizes`."""
    symbols = [0][:0]
    for body, head in enumerate(heads):
        node = head
        while body >= len(separators) or node < separators[body]:
            symbols.append(nodes.symbol[node])
            sizes[body] += 1
            if nodes.last[node]:
                break
            node = nodes.end[node]
    return np.array(symbols)
