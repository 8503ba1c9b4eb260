"""A real range coder, and the receiving end of the bit code, to show that its lengths are true."""

import math
from collections.abc import Sequence

import constriction
import numpy as np

from melogram.arrays import Floats, offsets
from melogram.coding import Channel
from melogram.slg import code
from melogram.slg.code import _END, _NEW, _TERMINALS, _Urn
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.text import MAX_LENGTH, Text
from melogram.slg.transforms import ARGUMENTS, Transform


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
        """Return all that has been sent, as little-endian 32-bit words."""
        return bytes(self._stream.get_compressed().astype("<u4").tobytes())


class Decoder(Channel):
    """The receiving end. It raises EOFError if it is asked for more than the data can hold."""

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


def _unfold_sign(number: int) -> int:
    """Invert `fold_sign`."""
    return number // 2 if number % 2 else -(number // 2)


def _receive_transform(channel: Channel, custom: Sequence[Transform]) -> Transform:
    modulus, parts = channel.gamma(None) - 1, []
    for _ in range(channel.gamma(None)):
        kind = list(ARGUMENTS)[channel.gamma(None) - 1]
        parts.append((kind, *(_unfold_sign(channel.gamma(None)) for _ in range(ARGUMENTS[kind]))))
    return next((t for t in custom if t.parts == tuple(parts)), Transform(tuple(parts), modulus))


def receive(
    channel: Channel, strings: int, custom: Sequence[Transform] = (), longest: int = MAX_LENGTH
) -> StraightLineGrammar:
    """Read a grammar of `strings` strings from a channel.

    `custom` supplies the user's transforms, whose functions are not in the code. Raises ValueError
    if the grammar has more than `longest` symbols.
    """
    steps = [channel.gamma(None) for _ in range(channel.gamma(None) - 1)]
    alphabet = np.cumsum([*map(_unfold_sign, steps[:1]), *steps[1:]], dtype=np.int64)
    transforms = tuple(_receive_transform(channel, custom) for _ in range(channel.gamma(None) - 1))
    urn = _Urn(channel, len(alphabet), len(transforms))
    bodies: list[list[tuple[int, int]]] = [[] for _ in range(strings)]
    for string in range(strings):
        unfinished = [(bodies[string], math.inf)]
        while (token := urn.draw(None)) != _END:
            if (longest := longest - 1) < 0:
                raise ValueError("it has too many symbols")
            body = unfinished[-1][0]
            symbol = len(alphabet) + len(bodies) - strings if token == _NEW else token - _TERMINALS
            body.append((symbol, urn.change(None) if symbol >= len(alphabet) else -1))
            if len(body) == unfinished[-1][1]:
                unfinished.pop()
            if token == _NEW:
                bodies.append([])
                unfinished.append((bodies[-1], urn.rule_length(None)))
    symbols, changes = np.array([row for body in bodies for row in body], np.int64).reshape(-1, 2).T
    first = offsets([len(body) for body in bodies])
    return StraightLineGrammar(alphabet, strings, first, symbols, transforms, changes)


def code_openings(channel, openings):
    """Send or receive the first pitches, with the Dirichlet weight 1/2 on each of 128."""
    weights = np.full(128, 0.5)
    return [channel.adaptive(weights, pitch) for pitch in openings]


def encode(search, melodies):
    """The stream of `slg`: the first pitches, and then a grammar of the intervals."""
    channel = Encoder()
    code_openings(channel, [pitches[0] for pitches in melodies])
    code.send(channel, search(Text.of([np.diff(pitches) for pitches in melodies])).grammar)
    return channel.finish()


def decode(stream, count):
    channel = Decoder(stream)
    openings = code_openings(channel, [None] * count)
    strings = receive(channel, count).expand()
    return [np.cumsum([first, *rest]) for first, rest in zip(openings, strings, strict=True)]
