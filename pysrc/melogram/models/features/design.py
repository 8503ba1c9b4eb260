"""A grammar's features, and the design matrix that they make of some forests."""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Floats, Ints, joined
from melogram.inference import loglinear
from melogram.inference.layout import Layout
from melogram.inference.loglinear import Design, Parts
from melogram.models.features.evaluation import NOWHERE, Array, Notes, codes_of
from melogram.models.features.expressions import Expression

OF_HEADS = frozenset({"head", "dependant"})
OF_RULES = ("label", "nonterminal", "drawn")
# The column of a layout that each variable follows from.
_COLUMNS = {
    "first": "begin",
    "last(1)": "split",
    "first(2)": "split",
    "last": "end",
    **{name: name for name in OF_HEADS},
    **dict.fromkeys(OF_RULES, "rule"),
}
# A feature is computed for the first kind of part that has all the columns which it reads. With
# more kinds there would be fewer parts, but more passes over the edges.
_KINDS_OF_PART = [
    frozenset(it.split())
    for it in (
        "begin split end",
        "head dependant rule",
        "begin split end rule",
        "begin split end head rule",
        "begin split end dependant rule",
        "begin split end head dependant rule",
    )
]


class Feature(NamedTuple):
    """A conjunction of values. It is about the ground rules that `rules` marks."""

    name: str
    rules: Bools
    values: tuple[Expression, ...]

    @property
    def variables(self) -> frozenset[str]:
        """The variables that any of its values reads."""
        return frozenset[str]().union(*(it.variables for it in self.values))


def keys_of(name: str, codes: Ints, chosen: Ints | None = None) -> Ints:
    """Hash a feature's name with each row of its values' codes, of shape (values, rows)."""
    chosen = np.arange(len(codes)) if chosen is None else chosen
    return loglinear.keys_of(zlib.crc32(name.encode()), codes, chosen)


def design_of(
    features: Sequence[Feature], layout: Layout, notes: Notes, by_rule: Mapping[str, Floats]
) -> tuple[Design, dict[str, Ints]]:
    """Evaluate some features at every edge. `by_rule` has each rule's value of OF_RULES.

    Also returns the codes of the values that each feature takes, of shape (values, distinct rows).
    """
    groups = defaultdict[tuple[frozenset[str], bytes], list[Feature]](list)
    for feature in features:
        columns = {_COLUMNS[it] for it in feature.variables}
        kind = next(it for it in _KINDS_OF_PART if columns <= it)
        groups[kind, feature.rules.tobytes()].append(feature)
    parts, keys, seen, count = [], [], {}, 0
    for (kind, _), members in groups.items():
        of_edge, edges = _parts(layout, kind, members[0].rules)
        values = notes.at(_variables(layout, edges, by_rule))
        expressions = list(dict.fromkeys(it for member in members for it in member.values))
        codes = np.empty((len(expressions), len(edges)), np.int64)
        for row, expression in zip(codes, expressions, strict=True):
            row[:] = codes_of(values(expression))
        weights = np.empty((len(members), len(edges)), np.int32)
        for row, member in zip(weights, members, strict=True):
            chosen = np.array([expressions.index(it) for it in member.values], np.int64)
            numbers, firsts = loglinear.distinct(own := keys_of(member.name, codes, chosen))
            np.add(numbers, count, out=row)
            keys.append(own[firsts])
            seen[member.name], count = codes[chosen[:, None], firsts], count + len(firsts)
        parts.append(Parts(of_edge, weights))
    return Design(len(layout.rule), parts, joined(keys)), seen


def _parts(layout: Layout, kind: frozenset[str], rules: Bools) -> tuple[loglinear.Indices, Ints]:
    """Give the part of each edge of some rules, -1 for any other edge, and one edge of each part."""
    edges, of_edge = np.flatnonzero(rules[layout.rule]), np.full(len(layout.rule), -1, np.int32)
    columns = [it for name in sorted(kind) if (it := getattr(layout, name)) is not None]
    numbers, firsts = loglinear.distinct_rows(*columns, among=edges)
    of_edge[edges] = numbers
    return of_edge, edges[firsts]


def _variables(layout: Layout, edges: Ints, by_rule: Mapping[str, Floats]) -> dict[str, Array]:
    split, end, rule = layout.split[edges], layout.end[edges], layout.rule[edges]
    variables: dict[str, Array] = {name: values[rule] for name, values in by_rule.items()}
    variables |= {"first": layout.begin[edges], "last(1)": split - 1, "last": end - 1}
    variables["first(2)"] = np.where(split < end, split, NOWHERE)
    if layout.head is not None and layout.dependant is not None:
        variables |= {"head": layout.head[edges], "dependant": layout.dependant[edges]}
    return variables
