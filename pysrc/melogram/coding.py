"""The codes that every model shares, each with its length and with a real encoder and decoder.

A `Channel` hides the direction. A routine passes it the value to send, or None to receive one, and
gets the value back either way. So one routine describes a format for both ends.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable

import constriction
import numpy as np

from melogram.arrays import Floats


class Channel(ABC):
    """One end of a range-coded stream."""

    @abstractmethod
    def choice(self, weights: Floats, value: int | None) -> int:
        """One of `len(weights)` things, in proportion to their weights."""

    def adaptive(self, weights: Floats, value: int | None) -> int:
        """A choice that then adds 1 to its own weight."""
        value = self.choice(weights, value)
        weights[value] += 1
        return value

    def low_bits(self, count: int, value: int | None) -> int:
        """A number of `count + 1` binary digits. The leading 1 is not sent."""
        number = 1
        for place in reversed(range(count)):
            digit = None if value is None else value >> place & 1
            number = 2 * number + self.choice(np.ones(2), digit)
        return number

    def gamma(self, value: int | None) -> int:
        """A number from 1 up, in Elias's gamma code."""
        count = 0
        while self.choice(np.ones(2), None if value is None else int(value >> count > 1)):
            count += 1
        return self.low_bits(count, value)


def _model(weights: Floats) -> object:
    return constriction.stream.model.Categorical(weights, lazy=True, perfect=False)


class Encoder(Channel):
    """The sending end."""

    def __init__(self) -> None:
        self._stream = constriction.stream.queue.RangeEncoder()

    def choice(self, weights: Floats, value: int | None) -> int:
        assert value is not None
        self._stream.encode(value, _model(weights))
        return value

    def finish(self) -> bytes:
        return bytes(self._stream.get_compressed().astype("<u4").tobytes())


class Decoder(Channel):
    """The receiving end."""

    def __init__(self, data: bytes) -> None:
        words = np.frombuffer(data, "<u4").astype(np.uint32)
        self._stream = constriction.stream.queue.RangeDecoder(words)
        # A range decoder would go on past the end for ever.
        self._bits_left = 8.1 * len(data) + 64

    def choice(self, weights: Floats, value: int | None) -> int:
        value = int(self._stream.decode(_model(weights)))
        self._bits_left -= math.log2(weights.sum() / weights[value])
        if self._bits_left < 0:
            raise EOFError("it ends too soon")
        return value


class Meter(Channel):
    """An end that sends nothing, and adds up what sending would cost."""

    def __init__(self) -> None:
        self.bits = 0.0

    def choice(self, weights: Floats, value: int | None) -> int:
        assert value is not None
        self.bits += math.log2(weights.sum() / weights[value])
        return value


def gamma_bits(value: int) -> int:
    """The length of `Channel.gamma`."""
    return 2 * value.bit_length() - 1


def signed_gamma_bits(value: int) -> int:
    """The same for any whole number: 0, -1, 1, -2 and so on are sent as 1, 2, 3, 4."""
    return gamma_bits(2 * abs(value) + (value >= 0))


def rising_bits(start: float, counts: Iterable[int]) -> float:
    """The sum, over the counts n, of log2 of start * (start + 1) * ... * (start + n - 1)."""
    return sum(math.lgamma(start + n) - math.lgamma(start) for n in counts) / math.log(2)


def adaptive_bits(counts: list[int], weight: float) -> float:
    """The length of `Channel.adaptive` for things seen so often, all starting at one weight."""
    return rising_bits(weight * len(counts), [sum(counts)]) - rising_bits(weight, counts)
