"""What can be known about a grammar before it meets a sentence."""

import graphlib
from collections import defaultdict

import numpy as np

from melogram.arrays import Bools, Ints
from melogram.inference.grammar import NONE, Grammar


class CycleError(Exception):
    """Some symbols derive each other and nothing else, so a span has endless parses."""

    def __init__(self, symbols: list[int]) -> None:
        self.symbols = symbols


def _derivable_from(grammar: Grammar, known: Bools, usable: Bools | bool = True) -> Bools:
    """The symbols that derive a string of known ones. The last entry stands for NONE."""
    found = np.append(known, True)
    while True:
        ready = found[grammar.left] & found[grammar.right] & usable
        heads = grammar.head[ready & ~found[grammar.head]]
        if not len(heads):
            return found
        found[heads] = True


def nullable(grammar: Grammar) -> Bools:
    """Which symbols derive the empty string. Indexing with NONE gives True."""
    return _derivable_from(grammar, np.zeros(grammar.symbols, np.bool_))


def productive(grammar: Grammar, usable: Bools | bool = True) -> Bools:
    """Which symbols derive some string by the usable rules. Indexing with NONE gives True."""
    return _derivable_from(grammar, np.arange(grammar.symbols) < grammar.terminals, usable)


def is_cubic(grammar: Grammar) -> bool:
    """Whether some rule joins two stretches of any length, so that parsing takes cubic time."""
    bounded = np.ones(grammar.symbols + 1, np.bool_)
    bounded[grammar.head] = False
    while not grammar.right_linear:
        grown = np.ones_like(bounded)
        grown[grammar.head[~(bounded[grammar.left] & bounded[grammar.right])]] = False
        if np.array_equal(grown, bounded):
            return bool(np.any(~bounded[grammar.left] & ~bounded[grammar.right]))
        bounded = grown
    return False


def chains(grammar: Grammar) -> tuple[Ints, Ints]:
    """The rules whose left child can cover the head's whole span, and those whose right can."""
    empty = nullable(grammar)
    by_left = (grammar.left != NONE) & empty[grammar.right]
    by_right = (grammar.right != NONE) & empty[grammar.left]
    return np.flatnonzero(by_left), np.flatnonzero(by_right)


def ranks(grammar: Grammar) -> Ints:
    """Renumber the symbols so that, within one span, a child comes before its head.

    Terminals keep their numbers. Indexing with NONE gives NONE.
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
    """Which terminals can stand just before each symbol, and which just after.

    Both are (terminals + 1, symbols). The last row is the edge of the sentence.
    """
    return (
        _next_terminals(grammar, near=grammar.right, far=grammar.left),
        _next_terminals(grammar, near=grammar.left, far=grammar.right),
    )


def _next_terminals(grammar: Grammar, near: Ints, far: Ints) -> Bools:
    """The FOLLOW sets, for a reader who meets each rule's `near` child before its `far` one."""
    head, empty = grammar.head, nullable(grammar)
    opening = [
        1 << symbol if symbol < grammar.terminals else 0 for symbol in range(grammar.symbols)
    ]
    _spread(opening, _links(near, head) | _links(far[empty[near]], head[empty[near]]))
    following = [0] * grammar.symbols
    following[grammar.start] = 1 << grammar.terminals
    for source, target in _links(far, near):
        following[target] |= opening[source]
    _spread(following, _links(head, far) | _links(head[empty[far]], near[empty[far]]))
    width = grammar.terminals // 8 + 1
    packed = np.frombuffer(b"".join(bits.to_bytes(width, "little") for bits in following), np.uint8)
    table = np.unpackbits(packed.reshape(-1, width), 1, grammar.terminals + 1, "little")
    return np.ascontiguousarray(table.T, np.bool_)


def _links(sources: Ints, targets: Ints) -> set[tuple[int, int]]:
    real = (sources != NONE) & (targets != NONE)
    return set(zip(sources[real].tolist(), targets[real].tolist(), strict=True))


def _spread(sets: list[int], links: set[tuple[int, int]]) -> None:
    """Grow the bit sets until each link's target holds all that its source does."""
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
