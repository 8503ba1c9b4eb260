"""The model's options, and its one-pass code: each sentence is sent, and only then learned from."""

from collections.abc import Mapping

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import MelogramError
from melogram.inference.estimates import Estimator
from melogram.models.base import CodeLength, Model, Training, topped_up
from melogram.models.family import Settings, read_options
from melogram.models.grammar.options import BY_SWITCH, named
from melogram.models.grammar.programs import encoding_of
from melogram.models.hybrid import features, lattice, library, moves
from melogram.models.hybrid.automaton import Automaton
from melogram.models.hybrid.fitted import FittedHybrid
from melogram.models.hybrid.parameters import Design, Options
from melogram.models.hybrid.voices import Voice, voices_of
from melogram.models.message import Message
from melogram.models.priors import Priors
from melogram.pdcg.program import Program

_FEATURE_RATE, _FACTOR_RATE = 0.1, 0.3


class HybridModel(Model):
    """A grammar of intervals with its priors, and the options of the motifs and features."""

    @classmethod
    def of(cls, texts: Mapping[str, str], settings: Settings) -> "HybridModel":
        """Read a user's options. Those for the priors of switches are passed on to the grammar."""
        priors = {key: it for key, it in texts.items() if key.partition(".")[0] in BY_SWITCH}
        own = {key: it for key, it in texts.items() if key not in (*priors, "grammar")}
        options = read_options(Options, own)
        grammar = named(texts.get("grammar", "gilbert2"), priors, settings)
        return cls(grammar.program, grammar.priors, options)

    def __init__(self, program: Program, priors: Priors, options: Options) -> None:
        if len(priors.grid()) > 1:
            raise MelogramError("it learns in one pass, so cannot choose from a grid of priors")
        if encoding_of(program).names != ("interval",) or not (ground := program.ground()):
            raise MelogramError(f"{program.origin} must be a finite grammar of intervals")
        elaborations = {label for label, *_ in program.declared("role")}
        automaton = Automaton.of(ground, elaborations, options.depth)
        estimator = Estimator(ground.grammar.switches, *priors.arrays(ground.switches))
        self.design = Design(options, program, priors, automaton, estimator)
        groups = {*options.leanings, ""}
        self._rates = _FEATURE_RATE * np.array([group in groups for group, _ in features.FEATURES])

    @property
    def name(self) -> str:
        return "hybrid"

    @property
    def source(self) -> str:
        return self.design.program.source

    def blank(self, voices: list[Voice]) -> FittedHybrid:
        """Make the untrained model, with a library that is large enough for some voices."""
        return FittedHybrid(
            self.design,
            counts=np.zeros(len(self.design.estimator.prior)),
            log_factors=moves.first_log_factors(),
            table=np.zeros((features.ROWS, features.WIDTH), np.float32),
            library=library.new_library(sum(len(voice.notes) for voice in voices)),
        )

    def fit(self, message: Message) -> FittedHybrid:
        return self._send(message)[0]

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        _, length, bits = self._send(message)
        return length, topped_up(bits + message.opening_shares, length, message)

    def _send(self, message: Message) -> tuple[FittedHybrid, CodeLength, Floats]:
        """Code each sentence and then learn from it.

        The results are the fitted model, the whole code length, and each sentence's bits without
        those of its first pitch.
        """
        voices, bits, room = voices_of(message), [], moves.new_moves()
        fitted = self.blank(voices)
        squares, sums = np.zeros((2, *fitted.table.shape), np.float32)
        factor_squares = np.zeros_like(fitted.log_factors)
        for voice in voices:
            sources = fitted.sources(voice)
            for low, high in voice.sentences:
                runtime.checkpoint()
                evaluation, derivations = fitted.read(sources, low, high, room)
                bits.append(voice.information(derivations, low).sum())
                factor_gradient, note_gradient, uses = lattice.gradient(
                    sources, low, evaluation.probabilities, room, derivations
                )
                features.learn(fitted.table, squares, sums, evaluation, note_gradient, self._rates)
                step = factor_gradient[:-1].reshape(fitted.log_factors.shape)
                factor_squares += step * step
                fitted.log_factors += _FACTOR_RATE * step / np.sqrt(1 + factor_squares)
                fitted.counts += self.design.automaton.counts(uses) * self.design.estimator.free
            fitted.remember(voice)
        opening, side = message.opening_bits, self.design.program.side_bits
        length = CodeLength(opening + side + float(np.sum(bits)), opening, side)
        fitted.training = Training(message.unit, message.notes, length=length if bits else None)
        return fitted, length, np.array(bits)
