"""A straight-line grammar as a plain value."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np

from melogram.arrays import Ints, joined, offsets, ranges
from melogram.exceptions import LimitError
from melogram.slg.transforms import Transform

_MOST_WRITTEN = 50_000_000
Edits = Mapping[int, Callable[[list[int]], list[int]]]


@dataclass(frozen=True, eq=False)
class StraightLineGrammar:
    """A grammar with one rule for each nonterminal and no recursion, which derives some strings.

    Body `b` is `symbols[first[b]:first[b + 1]]`. The first `strings` bodies are the parts of the
    start rule, between its separators, and the rest are the other rules. A symbol `s` below
    `len(alphabet)` is the terminal `alphabet[s]`, and any other refers to rule `s - len(alphabet)`.
    `changes` has, for each entry of `symbols`, an index into `transforms` or -1; None means all -1.
    """

    alphabet: Ints
    strings: int
    first: Ints
    symbols: Ints
    transforms: tuple[Transform, ...] = ()
    changes: Ints | None = None

    @cached_property
    def applied(self) -> Ints:
        """For each entry of `symbols`, the index of the transform that is applied to it, or -1."""
        return np.full(len(self.symbols), -1) if self.changes is None else self.changes

    @property
    def rules(self) -> int:
        """The number of rules besides the start rule."""
        return len(self.first) - 1 - self.strings

    @property
    def size(self) -> int:
        """The grammar's size |G|: the sum over its rules of the body's length plus one.

        Each string counts as a rule. A transform adds the size of its definition, and 1 for each
        reference that it is applied to.
        """
        changed = int((self.applied >= 0).sum()) + sum(each.size for each in self.transforms)
        return len(self.symbols) + len(self.first) - 1 + changed

    @cached_property
    def uses(self) -> Ints:
        """How often each terminal, and then each rule, is written in the grammar."""
        return np.bincount(self.symbols, minlength=len(self.alphabet) + self.rules)

    def body(self, index: int) -> Ints:
        return self.symbols[self.first[index] : self.first[index + 1]]

    def upwards(self) -> list[int]:
        """Return the indices of the bodies in topological order, each after the rules it uses."""
        terminals, symbols = len(self.alphabet), self.symbols.tolist()
        below = {
            body: {sym - terminals + self.strings for sym in symbols[low:high] if sym >= terminals}
            for body, (low, high) in enumerate(pairwise(self.first.tolist()))
        }
        return list(TopologicalSorter(below).static_order())

    def words(self, edits: Edits | None = None) -> list[list[int]]:
        """Return the expansion of each body: first the strings, and then the rules.

        `edits` maps the index of a rule to a function that rewrites its expansion. The rewritten
        expansion is then used wherever that rule is referred to.
        """
        terminals, values = len(self.alphabet), self.alphabet.tolist()
        first, symbols, applied = self.first.tolist(), self.symbols.tolist(), self.applied.tolist()
        words: list[list[int]] = [[] for _ in first[1:]]
        written = 0
        for body in self.upwards():
            for place in range(first[body], first[body + 1]):
                symbol, change = symbols[place], applied[place]
                part = (
                    [values[symbol]]
                    if symbol < terminals
                    else words[symbol - terminals + self.strings]
                )
                words[body] += part if change < 0 else self.transforms[change](part)
                written += len(part)
                if written > _MOST_WRITTEN:
                    raise LimitError(f"the rules expand to over {_MOST_WRITTEN:,} symbols")
            if edits and body - self.strings in edits:
                words[body] = edits[body - self.strings](words[body])
        return words

    def expand(self) -> list[Ints]:
        """The strings that the grammar stands for."""
        return [np.array(word, np.int64) for word in self.words()[: self.strings]]

    def walk(self) -> Iterator[tuple[int, bool]]:
        """Traverse the grammar from left to right, descending into each rule at its first use.

        Yields each symbol's index in `symbols`, and whether it is a first use, in which case the
        rule's body comes next. The end of each string yields (-1, False).
        """
        terminals, entered = len(self.alphabet), set()
        first, symbols = self.first.tolist(), self.symbols.tolist()
        for string in range(self.strings):
            stack = list(reversed(range(first[string], first[string + 1])))
            while stack:
                place = stack.pop()
                new = symbols[place] >= terminals and symbols[place] not in entered
                if new:
                    entered.add(symbols[place])
                    body = symbols[place] - terminals + self.strings
                    stack += reversed(range(first[body], first[body + 1]))
                yield place, new
            yield -1, False

    def renumbered(self) -> "StraightLineGrammar":
        """Return the grammar with its rules in order of first use.

        Rules and transforms that are never used are dropped.
        """
        terminals = len(self.alphabet)
        used = self.symbols[np.array([place for place, new in self.walk() if new], np.int64)]
        number = np.arange(terminals + self.rules)
        number[used] = terminals + np.arange(len(used))
        bodies = joined([np.arange(self.strings), used - terminals + self.strings])
        sizes = np.diff(self.first)[bodies]
        places = ranges(self.first[bodies], sizes)
        kept, changes = np.unique(np.append(-1, self.applied[places]), return_inverse=True)
        return StraightLineGrammar(
            self.alphabet,
            self.strings,
            offsets(sizes),
            number[self.symbols[places]],
            tuple(self.transforms[index] for index in kept[1:]),
            changes[1:] - 1,
        )

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, StraightLineGrammar)
            and (self.strings, self.transforms) == (other.strings, other.transforms)
            and all(
                np.array_equal(getattr(self, name), getattr(other, name))
                for name in ("alphabet", "first", "symbols", "applied")
            )
        )
