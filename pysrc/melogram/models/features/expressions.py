"""The expressions that features and roles are made of, checked and ready to evaluate.

Prolog has already put each definition in the place of its use. What is left is built from numbers,
texts, viewpoints and the operations of `operations.py`. An expression is a value, or a place, which
is a note; a span is a pair of places. Equal expressions are one object, and so are evaluated once.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from melogram import viewpoints
from melogram.exceptions import GrammarError, MelogramError, unknown
from melogram.models.features import operations
from melogram.models.features.operations import Kind
from melogram.pdcg import terms

# The note that an aggregate has reached, as it goes through a span.
EACH = "each"
# The value that is being considered for the next note.
CANDIDATE = "candidate"
_KINDS = {
    "value": "a value, such as pitch(head)",
    "place": "a note, such as head or next(last)",
    "span": "a span, such as span or child(1)",
    "list": "a list of numbers or texts",
}


class Term(NamedTuple):
    """A Prolog term as it was written on some line. A number or a text has no `arguments`."""

    line: int
    name: str | float
    arguments: tuple["Term", ...] | None

    @classmethod
    def read(cls, fields: Iterator[str]) -> "Term":
        """Read a term in prefix form, as `expression//1` in prolog/features.pl writes it."""
        line, name, arity = int(next(fields)), terms.symbol_of(next(fields)), next(fields)
        if arity in ("number", "text"):
            return cls(line, str(name) if arity == "text" else float(str(name)), None)
        return cls(line, str(name), tuple(cls.read(fields) for _ in range(int(arity))))

    def __str__(self) -> str:
        if self.arguments is None:
            return f"{self.name:g}" if isinstance(self.name, float) else f'"{self.name}"'
        return f"{self.name}/{len(self.arguments)}" if self.arguments else str(self.name)


@dataclass(frozen=True, eq=False)
class Expression:
    """An operation with its arguments.

    Attributes
    ----------
    operation
        A key of `operations.OPERATIONS`; or "constant", "viewpoint" or "variable".
    detail
        The constant's value, the viewpoint, or the variable's name.
    variables
        The variables that the result depends on.
    """

    operation: str
    kind: Kind
    arguments: tuple["Expression", ...] = ()
    detail: object = None
    variables: frozenset[str] = frozenset()


@dataclass
class Checker:
    """Turns terms into expressions, and blames each mistake on its line.

    Attributes
    ----------
    given
        What the grammar may look at, as the needs of viewpoints.
    place_of
        Describes a line by its file.
    operations_used
        The names of the operations in all the expressions so far.
    """

    given: frozenset[str]
    place_of: Callable[[int], str]
    operations_used: set[str] = field(default_factory=set)
    _known: dict[tuple[object, ...], Expression] = field(default_factory=dict)

    def value(self, term: Term, variables: Mapping[str, Kind]) -> Expression:
        """Check a term that gives a value, and may use the `variables`."""
        return self._checked(term, "value", variables)[0]

    def _fault(self, term: Term, cause: str) -> GrammarError:
        return GrammarError(f"{self.place_of(term.line)}: {cause}")

    def _node(
        self, operation: str, kind: Kind, *arguments: Expression, detail: object = None
    ) -> Expression:
        if (key := (operation, arguments, detail)) not in self._known:
            used = frozenset[str]().union(*(it.variables for it in arguments))
            if operation == "variable":
                used = frozenset({str(detail)})
            elif operation in operations.OVER_NOTES:
                used = (
                    arguments[0]
                    .variables.difference([EACH])
                    .union(*(it.variables for it in arguments[1:]))
                )
            self._known[key] = Expression(operation, kind, arguments, detail, used)
            self.operations_used.add(operation)
        return self._known[key]

    def _checked(self, term: Term, kind: Kind, variables: Mapping[str, Kind]) -> list[Expression]:
        """Give the expression for a term of the `kind` that is wanted, or two for a span."""
        if kind == "span" and term.name in (1, 2):
            term = Term(term.line, "child", (term,))
        found, parts = self._build(term, variables)
        if found != kind:
            raise self._fault(term, f"{term} is a {found}, where there should be {_KINDS[kind]}")
        return parts

    def _variable(self, term: Term, name: str, variables: Mapping[str, Kind]) -> Expression:
        if name not in variables:
            raise self._fault(term, f"{term} means nothing here: {operations.SCOPES[name]}")
        return self._node("variable", variables[name], detail=name)

    def _build(self, term: Term, variables: Mapping[str, Kind]) -> tuple[Kind, list[Expression]]:
        name, arguments = term.name, term.arguments
        if arguments is None or not isinstance(name, str):
            return "value", [self._node("constant", "value", detail=operations.number_of(name))]
        if name == "[]":
            if not arguments or any(it.arguments is not None for it in arguments):
                raise self._fault(term, f"{_KINDS['list']} is wanted here, such as [0, 1, 2, 4]")
            values = tuple(operations.number_of(it.name) for it in arguments)
            return "list", [self._node("constant", "list", detail=values)]
        if not arguments and name in operations.SCOPES:
            variable = self._variable(term, name, variables)
            return variable.kind, [variable]
        if span := self._span(term, variables):
            return "span", span
        if name in ("first", "last") and len(arguments) == 1:
            return "place", [self._checked(arguments[0], "span", variables)[name == "last"]]
        if (key := f"{name}/{len(arguments)}") in operations.OPERATIONS:
            return self._operation(term, key, variables)
        viewpoint = self._viewpoint(term)
        (place,) = self._checked(arguments[0], "place", variables)
        return "value", [self._node("viewpoint", "value", place, detail=viewpoint)]

    def _span(self, term: Term, variables: Mapping[str, Kind]) -> list[Expression]:
        """Give the two ends of a term that is a span, and nothing for any other term."""
        arguments = term.arguments or ()
        match term.name, len(arguments):
            case "span", 0:
                names = ("first", "last")
            case "child", 1:
                if arguments[0].name not in (1, 2):
                    raise self._fault(term, f"a child is 1 or 2, not {arguments[0]}")
                names = ("first", "last(1)") if arguments[0].name == 1 else ("first(2)", "last")
            case "from", 2:
                return [self._checked(it, "place", variables)[0] for it in arguments]
            case (("melody_of" | "phrase_of") as name, 1):
                (place,) = self._checked(arguments[0], "place", variables)
                return [self._node(f"{end} {name}/1", "place", place) for end in ("first", "last")]
            case _:
                return []
        return [self._variable(term, name, variables) for name in names]

    def _operation(
        self, term: Term, key: str, variables: Mapping[str, Kind]
    ) -> tuple[Kind, list[Expression]]:
        operation, parts = operations.OPERATIONS[key], list[Expression]()
        self._check_given(term, operation.needs)
        for at, (argument, kind) in enumerate(
            zip(term.arguments or (), operation.takes, strict=True)
        ):
            inner = {EACH: "place"} if key in operations.OVER_NOTES and not at else {}
            parts += self._checked(argument, kind, {**variables, **inner})  # type: ignore[dict-item]
        if key in operations.RUNS and parts[0].variables != {EACH}:
            raise self._fault(
                term, f"the first argument of {term} must read `each` and no other note"
            )
        if key in operations.AGGREGATES and EACH in variables and parts[0].variables - {EACH}:
            raise self._fault(term, f"within another aggregate, {term} can read only `each`")
        if key == "bucket/2" and list(bounds := parts[1].detail) != sorted(bounds):  # type: ignore[call-overload]
            raise self._fault(term, "the bounds of a bucket must rise")
        return operation.gives, [self._node(key, operation.gives, *parts)]

    def _viewpoint(self, term: Term) -> viewpoints.Viewpoint:
        try:
            (viewpoint,) = viewpoints.link(str(term.name)).parts
        except (MelogramError, ValueError):
            known = [*operations.NAMES, *(it.replace("-", "_") for it in viewpoints.names())]
            if alike := [it for it in operations.OPERATIONS if it.rpartition("/")[0] == term.name]:
                raise self._fault(term, f"there is no {term}, only {' and '.join(alike)}") from None
            cause = unknown("viewpoint, operation or definition", str(term.name), known)
            raise self._fault(term, cause) from None
        if len(term.arguments or ()) != 1:
            raise self._fault(term, f"a viewpoint is read at one note, as in {term.name}(first)")
        self._check_given(term, viewpoint.needs)
        return viewpoint

    def _check_given(self, term: Term, needs: frozenset[str]) -> None:
        if missing := sorted(needs - self.given):
            raise self._fault(term, f"{term.name} needs {missing[0]}, which given/1 does not list")
