"""A hybrid grammar's one-pass code: each sentence is sent, and only then learned from."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import partial

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import MelogramError, unknown
from melogram.inference.estimates import Estimator
from melogram.models import onsets
from melogram.models.base import CodeLength, Model, Training, topped_up
from melogram.models.family import Settings
from melogram.models.grammar.options import BY_SWITCH, of_program, path_of
from melogram.models.grammar.programs import encoding_of
from melogram.models.hybrid import lattice, library, moves
from melogram.models.hybrid.automaton import Automaton
from melogram.models.hybrid.declarations import Declarations, Options
from melogram.models.hybrid.expectation import Expectation
from melogram.models.hybrid.fitted import FittedHybrid
from melogram.models.hybrid.moves import Moves
from melogram.models.hybrid.parameters import Design, Heard, in_batches, information
from melogram.models.hybrid.softmax import OUTCOMES, STOP
from melogram.models.hybrid.voices import Voice, voices_of
from melogram.models.message import Message
from melogram.models.priors import Priors
from melogram.pdcg.program import Program

_PITCH_RATE, _ONSET_RATE = 0.1, 0.2
_FACTOR_RATE = 0.3
_OPTIONS = [it.name for it in fields(Options)]


class HybridModel(Model):
    """A grammar of intervals that declares features of the next note, or the reuse of motifs."""

    @classmethod
    def named(cls, name: str, program: Program, settings: Settings) -> "HybridModel":
        """Read a user's options. `grammar` replaces the rules under the features."""
        texts = dict(program.options)
        if (other := texts.pop("grammar", None)) is not None:
            # The rules lie under the first feature, whose file may itself be used by another.
            line = next((int(it[1]) for it in program.declared("feature")), 0)
            if (use := program.first_use_beside(line)) is None:
                raise MelogramError("it uses no other grammar, so grammar= has none to replace")
            program = Program.read(
                path_of(name), name, texts, program.trusted, {use: (path_of(other), other)}
            )
        known = [*_OPTIONS, "grammar", *BY_SWITCH, *(it[0] for it in program.declared("option"))]
        for option in texts:
            if option not in known and option.partition(".")[0] not in BY_SWITCH:
                raise MelogramError(unknown("option", option, known))
        own = {key: it for key, it in texts.items() if key in _OPTIONS}
        priors = of_program(program, replace(settings, method=None)).priors
        return cls(program, priors, own, settings.given, "onset" in settings.target)

    def __init__(
        self,
        program: Program,
        priors: Priors,
        texts: Mapping[str, str],
        given: frozenset[str],
        codes_onsets: bool,
    ) -> None:
        declarations = Declarations.of(program, texts, given, codes_onsets)
        if len(priors.grid()) > 1:
            raise MelogramError("it learns in one pass, so cannot choose from a grid of priors")
        if encoding_of(program).names != ("interval",) or not (ground := program.ground()):
            raise MelogramError("features and motifs need a finite grammar of intervals")
        if declarations.options.motifs and not declarations.reused:
            raise MelogramError("it has no reuse/2 to say where motifs may be")
        elaborations = {label for label, *_ in program.declared("role")}
        automaton = Automaton.of(
            ground, elaborations, declarations.options.depth, declarations.reused
        )
        estimator = Estimator(ground.grammar.switches, *priors.arrays(ground.switches))
        self.design = Design(declarations, program, priors, automaton, estimator)

    @property
    def name(self) -> str:
        return self.design.program.origin

    @property
    def source(self) -> str:
        return self.design.program.source

    @property
    def coded(self) -> str:
        return "onset and pitch" if self.design.declarations.onset else "pitch"

    @property
    def given(self) -> frozenset[str]:
        return self.design.declarations.given

    def blank(self, voices: list[Voice]) -> FittedHybrid:
        """Make the untrained model, with a library that is large enough for some voices."""
        design, onset = self.design, self.design.declarations.onset
        return FittedHybrid(
            design,
            counts=np.zeros(len(design.estimator.prior)),
            log_factors=moves.first_log_factors(),
            pitch=Expectation(
                design.declarations.pitch, np.arange(STOP, dtype=np.float64), _PITCH_RATE
            ),
            onset=onset and Expectation(onset, np.append(onsets.INTERVALS, np.nan), _ONSET_RATE),
            library=library.new_library(sum(len(it.notes) for it in voices), design.marks_shape),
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
        fitted = self.blank(voices := voices_of(message))
        bits: list[float] = []
        room, factor_squares = fitted.new_moves(), np.zeros_like(fitted.log_factors)

        def send(heard: list[Heard]) -> list[Heard]:
            for each in heard:
                own = np.array(_send_pitches(fitted, each, room, factor_squares))
                bits.extend(own + _send_onsets(fitted.onset, each) if fitted.onset else own)
                fitted.remember(each.voice, each.marks)
            return heard

        # Features do not depend on weights, so the next batch is heard while this one is sent.
        heard: list[Heard] = []
        for batch in in_batches(voices):
            jobs = [partial(send, heard), partial(fitted.heard, batch, learning=True)]
            _, heard = runtime.parallel(lambda job: job(), jobs)
            for expectation in filter(None, (fitted.pitch, fitted.onset)):
                expectation.make_room()
        send(heard)
        opening, side = message.opening_bits, self.design.program.side_bits
        length = CodeLength(opening + side + float(np.sum(bits)), opening, side)
        fitted.training = Training(message.unit, message.notes, length=length if bits else None)
        return fitted, length, np.array(bits)


def _send_pitches(
    fitted: FittedHybrid, heard: Heard, room: Moves, factor_squares: Floats
) -> list[float]:
    """Give the bits of each sentence's pitches after its first, and learn from each in turn."""
    design, voice, bits = fitted.design, heard.voice, []
    sources = fitted.sources(voice, heard.marks)
    for (low, high), picks in zip(voice.sentences, heard.pitches, strict=True):
        log_linear, derivations = fitted.read(sources, picks, low, room)
        bits.append(
            information(fitted.predictions(derivations), voice.notes[low + 1 : high + 1]).sum()
        )
        factor_gradient, note_gradient, uses = lattice.gradient(
            sources, low, log_linear, room, derivations
        )
        if design.declarations.knows_the_end:
            note_gradient[-1] = note_gradient[:, STOP] = 0.0
        fitted.pitch.learn(picks, log_linear, note_gradient)
        step = factor_gradient[:-1].reshape(fitted.log_factors.shape)
        factor_squares += step * step
        fitted.log_factors += _FACTOR_RATE * step / np.sqrt(1 + factor_squares)
        fitted.counts += design.automaton.counts(uses) * design.estimator.free
    return bits


def _send_onsets(expectation: Expectation, heard: Heard) -> list[float]:
    """Give the bits of each sentence's onsets and of its end, and learn from each in turn."""
    bits = []
    for melody, picks in zip(heard.voice.melodies, heard.onsets, strict=True):
        probabilities, outcomes = expectation.probabilities(picks), onsets.outcomes_of(melody)
        bits.append((information(probabilities, outcomes) + onsets.spelling_bits(melody)).sum())
        expectation.learn(picks, probabilities, 1.0 * (np.arange(OUTCOMES) == outcomes[:, None]))
    return bits
