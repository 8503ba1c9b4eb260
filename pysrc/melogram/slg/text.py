"""The strings to be compressed, laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from melogram.arrays import Ints, joined, offsets
from melogram.exceptions import LimitError

MAX_LENGTH = 2_000_000


@dataclass(frozen=True)
class Text:
    """Some strings over one alphabet, concatenated with unique separators.

    Attributes
    ----------
    alphabet
        The distinct values, in rising order.
    letters
        Each value's index in `alphabet`. String `s` is followed by the separator
        `len(alphabet) + s`, which occurs nowhere else, so that no repeat can cross it.
    first : (strings + 1,)
        The position in `letters` at which each string begins, and then the total length.
    """

    alphabet: Ints
    letters: Ints
    first: Ints

    @classmethod
    def of(cls, strings: Sequence[Ints]) -> "Text":
        sizes = np.array([len(string) for string in strings], np.int64)
        if sizes.sum() > MAX_LENGTH:
            raise LimitError(
                f"one grammar covers at most {MAX_LENGTH:,} symbols, and this input has "
                f"{sizes.sum():,}: split it"
            )
        alphabet, letters = np.unique(joined(strings), return_inverse=True)
        separators = len(alphabet) + np.arange(len(strings))
        return cls(alphabet, np.insert(letters, np.cumsum(sizes), separators), offsets(sizes + 1))

    @property
    def strings(self) -> int:
        return len(self.first) - 1
