"""Compressors as models: `slg` and its baselines, on the intervals of all the melodies at once."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from melogram import locations, runtime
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


def _strings(message: Message) -> list[Ints]:
    """The intervals of each melody. A text needs one string, even if that is empty."""
    return [np.diff(melody.pitches) for melody in message.pieces] or [np.zeros(0, np.int64)]


@dataclass(frozen=True)
class StraightLineModel(Model):
    """The first pitches, and then the intervals in the code of whatever `search` finds."""

    search: Search
    encoding = Encoding.of("interval")

    def _compress(self, message: Message) -> tuple[Found, CodeLength]:
        found = self.search(Text.of(_strings(message)))
        return found, CodeLength(message.opening_bits + found.bits, message.opening_bits)

    def _grammar(self, message: Message) -> tuple[StraightLineGrammar, CodeLength]:
        found, length = self._compress(message)
        if found.grammar is None:
            raise MelogramError(f"{self.search.method} has no rules: it serves in compare alone")
        return found.grammar, length

    def code_length(self, message: Message) -> CodeLength:
        return self._compress(message)[1]

    def held_out(self, train: Message, test: Message) -> tuple[CodeLength, Floats]:
        """Score each test melody alone, with the rules of the training melodies.

        A compressor with no rules scores what the melody adds to the compressed training set.
        """
        if self.search.finds_rules:
            return super().held_out(train, test)
        known = _strings(train)
        alone = self.search(Text.of(known)).bits

        def added(string: Ints) -> float:
            runtime.checkpoint()
            return self.search(Text.of([*known, string])).bits - alone

        opening = test.opening_information(train.opening_counts)
        bits = opening + runtime.parallel(added, _strings(test))
        return CodeLength(float(bits.sum()), float(opening.sum())), bits

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        """A melody's share is what it takes in the stream. With no rules, the shares are NaN."""
        found, length = self._compress(message)
        if found.grammar is None:
            return length, np.full(len(message.melodies), np.nan)
        shares = code.bits_by_string(found.grammar) + message.opening_shares
        return length, topped_up(shares, length, message)

    def fit(self, message: Message) -> Fitted:
        """The grammar's rules as motifs, drawn as often as the start rule uses them."""
        from melogram.models.probabilistic import ProbabilisticModel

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
            opening_counts=message.opening_counts,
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
