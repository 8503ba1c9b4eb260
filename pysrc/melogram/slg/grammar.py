"""A straight-line grammar as a plain value."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from melogram.arrays import Ints, joined, offsets, ranges


@dataclass(frozen=True, eq=False)
class StraightLineGrammar:
    """Rules that expand to some given strings, and to nothing else.

    Body `b` is `symbols[first[b]:first[b + 1]]`. The first `strings` bodies are the parts of the
    start rule, between its separators, and the rest are the other rules. A symbol below
    `len(alphabet)` is that terminal; the ones above refer to the rules, in order.
    """

    alphabet: Ints
    strings: int
    first: Ints
    symbols: Ints

    @property
    def rules(self) -> int:
        """The number of rules besides the start rule."""
        return len(self.first) - 1 - self.strings

    @property
    def size(self) -> int:
        """|G|: every rule's length plus one, with the start rule's separators."""
        return len(self.symbols) + len(self.first) - 1

    @cached_property
    def uses(self) -> Ints:
        """How often each terminal, and then each rule, is written in the grammar."""
        return np.bincount(self.symbols, minlength=len(self.alphabet) + self.rules)

    def body(self, index: int) -> Ints:
        return self.symbols[self.first[index] : self.first[index + 1]]

    def expand(self) -> list[Ints]:
        """The strings that the grammar stands for."""
        symbols, cuts = self.symbols[: self.first[self.strings]], self.first[1 : self.strings]
        while (is_rule := symbols >= len(self.alphabet)).any():
            body = np.where(is_rule, symbols - len(self.alphabet) + self.strings, 0)
            sizes = np.where(is_rule, np.diff(self.first)[body], 1)
            inner = self.symbols[ranges(self.first[body] * is_rule, sizes)]
            symbols = np.where(np.repeat(is_rule, sizes), inner, np.repeat(symbols, sizes))
            cuts = offsets(sizes)[cuts]
        return np.split(self.alphabet[symbols], cuts)

    def walk(self) -> Iterator[tuple[int, bool]]:
        """Read the grammar from left to right, going into each rule where it is first used.

        Yields each symbol, and whether its body comes next. A string ends with the symbol -1.
        """
        terminals, entered = len(self.alphabet), set()
        for string in range(self.strings):
            ahead = self.body(string).tolist()[::-1]
            while ahead:
                symbol = ahead.pop()
                new = symbol >= terminals and symbol not in entered
                if new:
                    entered.add(symbol)
                    ahead += self.body(symbol - terminals + self.strings).tolist()[::-1]
                yield symbol, new
            yield -1, False

    def renumbered(self) -> "StraightLineGrammar":
        """The same grammar with its rules in order of first use, and no unused rule."""
        terminals = len(self.alphabet)
        used = np.array([symbol for symbol, new in self.walk() if new], np.int64)
        number = np.arange(terminals + self.rules)
        number[used] = terminals + np.arange(len(used))
        bodies = joined([np.arange(self.strings), used - terminals + self.strings])
        sizes = np.diff(self.first)[bodies]
        symbols = number[self.symbols[ranges(self.first[bodies], sizes)]]
        return StraightLineGrammar(self.alphabet, self.strings, offsets(sizes), symbols)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StraightLineGrammar) and all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in ("alphabet", "strings", "first", "symbols")
        )
