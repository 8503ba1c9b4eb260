"""Reading the features that a grammar file declares."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from melogram.models.features.expressions import Checker, Expression, Term
from melogram.models.features.operations import Kind
from melogram.pdcg import terms

# What each part of a score that can be given lets a viewpoint need.
NEEDS = {
    "pitch": ("pitch", "spelling"),
    "chords": ("symbols",),
    "rhythm": ("rhythm", "metre"),
    "key": ("key",),
}


class Declared(NamedTuple):
    """One declaration: its name, its line, where it applies, and its values."""

    name: str
    line: int
    where: list[str]
    values: tuple[Expression, ...]


def names_in(fields: Sequence[str]) -> list[str]:
    """Read some atoms from Prolog's text."""
    return [str(terms.symbol_of(it)) for it in fields]


def read(
    records: Sequence[Sequence[str]], checker: Checker, variables: Mapping[str, Kind]
) -> Iterator[Declared]:
    """Check the records of some features, preferences or resemblances."""
    for name, line, count, *fields in records:
        values = Term.read(iter(fields[int(count) :])).arguments or ()
        checked = tuple(checker.value(it, variables) for it in values)
        name, *where = names_in([name, *fields[: int(count)]])
        yield Declared(name, int(line), where, checked)
