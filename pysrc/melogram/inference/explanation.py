"""What the learner needs from some sentences, however they were parsed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.inference import inside
from melogram.inference.block import Block


class Explanation(ABC):
    """Every derivation of some distinct sentences, cut into parts that cores can take singly.

    Attributes
    ----------
    parts
        The numbers of the sentences in each part.
    copies : (sentences,)
        How often each sentence stands in the data.
    """

    parts: Sequence[Ints]
    copies: Floats

    @abstractmethod
    def expect_part(self, part: int, weights: Floats) -> tuple[Floats, Floats]:
        """What `expect` gives, for the sentences of one part."""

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
        return inside.expect(self.block(part), weights, self.copies[self.parts[part]])


def partition(order: Ints, work: Ints, size: int) -> list[Ints]:
    """Cut sentences, taken in `order`, into runs that each hold about `size` of work."""
    before = np.cumsum(work[order]) - work[order]
    return np.split(order, np.flatnonzero(np.diff(before // size)) + 1)
