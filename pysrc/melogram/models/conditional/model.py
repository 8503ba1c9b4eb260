"""A conditional grammar as a model, which learns from an analyst's trees or phrases."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from melogram import saving
from melogram.exceptions import MelogramError, unknown
from melogram.models.base import Model, Training
from melogram.models.conditional import fitted, segments, shipped
from melogram.models.conditional.fitted import TrainedGrammar
from melogram.models.conditional.options import START, Options
from melogram.models.conditional.scheme import Declarations
from melogram.models.conditional.training import Trainer
from melogram.models.encoding import Encoding
from melogram.models.family import Settings
from melogram.models.grammar import programs
from melogram.models.message import Message
from melogram.pdcg import sources
from melogram.pdcg.program import Program


@dataclass(frozen=True)
class ConditionalGrammar(Model):
    """A grammar with features, and the weights that its training starts from.

    `ready` has the weights that it uses if it is given no training, if it has any.
    """

    declarations: Declarations
    seed: int
    start: TrainedGrammar
    ready: TrainedGrammar | None
    encoding: Encoding

    @classmethod
    def of(
        cls, program: Program, settings: Settings, own: TrainedGrammar | None = None
    ) -> "ConditionalGrammar":
        """Check a grammar and its options. `own` has the weights that it comes with."""
        Options.of(program)
        declarations = (
            own.declarations
            if own and own.declarations.program is program
            else Declarations.of(program)
        )
        if not program.declared("viewpoint"):
            declarations.scheme(()).check()
        start, ready = TrainedGrammar(declarations), own
        if START in program.options:
            start = ready = _read(program.options[START], settings.trusted)
        ready = ready and replace(ready, declarations=declarations)
        return cls(declarations, settings.seed, start, ready, declarations.encoding)

    @classmethod
    def shipped(
        cls, name: str, options: Mapping[str, str], settings: Settings
    ) -> "ConditionalGrammar":
        """Take a grammar that comes trained. With no options, that needs no Prolog."""
        own = shipped.trained(name)
        program = own.declarations.program
        return cls.of(replace(program, options=options) if options else program, settings, own)

    @property
    def name(self) -> str:
        return self.declarations.program.origin

    @property
    def source(self) -> str:
        return self.declarations.program.source + self.start.weights.fine.values.tobytes().hex()

    @property
    def coded(self) -> str:
        raise fitted.no_bits(self.name)

    @property
    def is_conditional(self) -> bool:
        return True

    @property
    def finds_phrases(self) -> bool:
        return bool(self.declarations.phrase_symbol)

    def pretrained(self) -> TrainedGrammar | None:
        return self.ready

    def for_symbols(self) -> Model:
        if self.encoding.of_notes:
            raise MelogramError(
                f"{self.name} reads pitches, which chord symbols do not have: use jazz"
            )
        return self

    def fit(self, message: Message) -> TrainedGrammar:
        """Learn the weights under which the melodies' annotations are most probable."""
        declarations, options = self.declarations, Options.of(self.declarations.program)
        if not message.melodies:
            return replace(self.start, declarations=declarations)
        if declarations.phrase_symbol and message.unit == "phrase":
            raise MelogramError(f"{self.name} learns where phrases end, so its unit is the melody")
        melodies = fitted.prepared(declarations, message.melodies, segments.LONGEST_FREE)
        trainer = Trainer(
            declarations.scheme(melodies),
            options.schedule,
            options.beam,
            self.start.weights,
            self.seed,
        )
        weights, history, used = trainer.fit(melodies)
        training = Training(message.unit, sum(map(len, used)), tuple(history))
        seen = self.start.seen.union(map(fitted.fingerprint, message.melodies))
        return TrainedGrammar(declarations, weights, training, seen, self.start.credit)


def restored(stored: saving.Fields, trusted: bool) -> TrainedGrammar:
    """Rebuild a saved model. Prolog reads its grammar again, so that the text is what counts."""
    return fitted.restored(stored, programs.program_from(stored, trusted=trusted))


def _read(given: str, trusted: bool) -> TrainedGrammar:
    """Find the weights that the option `start` names."""
    if given.lower() in sources.trained():
        return shipped.trained(given.lower())
    if not given.lower().endswith(".json"):
        raise MelogramError(
            unknown("trained grammar", given, sources.trained()) + " (or give a .json file)"
        )
    return saving.restore(
        Path(given).expanduser(), {fitted.FORMAT: lambda it: restored(it, trusted)}
    )
