"""The codes that every model shares, each with its length and as a routine on a channel.

A `Channel` hides the direction. A routine passes it the value to send, or None to receive one, and
gets the value back either way. So one routine describes a format for both ends. The tests
put a range coder behind it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from melogram.arrays import Floats


class Channel(ABC):
    """One end of a range-coded stream."""

    @abstractmethod
    def choice(self, weights: Floats, value: int | None) -> int:
        """Send or receive an index into `weights`, with probability proportional to its weight."""

    def adaptive(self, weights: Floats, value: int | None) -> int:
        """Send or receive an index as `choice` does, and then add 1 to its weight, in place."""
        value = self.choice(weights, value)
        weights[value] += 1
        return value

    def low_bits(self, count: int, value: int | None) -> int:
        """Send or receive a number of `count + 1` binary digits, leaving out its leading 1."""
        number = 1
        for place in reversed(range(count)):
            digit = None if value is None else value >> place & 1
            number = 2 * number + self.choice(np.ones(2), digit)
        return number

    def gamma(self, value: int | None) -> int:
        """Send or receive a positive integer in the Elias gamma code."""
        count = 0
        while self.choice(np.ones(2), None if value is None else int(value >> count > 1)):
            count += 1
        return self.low_bits(count, value)


class Meter(Channel):
    """A sending end that writes nothing, and adds up the ideal code length in `bits`."""

    def __init__(self) -> None:
        self.bits = 0.0

    def choice(self, weights: Floats, value: int | None) -> int:
        assert value is not None
        self.bits += math.log2(weights.sum() / weights[value])
        return value


def gamma_bits(value: int) -> int:
    """Return the length in bits of the Elias gamma code of a positive integer."""
    return 2 * value.bit_length() - 1


def fold_sign(value: int) -> int:
    """Map the integers 0, -1, 1, -2, ... to the positive integers 1, 2, 3, 4, ..."""
    return 2 * abs(value) + (value >= 0)


def signed_gamma_bits(value: int) -> int:
    """Return the length in bits of the gamma code of any integer, after `fold_sign`."""
    return gamma_bits(fold_sign(value))


def rising_bits(start: float, counts: Iterable[int]) -> float:
    """Return the sum, over the counts n, of log2 of the rising factorial of `start`.

    The rising factorial is start * (start + 1) * ... * (start + n - 1).
    """
    return sum(math.lgamma(start + n) - math.lgamma(start) for n in counts) / math.log(2)


def adaptive_bits(counts: list[int], weight: float) -> float:
    """Return the length in bits of a sequence that is sent with `Channel.adaptive`.

    Symbol `k` occurs `counts[k]` times, and every symbol starts with the same `weight`. This is
    minus log2 of the sequence's probability under a symmetric Dirichlet-multinomial model, so the
    order of the symbols does not matter.
    """
    return rising_bits(weight * len(counts), [sum(counts)]) - rising_bits(weight, counts)
