"""Constraints on trees, as conditions that each edge of a forest meets or fails on its own.

A derivation says which child of each node holds its head word, so it is also a dependency tree. It
keeps to some constraints exactly if all its edges do. Giving the other edges a weight of 0
therefore restricts inside, outside and the k best to the trees that are wanted.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Ints, offsets, range_maxima
from melogram.inference.layout import Layout

UNLIMITED = 1 << 40
# In place of a parent.
ROOT, UNKNOWN = -1, -2
Span = tuple[int, int]


class Units(NamedTuple):
    """Stretches of words that no constituent may cross, in a form that is checked in two steps.

    Attributes
    ----------
    ahead, behind : (words + 1,)
        The most words that a constituent may have if it begins at each boundary between words, and
        if it ends there.
    """

    ahead: Ints
    behind: Ints

    @classmethod
    def of(cls, words: int, spans: Iterable[Span] = ()) -> "Units":
        """Index some spans, each a pair `begin, end`, of so many words."""
        ahead, behind = np.full(words + 1, UNLIMITED), np.full(words + 1, UNLIMITED)
        for begin, end in spans:
            within, inner = np.arange(1, end - begin), slice(begin + 1, end)
            np.minimum(ahead[inner], within[::-1], out=ahead[inner])
            np.minimum(behind[inner], within, out=behind[inner])
        return cls(ahead, behind)

    def allow(self, begin: Ints, end: Ints) -> Bools:
        """Mark the spans that cross no unit."""
        return np.asarray(end - begin <= np.minimum(self.ahead[begin], self.behind[end]))


class Constraints(NamedTuple):
    """What is known of the trees of some words.

    Attributes
    ----------
    parents : (words,)
        The word on which each word depends, or ROOT, or UNKNOWN.
    structural : (words,)
        Marks words that may depend on none but each other.
    units
        Spans that no constituent may cross.
    """

    parents: Ints
    structural: Bools
    units: list[Span]

    @classmethod
    def none(cls, words: int) -> "Constraints":
        """Give the constraints that every tree of so many words meets."""
        return cls(np.full(words, UNKNOWN), np.zeros(words, np.bool_), [])

    @classmethod
    def joined(cls, each: list["Constraints"]) -> "Constraints":
        """Lay the constraints of several sentences end to end."""
        starts = offsets([len(it.parents) for it in each])[:-1].tolist()
        pairs = list(zip(each, starts, strict=True))
        return cls(
            np.concatenate([it.parents + start * (it.parents >= 0) for it, start in pairs]),
            np.concatenate([it.structural for it in each]),
            [(start + begin, start + end) for it, start in pairs for begin, end in it.units],
        )

    @property
    def are_on_heads(self) -> bool:
        """Whether they say more than which words belong together."""
        return bool(self.structural.any() or (self.parents != UNKNOWN).any())

    def __bool__(self) -> bool:
        return self.are_on_heads or bool(self.units)

    def allow(self, layout: Layout, head_child: Ints, attaches: Bools | None = None) -> Bools:
        """Mark the edges that keep to the constraints.

        An edge closes off the child that does not hold its head. So no word there may have a
        dependant outside that child, or a parent outside the edge.

        Parameters
        ----------
        head_child : (rules,)
            1 for a rule whose head is in its second child, and otherwise 0.
        attaches : (rules,)
            If this is given, only the rules that it marks make one child depend on the other. The
            rest leave both with no parent, and a structural word is one that has none.
        """
        allowed = Units.of(len(self.parents), self.units).allow(layout.begin, layout.end)
        if not self.are_on_heads:
            return allowed
        has_two = (layout.begin < layout.split) & (layout.split < layout.end)
        edges = np.flatnonzero(allowed & has_two)
        rule, begin, split, end = (it[edges] for it in layout[1:5])
        second, words = head_child[rule] == 1, np.arange(len(self.parents))
        low, high = np.where(second, begin, split), np.where(second, split, end)

        def lie_within(least: Ints, greatest: Ints, start: Ints, stop: Ints) -> Bools:
            least, greatest = (range_maxima(it[None], 0, low, high) for it in (-least, greatest))
            return (start <= -least) & (greatest < stop)

        # A word with no known dependant or parent stands for it itself.
        earliest, latest, known = words.copy(), words.copy(), self.parents >= 0
        np.minimum.at(earliest, self.parents[known], words[known])
        np.maximum.at(latest, self.parents[known], words[known])
        parents, before = np.where(known, self.parents, words), offsets(self.structural)
        in_child, in_edge = before[high] - before[low], before[end] - before[begin]
        roots = offsets(self.parents == ROOT)
        joins = lie_within(parents, parents, begin, end) & (roots[high] == roots[low])
        if attaches is None:
            joins &= (in_child == 0) | (in_child < in_edge)
        else:
            apart = lie_within(parents, parents, low, high)
            joins = np.where(attaches[rule], joins & (in_child == 0), apart)
        allowed[edges] = joins & lie_within(earliest, latest, low, high)
        return allowed
