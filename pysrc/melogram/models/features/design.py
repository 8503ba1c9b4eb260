"""A grammar's features, and the design matrix that they make of some forests."""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Floats, Ints, joined, offsets
from melogram.inference import loglinear
from melogram.inference.layout import Layout
from melogram.inference.loglinear import Design, Indices, Parts
from melogram.models.features.evaluation import NOWHERE, Array, Notes, Values, encode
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
        "end",
        "begin split end",
        "head dependant rule",
        "begin split end rule",
        "begin split end head rule",
        "begin split end dependant rule",
        "begin split end head dependant rule",
    )
]


class Feature(NamedTuple):
    """A conjunction of values. It is about the ground rules that `rules` marks.

    If it is `fixed`, it learns nothing: it has one value, which is itself the weight.
    """

    name: str
    values: tuple[Expression, ...]
    fixed: bool = False
    rules: Bools = np.zeros(0, np.bool_)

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
    found, fixed = [], np.zeros(len(layout.rule), np.float32)
    for (kind, _), members in groups.items():
        of_edge, edges = _parts(layout, kind, members[0].rules)
        values = notes.at(_variables(layout, edges, by_rule, members))
        found.append(_evaluate(members, values, of_edge, len(edges)))
    for group, first in zip(found, offsets([len(it.keys) for it in found]).tolist(), strict=False):
        np.add(group.parts.weights, first, out=group.parts.weights)
        if group.fixed.any():
            fixed += np.append(group.fixed, 0.0).take(group.parts.of_edge)
    design = Design(
        fixed, [it.parts for it in found if len(it.keys)], joined([it.keys for it in found])
    )
    return design, {name: codes for it in found for name, codes in it.seen.items()}


class _Group(NamedTuple):
    """The features of one kind of part: their weights, by key and by value, and the fixed sum."""

    parts: Parts
    keys: Ints
    seen: dict[str, Ints]
    fixed: Floats


def _evaluate(features: list[Feature], values: Values, of_edge: Indices, parts: int) -> _Group:
    """Evaluate some features at so many parts, and number their weights from 0."""
    fixed, learned = np.zeros(parts), [it for it in features if not it.fixed]
    for (weight,) in (it.values for it in features if it.fixed):
        fixed += np.nan_to_num(values(weight))
    expressions = list(dict.fromkeys(it for feature in learned for it in feature.values))
    codes = np.empty((len(expressions), parts), np.int64)
    for row, expression in zip(codes, expressions, strict=True):
        encode(values(expression).reshape(-1), row)
    weights, keys, seen = np.empty((len(learned), parts), np.int32), list[Ints](), {}
    for indices, feature in zip(weights, learned, strict=True):
        chosen = np.array([expressions.index(it) for it in feature.values], np.int64)
        numbers, firsts = loglinear.distinct(own := keys_of(feature.name, codes, chosen))
        np.add(numbers, sum(map(len, keys)), out=indices)
        keys.append(own[firsts])
        seen[feature.name] = codes[chosen[:, None], firsts]
    return _Group(Parts(of_edge, weights), joined(keys), seen, fixed)


def _parts(layout: Layout, kind: frozenset[str], rules: Bools) -> tuple[Indices, Ints]:
    """Give the part of each edge of some rules, -1 for other edges, and one edge of each part."""
    edges, of_edge = np.flatnonzero(rules[layout.rule]), np.full(len(layout.rule), -1, np.int32)
    columns = [it for name in sorted(kind) if (it := getattr(layout, name)) is not None]
    if kind == _KINDS_OF_PART[-1] or (layout.head is None and "split" in kind):
        # Such parts have one edge each, or a few that the parser wrote side by side.
        is_new = np.ones(len(edges), np.bool_)
        if "rule" not in kind:
            is_new[1:] = np.any([np.diff(it.take(edges)) != 0 for it in columns], axis=0)
        of_edge[edges] = is_new.cumsum() - 1
        return of_edge, edges[is_new]
    numbers, firsts = loglinear.distinct_rows(*columns, among=edges)
    of_edge[edges] = numbers
    return of_edge, edges[firsts]


def _variables(
    layout: Layout, edges: Ints, by_rule: Mapping[str, Floats], features: list[Feature]
) -> dict[str, Array]:
    """Give the value that each variable of some features has at some edges."""
    variables: dict[str, Array] = {}
    for name in frozenset[str]().union(*(it.variables for it in features)):
        column = getattr(layout, _COLUMNS[name]).take(edges)
        if name == "first(2)":
            column[column == layout.end.take(edges)] = NOWHERE
        variables[name] = (
            by_rule[name].take(column) if name in OF_RULES else column - name.startswith("last")
        )
    return variables
