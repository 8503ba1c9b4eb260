"""A finite grammar as arrays, and the switches that weight its rules."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints

NONE = -1


@dataclass(frozen=True)
class Switches:
    """Which parameters make up each switch, and which ones weight each rule.

    Attributes
    ----------
    first : (switches + 1,)
        Switch `s` owns the parameters `first[s]:first[s + 1]`.
    label, draw : (rules,)
        A rule's weight is the product of these two parameters. Either may be NONE.
    """

    first: Ints
    label: Ints
    draw: Ints

    @property
    def parameters(self) -> int:
        return int(self.first[-1])

    @cached_property
    def owner(self) -> Ints:
        """The switch of each parameter."""
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))

    def totals(self, values: Floats) -> Floats:
        """Sum a value per parameter within each switch."""
        return np.add.reduceat(values, self.first[:-1]) if len(values) else values

    def normalised(self, values: Floats) -> Floats:
        """Scale a value per parameter so that each switch sums to 1."""
        return values / self.totals(values)[self.owner]

    def rule_weights(self, weights: Floats) -> Floats:
        """From a weight per parameter to a weight per rule."""
        padded = np.append(weights, 1.0)
        return np.asarray(padded[self.label] * padded[self.draw])

    def parameter_counts(self, counts: Floats) -> Floats:
        """From a count per rule to a count per parameter."""
        size = self.parameters + 1
        by_label = np.bincount(self.label + 1, counts, size)
        return np.add(by_label, np.bincount(self.draw + 1, counts, size), dtype=np.float64)[1:]


@dataclass(frozen=True)
class Grammar:
    """Rules of the forms `head -> left right`, `head -> left` and `head -> (nothing)`.

    Symbols below `terminals` are terminals. A missing child is NONE, and a rule with no left
    child has no right one. Two rules may have the same head and children.
    """

    terminals: int
    symbols: int
    start: int
    head: Ints
    left: Ints
    right: Ints
    switches: Switches

    @property
    def rules(self) -> int:
        return len(self.head)

    @cached_property
    def right_linear(self) -> bool:
        """Whether every rule with two children has a terminal and then a nonterminal."""
        pairs = self.right != NONE
        return bool(
            np.all((self.left[pairs] < self.terminals) & (self.right[pairs] >= self.terminals))
        )


class Equations(NamedTuple):
    """The explored part of a grammar that may be infinite, with its terminals left out.

    Rule `r` has the probability `weights[r]`. The symbols that were explored come first, and each
    has a rule; the rest are the frontier. `shapes` has an entry for every symbol, which is the same
    for symbols that differ only in their arguments.
    """

    head: Ints
    left: Ints
    right: Ints
    weights: Floats
    shapes: Ints
