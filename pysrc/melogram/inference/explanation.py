"""The interface between parsing and learning: the E step over all derivations of a corpus."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.inference import inside
from melogram.inference.block import Block


class Explanation(ABC):
    """All derivations of some distinct sentences, in parts that can be processed in parallel.

    The name is PRISM's, where the derivations of an observation are called its explanations.

    Attributes
    ----------
    parts
        The indices of the sentences in each part.
    copies : (sentences,)
        How often each sentence occurs in the data.
    """

    parts: Sequence[Ints]
    copies: Floats

    @abstractmethod
    def expect_part(self, part: int, weights: Floats) -> tuple[Floats, Floats]:
        """Return the same two arrays as `expect`, for the sentences of one part only."""

    @property
    @abstractmethod
    def forests(self) -> "Forests":
        """The same derivations as packed forests, which is what reading off parses needs."""

    def expect(self, weights: Floats) -> tuple[Floats, Floats]:
        """Sum over all derivations, given a weight of at most 1 for each rule.

        Returns
        -------
        log_inside : (sentences,)
            The log of each sentence's total weight: minus infinity if it has no derivation.
        counts : (rules,)
            How often each rule is expected to be used, over all copies.
        """
        log_inside, counts = np.empty(len(self.copies)), np.zeros(len(weights))
        results = runtime.parallel(
            lambda part: self.expect_part(part, weights), range(len(self.parts))
        )
        for members, (logs, part_counts) in zip(self.parts, results, strict=True):
            log_inside[members] = logs
            counts += part_counts
        return log_inside, counts


class Forests(Explanation):
    """Derivations that are held as blocks of packed forests, one block to a part."""

    @abstractmethod
    def block(self, part: int) -> Block:
        """The forests of the sentences in one part."""

    @property
    def forests(self) -> "Forests":
        return self

    def expect_part(self, part: int, weights: Floats) -> tuple[Floats, Floats]:
        return inside.expect(self.block(part), weights, False, self.copies[self.parts[part]])


def partition(order: Ints, work: Ints, size: int) -> list[Ints]:
    """Split the sentence indices in `order` into consecutive parts of about `size` work each.

    `work[s]` is the estimated cost of sentence `s`.
    """
    before = np.cumsum(work[order]) - work[order]
    return np.split(order, np.flatnonzero(np.diff(before // size)) + 1)
