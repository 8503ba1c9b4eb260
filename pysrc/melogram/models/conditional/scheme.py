"""What the file of a conditional grammar declares, checked and laid out by ground rule."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from melogram.arrays import Bools, Floats, Ints
from melogram.exceptions import GrammarError, unknown
from melogram.inference import chart, structure
from melogram.inference.constraints import UNLIMITED, Constraints
from melogram.inference.grammar import NONE
from melogram.models.annotations import constraints_of
from melogram.models.encoding import Encoding
from melogram.models.features import declared, operations
from melogram.models.features.declared import names_in
from melogram.models.features.design import OF_HEADS, OF_RULES, Feature
from melogram.models.features.expressions import Checker, Expression, Term
from melogram.models.features.operations import VALUE, Kind
from melogram.models.grammar.programs import encoding_of
from melogram.models.priors import bare_name
from melogram.models.trees import STRUCTURAL, Roles, roles_of
from melogram.pdcg import terms
from melogram.pdcg.ground import Ground
from melogram.pdcg.program import Program, Sentence
from melogram.scores.piece import Piece

# The terminal of every note, in a grammar that declares no viewpoint.
NOTE = "note"


def _places(*names: str) -> dict[str, Kind]:
    return dict.fromkeys(names, "place")


@dataclass(frozen=True, eq=False)
class Declarations:
    """The features and the roles of a grammar file.

    Attributes
    ----------
    features
        Each feature or preference, after the labels and nonterminals that it is about.
    roles
        The condition for each role, in the order in which they are tried.
    reads_phrases
        Whether a feature or a role looks at the phrases.
    """

    program: Program
    encoding: Encoding
    features: list[tuple[list[str], Feature]]
    roles: dict[str, Expression]
    reads_phrases: bool

    @classmethod
    def of(cls, program: Program) -> "Declarations":
        """Check a grammar's declarations. A mistake raises GrammarError, with its file and line."""
        given = {part for fields in program.declared("given") for part in fields}
        if len(given & {"pitch", "chords"}) != 1:
            raise GrammarError(
                f"{program.origin}: a grammar with features or heads is a distribution over the "
                "trees of notes that are given: say :- given([pitch, rhythm, key]). with one of "
                "pitch and chords"
            )
        checker = Checker(
            frozenset(it for part in given for it in declared.NEEDS[part]), program.place
        )
        variables = _places("first", "last", "last(1)", "first(2)")
        variables |= dict.fromkeys(OF_RULES, VALUE)
        variables |= _places(*OF_HEADS) if program.declared("head") else {}
        # A grammar's own feature of a name replaces the one that every grammar has.
        features = {
            it.name: (it.where, Feature(it.name, it.values, kind == "preference"))
            for kind, first in (("feature", [_RULE]), ("preference", []))
            for it in declared.read([*first, *program.declared(kind)], checker, variables)
        }
        if any(site.startswith("next(") for where, _ in features.values() for site in where):
            raise GrammarError(f"{program.origin} is given its notes, so it has no next to predict")
        roles = dict(_roles(program, checker))
        encoding = Encoding.of("symbols" if "chords" in given else "pitch")
        encoding = encoding_of(program) if program.declared("viewpoint") else encoding
        reads_phrases = any("phrase_of" in it for it in checker.operations_used)
        if (reads_phrases or program.declared("respect")) and program.declared("phrases"):
            raise GrammarError(
                f"{program.origin}: a grammar of phrases cannot read phrase_of or "
                "respect(phrases), which would give it the answer"
            )
        return cls(program, encoding, list(features.values()), roles, reads_phrases)

    @property
    def has_heads(self) -> bool:
        """Whether the rules say where their heads are."""
        return bool(self.program.declared("head"))

    @property
    def has_parents(self) -> bool:
        """Whether a tree gives notes their parents, by its heads or else by its rules' roles."""
        return self.has_heads or bool(self.rule_roles)

    @property
    def phrase_symbol(self) -> str | None:
        """The nonterminal whose spans are phrases, if this is a grammar of phrases."""
        return next((names_in(it)[0] for it in self.program.declared("phrases")), None)

    @property
    def respects_phrases(self) -> bool:
        """Whether no constituent may cross a phrase."""
        return bool(self.program.declared("respect"))

    @cached_property
    def rule_roles(self) -> Roles:
        """The roles that rules give to the notes which they add."""
        return roles_of(self.program)

    @property
    def annotation(self) -> str:
        """What the grammar learns from, in words."""
        trees = "the trees of a treebank" if self.has_parents else "bracketed constituents"
        return "marked phrases" if self.phrase_symbol else trees

    def is_annotated(self, melody: Piece) -> bool:
        """Tell whether a melody has something for the grammar to learn from."""
        return melody.top in melody.marked if self.phrase_symbol else bool(self.known(melody))

    def known(self, melody: Piece) -> Constraints:
        """Give what a melody's annotation says, as far as the grammar's trees can say it too."""
        known = constraints_of(melody)
        if self.has_parents:
            return known
        return Constraints.none(len(melody))._replace(units=known.units)

    def sentence(self, melody: Piece) -> Sentence:
        """Give the terminal of each note."""
        if self.program.declared("viewpoint"):
            return self.encoding.sentence(melody)
        return (NOTE,) * len(melody)

    def scheme(self, melodies: Sequence[Piece]) -> "Scheme":
        """Ground the grammar. The melodies matter only if it asks about the data."""
        if "ground" in self.program.replies:
            return self._fixed_scheme
        return self._scheme(melodies)

    @cached_property
    def _fixed_scheme(self) -> "Scheme":
        return self._scheme(())

    def _scheme(self, melodies: Sequence[Piece]) -> "Scheme":
        data = self.encoding.data(map(self.sentence, melodies))
        if not (ground := self.program.ground(data)):
            raise GrammarError(
                f"{self.program.origin}: a grammar with features must ground: call no "
                "nonterminal with an unbound argument, and keep it under 500,000 ground rules"
            )
        return Scheme(self, ground)


