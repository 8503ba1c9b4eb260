"""Sequitur, the one-pass algorithm of Nevill-Manning and Witten (1997).

Letters are appended to the start rule one by one, and after each the grammar is mended so that
two invariants hold. Digram uniqueness: no pair of adjacent symbols occurs twice, unless the two
overlap. Rule utility: every rule is used at least twice.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from melogram import runtime
from melogram.arrays import joined, offsets
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.text import Text

_LETTERS_PER_CHECKPOINT = 10_000


class _Node:
    """One place in a rule's body, which is a ring of nodes. Its symbol is a letter or a rule."""

    __slots__ = ("after", "before", "symbol")

    def __init__(self, symbol: "int | _Rule | None") -> None:
        self.symbol = symbol
        self.before = self.after = self


class _Rule(_Node):
    """A rule is the node that closes the ring of its body, and it has no symbol."""

    __slots__ = ("uses",)

    def __init__(self) -> None:
        super().__init__(None)
        self.uses = 0

    def body(self) -> Iterator["int | _Rule"]:
        node = self.after
        while node.symbol is not None:
            yield node.symbol
            node = node.after


def _link(left: _Node, right: _Node) -> None:
    left.after, right.before = right, left


def _insert(left: _Node, symbol: "int | _Rule | None", right: _Node) -> None:
    """Put a new node in place of whatever lies between two others."""
    node = _Node(symbol)
    _link(left, node)
    _link(node, right)
    if isinstance(symbol, _Rule):
        symbol.uses += 1


def _digram(node: _Node) -> tuple[object, object]:
    return node.symbol, node.after.symbol


class _Builder:
    """The grammar so far. `index` gives the first node of each digram in it."""

    def __init__(self) -> None:
        self.start = _Rule()
        self.index: dict[tuple[object, object], _Node] = {}

    def append(self, letter: int) -> None:
        last = self.start.before
        _insert(last, letter, self.start)
        self._enforce_uniqueness(last)

    def _enforce_uniqueness(self, node: _Node) -> bool:
        """Index the new digram at a node, or make it a rule. Say whether it was already known."""
        if node.symbol is None or node.after.symbol is None:
            return False
        earlier = self.index.setdefault(_digram(node), node)
        if earlier is node:
            return False
        if earlier.after is node:
            return True
        rule = earlier.before
        if isinstance(rule, _Rule) and earlier.after.after is rule:
            self._replace(node, rule)
        else:
            rule = _Rule()
            _insert(rule, node.symbol, rule)
            _insert(rule.after, node.after.symbol, rule)
            self._replace(earlier, rule)
            self._replace(node, rule)
            self.index[_digram(rule.after)] = rule.after
        self._enforce_utility(rule.after)
        return True

    def _replace(self, first: _Node, rule: _Rule) -> None:
        """Put a use of a rule in place of the digram that begins at `first`."""
        left = first.before
        self._remove(first)
        self._remove(left.after)
        self._forget(left)
        self._keep_run(left.before, left.before)
        _insert(left, rule, left.after)
        if not self._enforce_uniqueness(left):
            self._enforce_uniqueness(left.after)

    def _remove(self, node: _Node) -> None:
        self._forget(node.before)
        self._keep_run(node.before.before, node.before.before)
        self._forget(node)
        self._keep_run(node, node.after)
        _link(node.before, node.after)
        if isinstance(node.symbol, _Rule):
            node.symbol.uses -= 1

    def _enforce_utility(self, node: _Node) -> None:
        """If a node is the only use of a rule, put that rule's body in its place."""
        rule = node.symbol
        if isinstance(rule, _Rule) and rule.uses == 1:
            self._forget(node)
            last = rule.before
            _link(node.before, rule.after)
            _link(last, node.after)
            self.index[_digram(last)] = last

    def _keep_run(self, first: _Node, staying: _Node) -> None:
        """Three equal symbols have one entry for two digrams. Give it to the one that stays."""
        symbol = first.symbol
        if symbol is not None and symbol == first.after.symbol == first.after.after.symbol:
            self.index[symbol, symbol] = staying

    def _forget(self, node: _Node) -> None:
        if self.index.get(_digram(node)) is node:
            del self.index[_digram(node)]


def sequitur(text: Text) -> StraightLineGrammar:
    """Return the Sequitur grammar of a text. Each separator occurs once, so no rule crosses one."""
    builder, terminals = _Builder(), len(text.alphabet)
    for place, letter in enumerate(text.letters.tolist()):
        if place % _LETTERS_PER_CHECKPOINT == 0:
            runtime.checkpoint()
        builder.append(letter)
    rules: list[_Rule] = []
    numbers: dict[_Rule, int] = {}

    def number(symbol: int | _Rule) -> int:
        if isinstance(symbol, int):
            return symbol
        if symbol not in numbers:
            numbers[symbol] = terminals + len(rules)
            rules.append(symbol)
        return numbers[symbol]

    def within_string(symbol: int | _Rule) -> bool:
        return isinstance(symbol, _Rule) or symbol < terminals

    symbols = builder.start.body()
    bodies = [
        [number(symbol) for symbol in itertools.takewhile(within_string, symbols)]
        for _ in range(text.strings)
    ]
    # The list of rules grows as their bodies are numbered.
    bodies += ([number(symbol) for symbol in rule.body()] for rule in rules)
    first = offsets([len(body) for body in bodies])
    laid_out = joined([np.array(body, np.int64) for body in bodies])
    return StraightLineGrammar(text.alphabet, text.strings, first, laid_out).renumbered()
