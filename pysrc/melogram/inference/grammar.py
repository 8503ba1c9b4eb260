"""A finite grammar as arrays, and the switches that weight its rules."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints

NONE = -1


@dataclass(frozen=True)
class Switches:
    """The parameters of each switch, and the parameters that weight each rule.

    A switch is a categorical distribution, and a parameter is the probability of one of its
    outcomes.

    Attributes
    ----------
    first : (switches + 1,)
        Switch `s` has the parameters `first[s]:first[s + 1]`.
    label, draw : (rules,)
        The parameter for choosing the rule, and the one for the value that its body draws. The
        rule's weight is their product. Either may be NONE, which counts as 1.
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
        """Sum an array of shape (parameters,) within each switch, giving the shape (switches,)."""
        return np.add.reduceat(values, self.first[:-1]) if len(values) else values

    def normalised(self, values: Floats) -> Floats:
        """Scale an array of shape (parameters,) so that each switch sums to 1."""
        return values / self.totals(values)[self.owner]

    def rule_weights(self, weights: Floats) -> Floats:
        """Return the weight of each rule, given the weight of each parameter."""
        padded = np.append(weights, 1.0)
        return np.asarray(padded[self.label] * padded[self.draw])

    def parameter_counts(self, counts: Floats) -> Floats:
        """Return how often each parameter is used, given how often each rule is."""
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
    """The termination equations of the explored part of a grammar that may be infinite.

    `head`, `left`, `right` and `weights` have the shape (rules,), and give each rule's symbols and
    probability. Terminals always terminate, and so are left out. The explored symbols are numbered
    first, and each has a rule; the rest are the frontier. `shapes`, of shape (symbols,), holds a
    hash that is equal for symbols that differ only in their arguments.
    """

    head: Ints
    left: Ints
    right: Ints
    weights: Floats
    shapes: Ints
