"""Compressors as models: `slg` and its baselines, on the intervals of all the melodies at once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from melogram import locations, runtime
from melogram.arrays import Floats, Ints, joined
from melogram.exceptions import LimitError, MelogramError
from melogram.models.base import CodeLength, Model, Training, topped_up
from melogram.models.encoding import Encoding, vocabulary_bits
from melogram.models.grammar.explained import Explainer
from melogram.models.grammar.fitted import Fitted
from melogram.models.grammar.posterior import Posterior
from melogram.models.message import Message
from melogram.models.priors import Priors
from melogram.pdcg import terms
from melogram.pdcg.ground import Switch
from melogram.pdcg.program import Program, Sentence
from melogram.scores.piece import Piece
from melogram.slg import code
from melogram.slg.methods import Found, Search
from melogram.slg.text import Text
from melogram.viewpoints import SYMBOLS


@dataclass(frozen=True)
class StraightLineModel(Model):
    """A compressor as a model: it codes the first pitches, then compresses the intervals.

    For sequences of symbols, it spells out the vocabulary and then compresses the symbols. If
    `vocabulary` is not empty, the receiver has that one already.
    """

    search: Search
    encoding: Encoding = field(default=Encoding.of("interval"))
    vocabulary: Sentence = ()

    @property
    def name(self) -> str:
        return "slg" if self.search.finds_rules else self.search.method

    def for_symbols(self) -> Model:
        return replace(self, encoding=Encoding.of(SYMBOLS))

    def _strings(self, melodies: Sequence[Piece]) -> tuple[list[Ints], Sentence]:
        """Return each melody as an array of integers, and the vocabulary that they index.

        For notes the integers are intervals, and the vocabulary is empty. With no melodies there is
        one empty string, because a `Text` needs at least one.
        """
        if self.encoding.of_notes:
            return [np.diff(melody.pitches) for melody in melodies] or [joined([])], ()
        sentences = [self.encoding.sentence(melody) for melody in melodies] or [()]
        vocabulary = self.vocabulary or self.encoding.data(sentences).symbols
        number = {symbol: at for at, symbol in enumerate(vocabulary)}
        return [np.array([*map(number.get, it)], np.int64) for it in sentences], vocabulary

    def compress(self, message: Message) -> tuple[Found, CodeLength, Sentence]:
        """Give what the search finds, the length of the whole code, and the vocabulary."""
        strings, vocabulary = self._strings(message.melodies)
        found, opening = self.search(Text.of(strings)), message.opening_bits
        side = vocabulary_bits(vocabulary) if vocabulary and not self.vocabulary else 0.0
        return found, CodeLength(opening + side + found.bits, opening, side), vocabulary

    def code_length(self, message: Message) -> CodeLength:
        return self.compress(message)[1]

    def held_out(self, train: Message, test: Message) -> tuple[CodeLength, Floats]:
        """Score each test melody alone, with the rules of the training melodies.

        A compressor with no rules scores what the melody adds to the compressed training set.
        """
        if self.search.finds_rules:
            return super().held_out(train, test)
        strings, _ = self._strings(train.melodies + test.melodies)
        known = strings[: len(train.melodies)]
        alone = self.search(Text.of(known)).bits

        def added(string: Ints) -> float:
            runtime.checkpoint()
            return self.search(Text.of([*known, string])).bits - alone

        opening = test.opening_information(train.opening_counts)
        bits = opening + runtime.parallel(added, strings[len(known) :])
        return CodeLength(float(bits.sum()), float(opening.sum())), bits

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        """Return the code length and each melody's part of it, which is NaN without rules."""
        found, length, _ = self.compress(message)
        if found.grammar is None:
            return length, np.full(len(message.melodies), np.nan)
        bits = code.bits_by_string(found.grammar) + message.opening_shares
        return length, topped_up(bits, length, message)

    def fit(self, message: Message) -> Fitted:
        """Compress the message, and turn the result into a probabilistic grammar.

        That grammar generates a melody as a sequence of symbols and motifs, with a motif for each
        rule. Their counts are the number of times that each occurs in the start rule.
        """
        found, length, vocabulary = self.compress(message)
        grammar, encoding = found.grammar, self.encoding
        if grammar is None:
            raise MelogramError(f"{self.name} has no rules: it serves in compare alone")
        alphabet = grammar.alphabet.tolist()
        plain = [vocabulary[it] for it in alphabet] if vocabulary else alphabet
        # A symbol may have any name, so a motif among symbols is a term that no symbol can be.
        motifs = [f"r({n})" if vocabulary else f"r{n}" for n in range(1, grammar.rules + 1)]
        words = [*map(terms.term, plain), *motifs]
        text = (locations.PROLOG / "motifs.pl").read_text("utf-8")
        text += f"motifs([{', '.join(motifs)}]).\n"
        for rule, name in enumerate(motifs):
            body = ", ".join(f"w({words[it]})" for it in grammar.body(grammar.strings + rule))
            text += f"w({name}) :: motif ==> {body}.\n"
        program = Program(text, "slg", {"viewpoint": encoding.link.name})
        data = encoding.data([vocabulary, *map(encoding.sentence, message.melodies)])
        if not (ground := program.ground(data)):
            raise LimitError(f"slg: {grammar.rules:,} rules are too many to predict or parse with")
        if vocabulary:
            values = next(it.values for it in ground.switches if it.name == "word")
            words = [*(values[it] for it in alphabet), *values[len(vocabulary) :]]
        used = Counter(words[it] for it in grammar.symbols[: grammar.first[grammar.strings]])
        posterior = Posterior(
            Explainer(program, encoding, data, ground),
            Priors(),
            "vb",
            message.opening_counts,
            ground.consulted,
            (Switch("rule", "s", ("last", "grow")), Switch("draw", "word", tuple(used))),
            np.array([len(message.melodies), used.total(), *used.values()], np.float64),
        )
        return Fitted(posterior, Training(message.unit, message.notes, length=length))