# Every ground rule has a weight, as a switch's value has a probability.
_RULE = ["rule", "0", "0", "0", "'[]'", "3"]
_RULE += [field for name in ("nonterminal", "label", "drawn") for field in ("0", name, "0")]


def _roles(program: Program, checker: Checker) -> Iterator[tuple[str, Expression]]:
    """Check each role's condition. Those of the main file have the lowest lines, and come first."""
    for role, line, *fields in sorted(program.declared("note_role"), key=lambda it: int(it[1])):
        (name,), variables = names_in([role]), _places("note", "parent", "first", "last")
        if not program.declared("head"):
            raise GrammarError(f"{program.place(int(line))}: a note's role needs head/2")
        variables |= _places("before", "after") if name != STRUCTURAL else {}
        yield name, checker.value(Term.read(iter(fields)), variables)


@dataclass(frozen=True, eq=False)
class Scheme:
    """A conditional grammar that has been grounded, with its declarations as arrays."""

    declarations: Declarations
    ground: Ground

    def __post_init__(self) -> None:
        grammar, names = self.ground.grammar, [*self.ground.names, "none"]
        for head, left, right in zip(grammar.head, grammar.left, grammar.right, strict=True):
            if left == NONE or not (names[left] and names[right]):
                raise GrammarError(
                    f"{self.declarations.program.origin}: in a grammar with features a rule has "
                    f"one or two children and one draw at most, before them; one for {names[head]} "
                    "does not, so split it into several"
                )
        if not (self.declarations.program.declared("viewpoint") or self.ground.terminals == [NOTE]):
            raise GrammarError(
                f"{self.declarations.program.origin}: emit +{NOTE} for each note, or say what the "
                "terminals are, as in :- viewpoint(interval)."
            )

    def check(self) -> None:
        """Raise now any mistake that parsing would find in the grammar."""
        _ = self.plain_features, self.tables

    @cached_property
    def _texts(self) -> dict[str, list[Hashable]]:
        """The label, the nonterminal and the drawn value of each ground rule."""
        grammar, values = self.ground.grammar, [*map(terms.symbol_of, self.ground.values), None]
        return {
            "label": [values[it] for it in grammar.switches.label.tolist()],
            "nonterminal": [self.ground.names[it] for it in grammar.head.tolist()],
            "drawn": [values[it] for it in grammar.switches.draw.tolist()],
        }

    @cached_property
    def by_rule(self) -> Mapping[str, Floats]:
        """The value of each of the variables that depend on the rule alone."""
        return {
            name: np.array([*map(operations.number_of, it)]) for name, it in self._texts.items()
        }

    def rules_of(self, *names: str, labels: bool = True) -> Bools:
        """Mark the rules that have one of some nonterminals, by its bare name, or labels."""
        pairs = zip(self._texts["label"], self._texts["nonterminal"], strict=True)
        return np.array(
            [
                (labels and label in names) or bare_name(str(symbol)) in names
                for label, symbol in pairs
            ]
        )

    @cached_property
    def features(self) -> list[Feature]:
        """Every feature."""
        every = np.ones(self.ground.grammar.rules, np.bool_)
        return [
            feature._replace(rules=self.rules_of(*where) if where else every)
            for where, feature in self.declarations.features
        ]

    @cached_property
    def plain_features(self) -> list[Feature]:
        """The features of a plain forest: all if there is one pass, and else those that prune."""
        headless = [it for it in self.features if not it.variables & OF_HEADS]
        for line, *fields in self.declarations.program.declared("prune_with"):
            names, known = names_in(fields), [it.name for it in headless]
            for name in sorted(set(names).difference(known)):
                cause = unknown("feature without heads", name, known)
                raise GrammarError(f"{self.declarations.program.place(int(line))}: {cause}")
            if self.is_lexicalised:
                return [it for it in headless if it.fixed or it.name in names]
        return headless

    @cached_property
    def is_lexicalised(self) -> bool:
        """Whether a feature looks at heads, so that forests must be split by them."""
        return any(it.variables & OF_HEADS for it in self.features)

    @cached_property
    def is_cubic(self) -> bool:
        """Whether the time to parse an undivided melody grows as the cube of its length."""
        return structure.is_cubic(self.ground.grammar, self._longest < UNLIMITED)

    @cached_property
    def phrase_rules(self) -> Bools:
        """Marks the rules that make a phrase."""
        return self.rules_of(self.declarations.phrase_symbol or "", labels=False)

    @cached_property
    def head_child(self) -> Ints:
        """For each rule, 1 if its head is in its second child, and otherwise 0."""
        heads = self.declarations.program.declared("head")
        second = names_in([label for label, child in heads if child == "2"])
        marked = np.array([label in second for label in self._texts["label"]])
        return np.asarray(marked & (self.ground.grammar.right != NONE), np.int64)

    @cached_property
    def _longest(self) -> Ints:
        """The most notes that each symbol may span."""
        limits = {
            names_in([name])[0]: int(it)
            for name, it in self.declarations.program.declared("longest")
        }
        return np.array([limits.get(bare_name(it), UNLIMITED) for it in self.ground.names])

    @cached_property
    def tables(self) -> chart.Tables:
        """The rules as the chart parser takes them."""
        try:
            return chart.tabulate(self.ground.grammar, longest=self._longest)
        except structure.CycleError as error:
            cycle = " -> ".join(self.ground.names[it] for it in error.symbols)
            raise GrammarError(
                f"{self.declarations.program.origin}: the cycle {cycle} emits nothing, "
                "so a melody would have endless parses"
            ) from None
