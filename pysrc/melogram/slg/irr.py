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
    """Node `p` is the outermost one that begins at position `p`, and `below` the next one in.

    `end` is _NONE for a node that is gone. `last` marks the last node of a body. The rest is
    scratch, with a row of node, length in symbols, hash and position for each whole occurrence.
    """

    symbol: Ints
    end: Ints
    below: Ints
    last: Bools
    found: Ints


def irr(text: Text, repeats: Repeats, score: Score) -> StraightLineGrammar:
    """The grammar by maximal length, most frequent or most compressive."""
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
def _gather(nodes: _Nodes, repeats: Repeats, candidate: int) -> int:
    """List the candidate's occurrences that are two or more whole symbols of one body."""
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
            nodes.found[count, 0], nodes.found[count, 1] = first, length
            nodes.found[count, 2], nodes.found[count, 3] = key, start
            count, free = count + 1, stop * (stop - start > _LONG)
    return count


@kernel
def _replace_all(nodes: _Nodes, repeats: Repeats, score: int, terminals: int, size: int) -> int:
    """Return the number of rules. Rule `r`'s body begins at node `size + r`."""
    rules, taken = 0, np.empty((2, size), np.int64)
    heap = [(-(1 << 62), candidate) for candidate in range(len(repeats.length))]
    while heap:
        promised, candidate = heapq.heappop(heap)
        value, count = _best_spelling(nodes, repeats, candidate, score, taken)
        if count and value == -promised:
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
    """One text may be spelled in several ways. Give the best's score, and list its rows."""
    found, total = nodes.found, _gather(nodes, repeats, candidate)
    best = kept = 0
    for leader in range(total):
        length, key, count, free = found[leader, 1], found[leader, 2], 0, 0
        for row in range(leader, total if length else leader):
            if found[row, 2] == key and found[row, 1] == length:
                found[row, 1] = 0
                if found[row, 3] >= free:
                    free = found[row, 3] + repeats.length[candidate]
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
    """Replace some rows of `found`. The first occurrence becomes the rule's body."""
    for index, row in enumerate(taken):
        first, stop = nodes.found[row, 0], nodes.found[row, 3] + span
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
