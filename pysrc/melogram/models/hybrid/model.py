"""The model's options, and its one-pass code: each sentence is sent, and only then learned from."""

import re
from collections.abc import Mapping

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import MelogramError, unknown
from melogram.inference.estimates import Estimator
from melogram.models.base import CodeLength, Model, Training, topped_up
from melogram.models.catalogue import encoding_of
from melogram.models.hybrid import lattice, leanings, library, moves
from melogram.models.hybrid.automaton import Automaton
from melogram.models.hybrid.fitted import FittedHybrid, Settings
from melogram.models.hybrid.voices import Voice, voices_of
from melogram.models.message import Message
from melogram.models.priors import Priors
from melogram.models.sentences import Encoding
from melogram.pdcg.program import Program

OPTIONS = {
    "grammar": "gilbert2",
    "depth": "2",
    "motifs": "+".join(moves.KINDS),
    "varied": "true",
    "leanings": "+".join(leanings.GROUPS),
}
_LEANING_RATE, _FACTOR_RATE = 0.1, 0.3


class HybridModel(Model):
    """`options` are all but the grammar, as a user writes them. docs/hybrid.md describes them."""

    encoding = Encoding.of("pitch")

    def __init__(self, program: Program, priors: Priors, options: Mapping[str, str]) -> None:
        chosen = {key: it.lower() for key, it in options.items()}
        kinds, groups = (set(chosen[it].split("+")) - {"none"} for it in ("motifs", "leanings"))
        for what, given, known in (
            ("kind of motif", kinds, moves.KINDS),
            ("leaning", groups, leanings.GROUPS),
            ("value for varied", {chosen["varied"]}, ("true", "false")),
        ):
            for value in sorted(given - set(known)):
                raise MelogramError(unknown(what, value, known))
        if not re.fullmatch("[0-9]", chosen["depth"]):
            raise MelogramError(f"depth must be from 0 to 9, not {chosen['depth']!r}")
        if len(priors.grid()) > 1:
            raise MelogramError("it learns in one pass, so cannot choose from a grid of priors")
        if encoding_of(program).names != ("interval",) or not (ground := program.ground()):
            raise MelogramError(f"{program.origin} must be a finite grammar of intervals")
        elaborations = {label for label, *_ in program.declared("role")}
        own, transposed, borrowed = (kind in kinds for kind in moves.KINDS)
        self.settings = Settings(
            options=chosen,
            program=program,
            priors=priors,
            automaton=Automaton.of(ground, elaborations, int(chosen["depth"])),
            estimator=Estimator(ground.grammar.switches, *priors.arrays(ground.switches)),
            allowed=(own, transposed, borrowed),
            varied=chosen["varied"] == "true",
        )
        self._rates = _LEANING_RATE * np.array([it in {*groups, ""} for it, _ in leanings.FEATURES])

    @property
    def source(self) -> str:
        return self.settings.program.source

    def blank(self, voices: list[Voice]) -> FittedHybrid:
        """The model before it has learned anything, with room for some voices."""
        return FittedHybrid(
            self.settings,
            counts=np.zeros(len(self.settings.estimator.prior)),
            log_factors=moves.first_log_factors(),
            table=np.zeros((leanings.ROWS, leanings.WIDTH), np.float32),
            library=library.new_library(sum(len(voice.notes) for voice in voices)),
        )

    def fit(self, message: Message) -> FittedHybrid:
        return self._send(message)[0]

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        _, length, bits = self._send(message)
        return length, topped_up(bits + message.opening_shares, length, message)

    def _send(self, message: Message) -> tuple[FittedHybrid, CodeLength, Floats]:
        """Also gives each melody's bits, without its first pitch."""
        voices, bits, room = voices_of(message), [], moves.new_moves()
        fitted = self.blank(voices)
        squares, sums = np.zeros((2, *fitted.table.shape), np.float32)
        factor_squares = np.zeros_like(fitted.log_factors)
        for voice in voices:
            given = fitted.sources(voice)
            for low, high in voice.sentences:
                runtime.checkpoint()
                leaned, found = fitted.read(given, low, high, room)
                bits.append(voice.information(found, low).sum())
                by_factor, pulls, uses = lattice.gradient(given, low, leaned.chances, room, found)
                leanings.learn(fitted.table, squares, sums, leaned, pulls, self._rates)
                step = by_factor[:-1].reshape(fitted.log_factors.shape)
                factor_squares += step * step
                fitted.log_factors += _FACTOR_RATE * step / np.sqrt(1 + factor_squares)
                fitted.counts += self.settings.automaton.counts(uses) * self.settings.estimator.free
            fitted.remember(voice)
        opening, side = message.opening_bits, self.settings.program.side_bits
        length = CodeLength(opening + side + float(np.sum(bits)), opening, side)
        fitted.training = Training(message.unit, message.notes, length=length if bits else None)
        return fitted, length, np.array(bits)
