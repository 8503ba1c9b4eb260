"""The `slg` model: one straight-line grammar for the intervals of all the melodies."""

import numpy as np

from melogram.arrays import Ints
from melogram.coding import Decoder, Encoder
from melogram.models.base import CodeLength, Model
from melogram.models.message import Message, code_openings
from melogram.slg import code
from melogram.slg.fewest_bits import fewest_bits
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.text import Text


class StraightLineModel(Model):
    """The first pitches, and then the grammar in its bit code."""

    def _grammar(self, message: Message) -> StraightLineGrammar:
        return fewest_bits(Text.of([np.diff(melody.pitches) for melody in message.melodies]))

    def code_length(self, message: Message) -> CodeLength:
        opening = message.opening_bits
        return CodeLength(opening + code.bits(self._grammar(message)), opening)

    def encode(self, message: Message) -> bytes:
        """The stream whose length `code_length` gives."""
        channel = Encoder()
        code_openings(channel, message.openings)
        code.send(channel, self._grammar(message))
        return channel.finish()

    def decode(self, data: bytes, melodies: int) -> list[Ints]:
        """The pitches of so many melodies, from their stream."""
        channel = Decoder(data)
        openings = code_openings(channel, [None] * melodies)
        strings = code.receive(channel, melodies).expand()
        return [np.cumsum([first, *rest]) for first, rest in zip(openings, strings, strict=True)]
