"""Static analysis of a grammar: nullable and productive symbols, unit rules, and FOLLOW sets."""

import graphlib
from collections import defaultdict

import numpy as np

from melogram.arrays import Bools, Ints
from melogram.inference.grammar import NONE, Grammar


class CycleError(Exception):
    """The `symbols` derive each other in a cycle, so a span has infinitely many parses."""

    def __init__(self, symbols: list[int]) -> None:
        self.symbols = symbols


def _derivable_from(grammar: Grammar, known: Bools, usable: Bools | bool = True) -> Bools:
    """Mark the symbols that derive a string of `known` symbols by the `usable` rules.

    The result has the shape (symbols + 1,). Its last entry, which NONE indexes, is True.
    """
    derives = np.append(known, True)
    while True:
        ready = derives[grammar.left] & derives[grammar.right] & usable
        heads = grammar.head[ready & ~derives[grammar.head]]
        if not len(heads):
            return derives
        derives[heads] = True


def nullable(grammar: Grammar) -> Bools:
    """Mark the symbols that derive the empty string. Indexing the result with NONE gives True."""
    return _derivable_from(grammar, np.zeros(grammar.symbols, np.bool_))


def productive(grammar: Grammar, usable: Bools | bool = True) -> Bools:
    """Mark the symbols that derive some string of terminals by the `usable` rules.

    Indexing the result with NONE gives True.
    """
    return _derivable_from(grammar, np.arange(grammar.symbols) < grammar.terminals, usable)


def is_cubic(grammar: Grammar, limited: Bools | bool = False) -> bool:
    """Return whether parsing may take cubic time.

    That is so if some rule has two children that can each derive strings of unbounded length.
    `limited` marks the symbols whose length the parser bounds.
    """
    bounded = np.ones(grammar.symbols + 1, np.bool_)
    bounded[grammar.head] = False
    while not grammar.right_linear:
        grown = np.ones_like(bounded)
        grown[grammar.head[~(bounded[grammar.left] & bounded[grammar.right])]] = False
        grown[:-1] |= limited
        if np.array_equal(grown, bounded):
            return bool(np.any(~bounded[grammar.left] & ~bounded[grammar.right]))
        bounded = grown
    return False


def chains(grammar: Grammar) -> tuple[Ints, Ints]:
    """Return the rules that act as unit rules, because one child can span all that the head does.

    The first array lists the rules in which that is the left child, and the second those in which
    it is the right. In both, the other child is missing or nullable.
    """
    empty = nullable(grammar)
    by_left = (grammar.left != NONE) & empty[grammar.right]
    by_right = (grammar.right != NONE) & empty[grammar.left]
    return np.flatnonzero(by_left), np.flatnonzero(by_right)


def ranks(grammar: Grammar) -> Ints:
    """Return a new number for each symbol, in topological order of the unit rules.

    A child that can span all that its head does is numbered before that head. Terminals keep their
    numbers, and indexing the result with NONE gives NONE. Raises CycleError if there is no such
    order.
    """
    by_left, by_right = chains(grammar)
    children: dict[int, set[int]] = {
        symbol: set() for symbol in range(grammar.terminals, grammar.symbols)
    }
    for rules, child in ((by_left, grammar.left), (by_right, grammar.right)):
        inner = rules[child[rules] >= grammar.terminals]
        for head, below in zip(grammar.head[inner].tolist(), child[inner].tolist(), strict=True):
            children[head].add(below)
    try:
        order = list(graphlib.TopologicalSorter(children).static_order())
    except graphlib.CycleError as error:
        raise CycleError(error.args[1][::-1]) from None
    rank = np.append(np.arange(grammar.symbols), NONE)
    rank[order] = np.arange(grammar.terminals, grammar.symbols)
    return rank


def neighbours(grammar: Grammar) -> tuple[Bools, Bools]:
    """Return the PRECEDE and FOLLOW sets: the terminals that can stand before and after a symbol.

    Both are masks of shape (terminals + 1, symbols). The last row stands for the sentence boundary.
    """
    return (
        _next_terminals(grammar, near=grammar.right, far=grammar.left),
        _next_terminals(grammar, near=grammar.left, far=grammar.right),
    )


def _next_terminals(grammar: Grammar, near: Ints, far: Ints) -> Bools:
    """Compute the FOLLOW sets, reading each rule's `near` child before its `far` one.

    With the children exchanged, these are the PRECEDE sets. Sets are held as the bits of integers.
    """
    head, empty = grammar.head, nullable(grammar)
    first_sets = [
        1 << symbol if symbol < grammar.terminals else 0 for symbol in range(grammar.symbols)
    ]
    _propagate(first_sets, _arcs(near, head) | _arcs(far[empty[near]], head[empty[near]]))
    following = [0] * grammar.symbols
    following[grammar.start] = 1 << grammar.terminals
    for source, target in _arcs(far, near):
        following[target] |= first_sets[source]
    _propagate(following, _arcs(head, far) | _arcs(head[empty[far]], near[empty[far]]))
    width = grammar.terminals // 8 + 1
    packed = np.frombuffer(b"".join(bits.to_bytes(width, "little") for bits in following), np.uint8)
    table = np.unpackbits(packed.reshape(-1, width), 1, grammar.terminals + 1, "little")
    return np.ascontiguousarray(table.T, np.bool_)


def _arcs(sources: Ints, targets: Ints) -> set[tuple[int, int]]:
    """Return the distinct (source, target) pairs in which neither symbol is NONE."""
    real = (sources != NONE) & (targets != NONE)
    return set(zip(sources[real].tolist(), targets[real].tolist(), strict=True))


def _propagate(sets: list[int], links: set[tuple[int, int]]) -> None:
    """Grow the bit sets in place until each link's target set contains its source set."""
    targets = defaultdict(list)
    for source, target in links:
        targets[source].append(target)
    changed = {source for source in targets if sets[source]}
    while changed:
        source = changed.pop()
        for target in targets[source]:
            if sets[source] & ~sets[target]:
                sets[target] |= sets[source]
                changed.add(target)
