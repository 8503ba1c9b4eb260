"""`ppm`: variable-order Markov models of several viewpoints, with long- and short-term memory.

It is a one-pass code: each melody is sent with the counts and weights that the ones before it left.
"""

from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np

from melogram.arrays import Floats
from melogram.exceptions import MelogramError
from melogram.models.base import CodeLength, Model, Training, topped_up
from melogram.models.encoding import Encoding, vocabulary_bits
from melogram.models.message import Message
from melogram.models.onsets import spelling_bits
from melogram.models.ppm import options as declared
from melogram.models.ppm.access import Access
from melogram.models.ppm.fitted import FittedPpm
from melogram.models.ppm.options import DEFAULT, Options, System, links_of, system_of
from melogram.models.ppm.predictor import Predictor, Target
from melogram.models.ppm.selection import selected
from melogram.models.ppm.strings import OnsetStrings, PitchStrings, SymbolStrings
from melogram.scores.piece import Notes
from melogram.viewpoints import SYMBOLS, Link


class PpmModel(Model):
    """One expert for each viewpoint of the long-term memory, and each of the short-term one."""

    def __init__(self, options: Options, access: Access, *, of_symbols: bool = False) -> None:
        self.options, self.access = options, access
        named = links_of(options.long + options.short, "", access)
        of_symbols = of_symbols or any(SYMBOLS in link.needs for link in named)
        self.encoding = Encoding.of(SYMBOLS if of_symbols else "pitch")
        self.content = "symbol" if of_symbols else "pitch"
        usual = declared.SYMBOLS if of_symbols else declared.pitch_defaults(access)
        self.system = system_of(options.long, options.short, options.memory, usual, access)
        self.candidates = links_of(options.candidates, usual.candidates, access)
        self.onset_system = self._onset_system()
        self._check()

    def _onset_system(self) -> System | None:
        options = self.options
        long, short = options.onset_long, options.onset_short
        if not self.access.codes_onsets:
            if {*long, *short} - {DEFAULT}:
                raise MelogramError("onset_long and onset_short need --target pitch+onset")
            return None
        return system_of(long, short, options.memory, declared.ONSETS, self.access)

    def _check(self) -> None:
        for system, prefix in ((self.system, ""), (self.onset_system, "onset_")):
            if system is not None and not system.links:
                if (memory := self.options.memory) != "both":
                    raise MelogramError(f"with memory={memory}, {prefix}{memory} cannot be none")
                raise MelogramError(f"{prefix}long and {prefix}short cannot both be none")
        if self.options.candidates != (DEFAULT,) and not self.options.select:
            raise MelogramError("candidates needs select=true")
        links = self.system.links + self.candidates
        if self.content == "symbol":
            for name in (part.name for it in links for part in it.parts if "pitch" in part.needs):
                raise MelogramError(f"ppm: chord symbols do not have the viewpoint {name}")
            if self.access.codes_onsets:
                raise MelogramError("ppm codes the onsets of notes, and not those of chord symbols")
        # This refuses any link that says nothing about what is predicted.
        self._target(()).strings(links)

    @property
    def name(self) -> str:
        return "ppm"

    @property
    def given(self) -> frozenset[str]:
        return self.access.given

    @property
    def coded(self) -> str:
        coded = "onset and pitch" if self.access.codes_onsets else super().coded
        if "rhythm" in self.access.given:
            return coded + " given the phrases" * self.access.phrases
        return coded + ("" if self.options.ends else " with no ends")

    def for_symbols(self) -> Model:
        """A memory that has the default viewpoints then holds the symbols themselves."""
        return PpmModel(self.options, self.access, of_symbols=True)

    def _target(self, vocabulary: Sequence[Hashable]) -> Target:
        ends = self.options.ends and not self.access.has_onsets
        if self.content == "pitch":
            return Target(partial(PitchStrings, have_gaps=self.access.has_onsets), ends)
        return Target(partial(SymbolStrings, vocabulary=vocabulary), ends)

    def learned(
        self, melodies: Sequence[Notes], vocabulary: Sequence[Hashable]
    ) -> tuple[FittedPpm, float]:
        """Learn from the readable notes of some melodies. Also give the bits of any selection."""
        options, side = self.options, 0.0

        def predictor(target: Target, system: System, candidates: Sequence[Link]) -> Predictor:
            nonlocal side
            if options.select:
                system, bits = selected(target, system, candidates, options, melodies)
                side += bits
            return Predictor(target, system, options, melodies)

        main, onsets = predictor(self._target(vocabulary), self.system, self.candidates), None
        if self.onset_system is not None:
            candidates = links_of((DEFAULT,), declared.ONSETS.candidates, self.access)
            onsets = predictor(Target(OnsetStrings, options.ends), self.onset_system, candidates)
        fitted = FittedPpm(options, self.access, self.content, melodies, vocabulary, main, onsets)
        return fitted, side

    def fit(self, message: Message, vocabulary: Sequence[Hashable] = ()) -> FittedPpm:
        """Code some melodies in turn. Symbols are spelled out, unless a `vocabulary` is given."""
        spelling = 0
        if self.content == "symbol" and not vocabulary:
            vocabulary = self._vocabulary(message)
            spelling = vocabulary_bits(vocabulary)
        melodies = [self.access.notes_of(melody, self.content) for melody in message.melodies]
        fitted, side = self.learned(melodies, vocabulary)
        opening, sent = message.opening_bits, float(_sent(fitted, message).sum())
        length = CodeLength(opening + spelling + side + sent, opening, spelling + side)
        fitted.training = Training(message.unit, message.notes, length=length if melodies else None)
        return fitted

    def _vocabulary(self, message: Message) -> Sequence[Hashable]:
        melodies = message.melodies if self.content == "symbol" else ()
        return self.encoding.data(map(self.encoding.sentence, melodies)).symbols

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        fitted = self.fit(message)
        length = fitted.training.length or CodeLength(0.0)
        return length, topped_up(_sent(fitted, message) + message.opening_shares, length, message)

    def held_out(self, train: Message, test: Message) -> tuple[CodeLength, Floats]:
        """For sequences of symbols, the receiver is given the vocabulary of both."""
        vocabulary = self._vocabulary(Message(train.melodies + test.melodies))
        return self.fit(train, vocabulary).held_out(test)


def _sent(fitted: FittedPpm, message: Message) -> Floats:
    """Give the bits that each training melody took in the one pass, without its first pitch."""
    if fitted.onsets is None:
        return fitted.main.sent
    spelling = [spelling_bits(melody).sum() for melody in message.melodies]
    return np.asarray(fitted.main.sent + fitted.onsets.sent + spelling)
