"""A conditional grammar with its weights, as an implementation of the `Trained` interface."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from melogram import runtime
from melogram.arrays import Ints
from melogram.exceptions import GrammarError, MelogramError
from melogram.inference.constraints import Constraints
from melogram.models import storage
from melogram.models.annotations import constraints_of
from melogram.models.base import Profile, Stored, Trained, Training
from melogram.models.conditional import parsing, segments
from melogram.models.conditional.forests import Batch, Stages
from melogram.models.conditional.options import Options
from melogram.models.conditional.scheme import Declarations
from melogram.models.encoding import Encoding
from melogram.models.features.weights import Weights, table_of
from melogram.models.grammar import programs
from melogram.models.message import Message
from melogram.models.priors import Priors
from melogram.models.trees import Ranking
from melogram.pdcg.program import Program
from melogram.saving import Fields
from melogram.scores.piece import Piece, with_phrases

FORMAT = ("melogram conditional grammar", 1)


def no_bits(name: str) -> MelogramError:
    """Return the error for asking a conditional grammar to code or predict notes."""
    return MelogramError(
        f"{name} is given all the notes and weighs their trees, so it has no bits per note: "
        "score its trees with evaluate"
    )


def fingerprint(melody: Piece) -> int:
    """Hash a melody's rhythm and its intervals or symbols, to tell what a model learned from."""
    content = melody.symbols or np.diff(melody.pitches).tolist()
    rhythm = np.diff(melody.notes["onset"]).round(3).tolist()
    return zlib.crc32(repr((content, rhythm)).encode(errors="replace"))


def prepared(declarations: Declarations, melodies: Sequence[Piece], longest: int) -> list[Piece]:
    """Guess the unmarked phrases of the melodies that need them: all, if a feature reads them."""
    if declarations.phrase_symbol:
        return list(melodies)
    longest = 0 if declarations.reads_phrases else longest
    phrased = iter(with_phrases([it for it in melodies if len(it) > longest]))
    return [next(phrased) if len(it) > longest else it for it in melodies]


@dataclass(frozen=True, eq=False)
class TrainedGrammar(Trained):
    """A distribution over the trees of any melody.

    Attributes
    ----------
    seen
        The `fingerprint` of each melody that the weights have learned from.
    credit
        The credit and the licence of the data behind weights that come with melogram.
    """

    declarations: Declarations
    weights: Stages = field(default_factory=Stages)
    training: Training = field(default_factory=Training)
    seen: frozenset[int] = frozenset()
    credit: str = ""

    @property
    def name(self) -> str:
        return self.declarations.program.origin

    @property
    def encoding(self) -> Encoding:
        return self.declarations.encoding

    @property
    def method(self) -> str:
        return "conditional likelihood"

    @property
    def is_conditional(self) -> bool:
        return True

    @property
    def finds_phrases(self) -> bool:
        return bool(self.declarations.phrase_symbol)

    @property
    def priors(self) -> Priors:
        raise MelogramError(f"{self.name} has weights and no switches, so it has no priors")

    def has_seen(self, melody: Piece) -> bool:
        """Tell whether the weights have learned from a melody, whole or phrase by phrase."""
        return fingerprint(melody) in self.seen or (
            bool(self.seen) and self.seen.issuperset(map(fingerprint, melody.phrases))
        )

    def information(self, message: Message) -> list[Profile]:
        raise no_bits(self.name)

    def parse(self, message: Message, top: int) -> list[Ranking]:
        return self._rankings(message, top, [Constraints.none(len(it)) for it in message.melodies])

    def parse_within(self, message: Message, top: int) -> list[Ranking]:
        constraints = list(map(constraints_of, message.melodies))
        if any(it.are_on_heads for it in constraints) and not self.declarations.has_parents:
            raise GrammarError(f"{self.name} has no heads, so it can only keep notes together")
        return self._rankings(message, top, constraints)

    def _rankings(
        self, message: Message, top: int, constraints: list[Constraints]
    ) -> list[Ranking]:
        return self._each(message, constraints, lambda it: it.rankings(top))

    def phrases(self, message: Message) -> list[Ints]:
        if not self.finds_phrases:
            return super().phrases(message)
        constraints = [Constraints.none(len(it)) for it in message.melodies]
        return self._each(message, constraints, parsing.Scored.phrases)

    def _each(
        self, message: Message, constraints: list[Constraints], work: parsing.Work[parsing.Result]
    ) -> list[parsing.Result]:
        """Apply `work` to the scored forests of each batch, and list its results by melody."""
        options, declarations = Options.of(self.declarations.program), self.declarations
        parsing.check_lengths(scheme := declarations.scheme(message.melodies), message.melodies)
        melodies = prepared(declarations, message.melodies, segments.LONGEST_FREE)
        batches = parsing.batches(scheme, melodies, constraints, options.beam)

        def one(each: Callable[[], tuple[Batch, Constraints]]) -> list[parsing.Result]:
            results = list(
                work(parsing.Scored.of(*each(), self.weights, options.rank == "agreement"))
            )
            advance()
            return results

        with runtime.task(f"Parsing with {self.name}", len(batches)) as advance:
            return [it for results in runtime.parallel(one, batches) for it in results]

    def switch_rows(self) -> dict[str, Any]:
        return self.weight_rows()

    def weight_rows(self) -> dict[str, Any]:
        rows = self.weights.fine.rows()
        return table_of((name, row[:-1], row[-1]) for name, own in rows.items() for row in own)

    def stored(self) -> Stored:
        """Return the grammar's text, what Prolog made of it, and the weights by feature."""
        program = self.declarations.program
        self.declarations.scheme(())
        fields = programs.text_fields(program) | {
            "credit": self.credit,
            "training": asdict(self.training),
            "seen": sorted(self.seen),
            "weights": self.weights.fine.rows(),
            "coarse_weights": self.weights.coarse.rows(),
            "replies": {
                job: ["\t".join(it) for it in records] for job, records in program.replies.items()
            },
        }
        return Stored(*FORMAT, fields)


def restored(stored: Fields, program: Program) -> TrainedGrammar:
    """Rebuild a model from the fields of its file, and its grammar."""
    Options.of(program)
    return TrainedGrammar(
        Declarations.of(program),
        Stages(*(Weights.from_rows(stored[it]) for it in ("weights", "coarse_weights"))),
        storage.training_from(stored["training"]),
        frozenset(map(int, stored["seen"])),
        str(stored["credit"]),
    )
