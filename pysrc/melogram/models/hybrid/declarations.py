"""What a grammar file says about predicting notes: its features, and its reuse of motifs."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from melogram.exceptions import GrammarError, MelogramError, unknown
from melogram.models.family import flag, number, read_options, several
from melogram.models.features import causality, declared
from melogram.models.features.causality import Need
from melogram.models.features.declared import Declared, names_in
from melogram.models.features.expressions import CANDIDATE, Checker, Expression
from melogram.models.features.operations import Kind
from melogram.models.hybrid import moves
from melogram.pdcg.program import Program

PITCH, ONSET = "next(pitch)", "next(onset)"
_EVERYTHING = frozenset(it for part in ("pitch", "rhythm", "key") for it in declared.NEEDS[part])
_LAST: Mapping[str, Kind] = {"last": "place"}


@dataclass(frozen=True)
class Options:
    """The options besides the grammar and its priors. docs/hybrid.md describes them."""

    depth: int = number(2, 0, 9)
    motifs: tuple[str, ...] = several(moves.KINDS, moves.KINDS, "kind of motif")
    varied: bool = flag(True)
    # The groups of log-linear features that are learned.
    leanings: tuple[str, ...] = several((), None)


class Predictor(NamedTuple):
    """A feature of what comes next.

    `context` has its values that describe the notes so far, and `outcome` those that describe the
    candidate.
    """

    name: str
    context: tuple[Expression, ...]
    outcome: tuple[Expression, ...]


class Features(NamedTuple):
    """The features of the next pitch or of the next onset, and the fixed parts of its score."""

    learned: list[Predictor]
    fixed: list[Expression]


@dataclass(frozen=True)
class Declarations:
    """The declarations that a model uses, which are those that what it is given allows.

    Attributes
    ----------
    given
        What the model reads and does not code: some of "rhythm" and "key".
    onset
        The features of the next onset, or None if onsets are not coded.
    resemblances
        The values of each resemblance.
    reused, edits
        The nonterminal that may be a motif, and the edit operations that a motif may have.
    """

    options: Options
    given: frozenset[str]
    pitch: Features
    onset: Features | None
    resemblances: list[tuple[Expression, ...]]
    reused: str | None
    edits: tuple[str, ...]

    @classmethod
    def of(
        cls, program: Program, texts: Mapping[str, str], given: Collection[str], codes_onsets: bool
    ) -> "Declarations":
        """Check a grammar's declarations, and the `texts` of the user's options."""
        reused, *words = names_in(next(iter(program.declared("reuse")), [""]))
        groups = {
            names_in(it)[0]: (int(it[1]), names_in(it[2:]))
            for it in program.declared("feature_group")
        }
        defaults = {
            "motifs": _joined(it for it in words if it in moves.KINDS),
            "leanings": _joined(groups),
        }
        defaults |= {name: names_in([it])[0] for name, it in program.declared("default")}
        options = read_options(Options, defaults | dict(texts))
        for group in sorted(set(options.leanings).difference(groups)):
            raise MelogramError(unknown("group of features", group, groups))
        given = frozenset(given).union(*program.declared("given"))
        if codes_onsets and "rhythm" in given:
            raise MelogramError("it is given the rhythm, so it cannot code the onsets too")
        known: set[Need] = {"key"} if "key" in given else set()
        known |= {"onsets", "next onset"} if codes_onsets or "rhythm" in given else set()
        known |= {"rhythm"} if "rhythm" in given else set()
        reader = _Reader(program, Checker(_EVERYTHING, program.place), known, set())
        for line, names in groups.values():
            reader.check_names(line, names)
        reader.unwanted.update(
            it
            for group, (_, names) in groups.items()
            if group not in options.leanings
            for it in names
        )
        pitch, onset, resemblances = (
            reader.features(PITCH),
            reader.features(ONSET),
            reader.resemblances(),
        )
        if codes_onsets and not onset.learned:
            raise MelogramError(f"it has no feature of {ONSET}, so it cannot code onsets")
        edits = tuple(it for it in words if it in moves.EDITS) if options.varied else ()
        used = frozenset(it for it in given if it == "rhythm" or it in reader.needed)
        return cls(
            options,
            used,
            pitch,
            onset if codes_onsets else None,
            resemblances,
            reused or None,
            edits,
        )

    @property
    def knows_the_end(self) -> bool:
        """Whether it is known where a sentence ends before its next pitch is predicted."""
        return self.onset is not None or "rhythm" in self.given


def _joined(words: Iterable[str]) -> str:
    return "+".join(words) or "none"


class _Reader:
    """Reads declarations, and leaves out those that are `unwanted` or need what is not `known`."""

    def __init__(
        self, program: Program, checker: Checker, known: set[Need], unwanted: set[str]
    ) -> None:
        self.program, self.checker, self.known, self.unwanted = program, checker, known, unwanted
        self.needed: set[Need] = set()

    def _fault(self, it: Declared, cause: str) -> GrammarError:
        return GrammarError(f"{self.program.place(it.line)}: {it.name}: {cause}")

    def check_names(self, line: int, names: list[str]) -> None:
        features = [names_in(it[:1])[0] for it in self.program.declared("feature")]
        for name in sorted(set(names).difference(features)):
            raise GrammarError(f"{self.program.place(line)}: {unknown('feature', name, features)}")

    def _usable(self, kind: str, site: str | None) -> list[Declared]:
        variables: Mapping[str, Kind] = {**_LAST, CANDIDATE: "value"} if site else _LAST
        records, usable = self.program.declared(kind), []
        for name, line, _, where, *_ in records if site else ():
            if where not in (PITCH, ONSET):
                raise GrammarError(
                    f"{self.program.place(int(line))}: {name}: a grammar that codes its notes has "
                    f"features of {PITCH} and {ONSET}; those of rules need given([pitch])"
                )
        for each in declared.read(
            [it for it in records if site in (None, it[3])], self.checker, variables
        ):
            try:
                needs = frozenset[Need]().union(*map(causality.needs_of, each.values))
            except GrammarError as error:
                raise self._fault(each, str(error)) from None
            if site == ONSET and needs & {"next onset", "rhythm"}:
                raise self._fault(each, "an onset is predicted from no duration and no later note")
            if needs <= self.known and each.name not in self.unwanted:
                usable.append(each)
                self.needed |= needs
        return usable

    def features(self, site: str) -> Features:
        learned = [
            Predictor(
                each.name,
                tuple(it for it in each.values if CANDIDATE not in it.variables),
                tuple(it for it in each.values if CANDIDATE in it.variables),
            )
            for each in self._usable("feature", site)
        ]
        return Features(learned, [it.values[0] for it in self._usable("preference", site)])

    def resemblances(self) -> list[tuple[Expression, ...]]:
        usable = self._usable("resemblance", None)
        for each in usable[moves.MOST_RESEMBLANCES :]:
            raise self._fault(each, f"at most {moves.MOST_RESEMBLANCES} resemblances can be in use")
        return [it.values for it in usable]
