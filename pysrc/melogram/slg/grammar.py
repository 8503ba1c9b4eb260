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
    """Rules that expand to some given strings, and to nothing else.

    Body `b` is `symbols[first[b]:first[b + 1]]`. The first `strings` bodies are the parts of the
    start rule, between its separators, and the rest are the other rules. A symbol below
    `len(alphabet)` is that terminal; the ones above refer to the rules, in order. `changes`, if
    there are `transforms`, is the array that `applied` gives.
    """

    alphabet: Ints
    strings: int
    first: Ints
    symbols: Ints
    transforms: tuple[Transform, ...] = ()
    changes: Ints | None = None

    @cached_property
    def applied(self) -> Ints:
        """For each symbol, the number of the transform that changes it, or -1."""
        return np.full(len(self.symbols), -1) if self.changes is None else self.changes

    @property
    def rules(self) -> int:
        """The number of rules besides the start rule."""
        return len(self.first) - 1 - self.strings

    @property
    def size(self) -> int:
        """|G|: every rule's length plus one, with the start rule's separators.

        A transform adds its own length plus one, and 1 for each reference that it changes.
        """
        changed = int((self.applied >= 0).sum()) + sum(it.size for it in self.transforms)
        return len(self.symbols) + len(self.first) - 1 + changed

    @cached_property
    def uses(self) -> Ints:
        """How often each terminal, and then each rule, is written in the grammar."""
        return np.bincount(self.symbols, minlength=len(self.alphabet) + self.rules)

    def body(self, index: int) -> Ints:
        return self.symbols[self.first[index] : self.first[index + 1]]

    def upwards(self) -> list[int]:
        """The bodies, each after those of the rules that it uses."""
        terminals, symbols = len(self.alphabet), self.symbols.tolist()
        below = {
            body: {it - terminals + self.strings for it in symbols[low:high] if it >= terminals}
            for body, (low, high) in enumerate(pairwise(self.first.tolist()))
        }
        return list(TopologicalSorter(below).static_order())

    def words(self, edits: Edits | None = None) -> list[list[int]]:
        """What each body expands to: the strings, and then the rules, some perhaps edited."""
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
        """Read the grammar from left to right, going into each rule where it is first used.

        Yields each symbol's place, and whether its body comes next. A string ends with -1.
        """
        terminals, entered = len(self.alphabet), set()
        first, symbols = self.first.tolist(), self.symbols.tolist()
        for string in range(self.strings):
            ahead = list(reversed(range(first[string], first[string + 1])))
            while ahead:
                place = ahead.pop()
                new = symbols[place] >= terminals and symbols[place] not in entered
                if new:
                    entered.add(symbols[place])
                    body = symbols[place] - terminals + self.strings
                    ahead += reversed(range(first[body], first[body + 1]))
                yield place, new
            yield -1, False

    def renumbered(self) -> "StraightLineGrammar":
        """The same grammar with its rules in order of first use, and nothing that is unused."""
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
            tuple(self.transforms[it] for it in kept[1:]),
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
