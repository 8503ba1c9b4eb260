"""Compressors as models: `slg` and its baselines, on the intervals of all the melodies at once."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from melogram import locations
from melogram.arrays import Floats, Ints
from melogram.coding import Decoder, Encoder
from melogram.exceptions import MelogramError
from melogram.models.base import CodeLength, Model, Training, topped_up
from melogram.models.fitted import Fitted
from melogram.models.message import Message, code_openings
from melogram.models.sentences import Encoding
from melogram.pdcg.ground import Switch
from melogram.pdcg.program import Program
from melogram.slg import code
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.methods import Found, Search
from melogram.slg.text import MAX_LENGTH, Text


def _shares(found: Found, length: CodeLength, last: Message) -> Floats:
    """Those of the last melodies of the stream. With no grammar, they are NaN."""
    if found.grammar is None:
        return np.full(len(last.melodies), np.nan)
    shares = code.bits_by_string(found.grammar)[-len(last.melodies) :]
    return topped_up(shares + length.opening_bits / len(shares), length, last)


@dataclass(frozen=True)
class StraightLineModel(Model):
    """The first pitches, and then the intervals in the code of whatever `search` finds."""

    search: Search
    encoding = Encoding.of("interval")

    def _compress(self, message: Message) -> tuple[Found, CodeLength]:
        found = self.search(Text.of([np.diff(melody.pitches) for melody in message.pieces]))
        return found, CodeLength(message.opening_bits + found.bits, message.opening_bits)

    def _grammar(self, message: Message) -> tuple[StraightLineGrammar, CodeLength]:
        found, length = self._compress(message)
        if found.grammar is None:
            raise MelogramError(f"{self.search.method} has no rules: it serves in compare alone")
        return found.grammar, length

    def code_length(self, message: Message) -> CodeLength:
        return self._compress(message)[1]

    def held_out(self, train: Message, test: Message) -> tuple[CodeLength, Floats]:
        """L(train + test) - L(train).

        A melody's share is what it takes in the joint stream, where it comes after `train`. What
        that leaves over is spread evenly over the notes.
        """
        found, joint = self._compress(Message(train.melodies + test.melodies))
        alone = self.code_length(train)
        length = CodeLength(joint.bits - alone.bits, joint.opening_bits - alone.opening_bits)
        return length, _shares(found, length, test)

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        found, length = self._compress(message)
        return length, _shares(found, length, message)

    def fit(self, message: Message) -> Fitted:
        """The grammar's rules as motifs, drawn as often as the start rule uses them."""
        from melogram.models.probabilistic import ProbabilisticModel

        if not message.melodies:
            raise MelogramError("a compressor has no rules until it is trained")
        grammar, length = self._grammar(message)
        words = [*map(str, grammar.alphabet.tolist()), *(f"r{n + 1}" for n in range(grammar.rules))]
        text = (locations.PROLOG / "motifs.pl").read_text("utf-8")
        text += f"motifs([{', '.join(words[len(grammar.alphabet) :])}]).\n"
        for rule, name in enumerate(words[len(grammar.alphabet) :]):
            body = ", ".join(f"w({words[it]})" for it in grammar.body(grammar.strings + rule))
            text += f"w({name}) :: motif ==> {body}.\n"
        program, encoding = Program(text, "slg"), self.encoding
        blank = ProbabilisticModel(program, encoding).fit(Message(()))
        data = encoding.data(map(encoding.sentence, message.melodies))
        used = Counter(words[it] for it in grammar.symbols[: grammar.first[grammar.strings]])
        return replace(
            blank,
            explainer=replace(blank.explainer, data=data, ground=program.ground(data)),
            openings=message.opening_counts,
            switches=(Switch("rule", "s", ("last", "grow")), Switch("draw", "word", tuple(used))),
            counts=np.array([grammar.strings, used.total(), *used.values()], np.float64),
            training=Training(message.unit, message.notes, length=length),
        )

    def encode(self, message: Message) -> bytes:
        """The stream whose length `code_length` gives."""
        channel = Encoder()
        code_openings(channel, message.openings)
        code.send(channel, self._grammar(message)[0])
        return channel.finish()

    def decode(self, data: bytes, melodies: int, longest: int = MAX_LENGTH) -> list[Ints]:
        """The pitches of so many melodies, from a stream of at most `longest` symbols."""
        try:
            channel = Decoder(data)
            openings = code_openings(channel, [None] * melodies)
            strings = code.receive(channel, melodies, longest=longest).expand()
        # constriction asserts that its data could have been written.
        except (AssertionError, EOFError, LookupError, OverflowError, ValueError) as error:
            raise MelogramError(f"the stream is damaged: {error}") from None
        return [np.cumsum([first, *rest]) for first, rest in zip(openings, strings, strict=True)]
