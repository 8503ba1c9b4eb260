"""How far a tree and a set of rules agree with each other, and with marked phrases.

A span is a run of intervals `low:high`, and so of the notes `low` to `high`. Every figure has a
chance level: its mean if each use of a rule, or each phrase's end, lay anywhere in the voice.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Floats, Ints, offsets
from melogram.tasks.parsing.parses import Parses

Span = tuple[int, int]


class Figure(NamedTuple):
    """The mean over so many cases."""

    measure: str
    value: float
    chance: float
    cases: int


def _in_voice(sentences: Sequence[Parses]) -> Iterator[tuple[Parses, int, int]]:
    """Each sentence, its first note's place in the voice, and its last's."""
    first = offsets([len(parses.melody) for parses in sentences]).tolist()
    return zip(sentences, first, (it - 1 for it in first[1:]), strict=False)


def constituents(sentences: Sequence[Parses]) -> set[Span]:
    """The spans of two or more intervals in the best parses, besides the whole sentences."""
    found = set()
    for parses, first, last in _in_voice(sentences):
        root = parses[0].root
        for node, _ in root.walk():
            if node.symbol != root.symbol:
                found.add(
                    (first + node.begin, min(first + node.end - 1 + parses[0].reaches_on, last))
                )
    return {(low, high) for low, high in found if high - low > 1}


def posteriors(sentences: Sequence[Parses]) -> dict[Span, float]:
    """Over all parses, the chance that each span is a constituent: that of its likeliest symbol."""
    found: dict[Span, float] = {}
    for parses, first, last in _in_voice(sentences):
        start = parses[0].root.symbol.partition("(")[0]
        for row in parses.span_rows():
            low = first + row["first_note"] - 1
            span = (low, min(first + row["last_note"] - 1 + parses[0].reaches_on, last))
            if row["symbol"].partition("(")[0] != start:
                found[span] = max(found.get(span, 0.0), row["posterior"])
    return found


def chance_posteriors(found: Mapping[Span, float], intervals: int) -> Floats:
    """By length, the mean posterior of all spans."""
    lengths = np.array([high - low for low, high in found], np.int64)
    totals = np.bincount(lengths, list(found.values()), intervals + 1)
    return np.asarray(totals / np.arange(intervals + 1, 0, -1))


def _crossed(tree: set[Span], length: int, intervals: int) -> Bools:
    """For each start, whether a span of some length crosses a constituent."""
    marks = np.zeros(intervals + 2, np.int64)
    for low, high in tree:
        # It begins inside and ends beyond, or begins before and ends inside.
        for start, stop in (
            (max(low, high - length) + 1, high),
            (max(low - length + 1, 0), max(min(low, high - length), 0)),
        ):
            marks[start] += start < stop
            marks[stop] -= start < stop
    return marks.cumsum()[: intervals - length + 1] > 0


def brackets(
    tree: set[Span], rules: set[Span], chances: Mapping[Span, float], intervals: int
) -> Iterator[Figure]:
    """Precision is the share of the rules' spans that the tree has, and recall the reverse."""
    ours, theirs = (Counter(high - low for low, high in it) for it in (tree, rules))
    places = {length: intervals - length + 1 for length in (*ours, *theirs)}
    if rules:
        crossed = {length: _crossed(tree, length, intervals) for length in theirs}
        expected = chance_posteriors(chances, intervals)
        pairs = [
            [
                ((low, high) in tree, ours[high - low] / places[high - low]),
                (crossed[high - low][low], crossed[high - low].mean()),
                (chances.get((low, high), 0.0), expected[high - low]),
            ]
            for low, high in rules
        ]
        means = np.mean(pairs, axis=0).tolist()
        for name, (value, chance) in zip(
            ("precision", "crossing", "posterior"), means, strict=True
        ):
            yield Figure(f"bracket {name}", value, chance, len(rules))
    if tree:
        met = sum(count * theirs[length] / places[length] for length, count in ours.items())
        yield Figure("bracket recall", len(tree & rules) / len(tree), met / len(tree), len(tree))


def openness(spans: set[Span], intervals: int) -> Floats:
    """For each interval, minus the number of spans that bridge it."""
    edges = np.zeros(intervals + 1)
    for low, high in spans:
        edges[low], edges[high] = edges[low] - 1, edges[high] + 1
    return edges.cumsum()[:-1]


def phrase_ends(name: str, strengths: Floats, ends: Ints) -> Figure:
    """How often an interval between two phrases is stronger than one within a phrase (the AUC)."""
    others = np.sort(np.delete(strengths, ends).round(9))
    below = sum(np.searchsorted(others, strengths[ends].round(9), it) for it in ("left", "right"))
    value = float(np.mean(below) / 2 / len(others)) if len(others) else 0.5
    return Figure(f"phrase ends by {name}", value, 0.5, len(ends))
