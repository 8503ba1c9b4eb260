"""Measuring how well parse trees, a straight-line grammar and marked phrases agree.

A span `(low, high)` covers a voice's intervals `low:high`, and so its notes `low` to `high`. Every
measure has a chance level, which is its mean if each occurrence of a rule, or each phrase boundary,
were placed at random in the voice. The argument `intervals` is the voice's number of intervals.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Floats, Ints, offsets
from melogram.tasks.parsing.parses import Parses

Span = tuple[int, int]


class Figure(NamedTuple):
    """One measure of agreement: its mean over a number of `cases`, and its chance level."""

    measure: str
    value: float
    chance: float
    cases: int


def _in_voice(sentences: Sequence[Parses]) -> Iterator[tuple[Parses, int, int]]:
    """Yield each sentence's parses, with the indices in the voice of its first and last notes."""
    first = offsets([len(parses.melody) for parses in sentences]).tolist()
    return zip(sentences, first, (it - 1 for it in first[1:]), strict=False)


def constituents(sentences: Sequence[Parses]) -> set[Span]:
    """Return the spans of two or more intervals in the best parses, except the root symbol's."""
    spans = set()
    for parses, first, last in _in_voice(sentences):
        root = parses[0].root
        for node, _ in root.walk():
            if node.symbol != root.symbol:
                spans.add(
                    (first + node.begin, min(first + node.end - 1 + parses[0].reaches_on, last))
                )
    return {(low, high) for low, high in spans if high - low > 1}


def posteriors(sentences: Sequence[Parses]) -> dict[Span, float]:
    """Map each span to the posterior probability of the likeliest constituent over it.

    The start symbol is not counted, whatever its arguments.
    """
    by_span: dict[Span, float] = {}
    for parses, first, last in _in_voice(sentences):
        start = parses[0].root.symbol.partition("(")[0]
        for row in parses.span_rows():
            low = first + row["first_note"] - 1
            span = (low, min(first + row["last_note"] - 1 + parses[0].reaches_on, last))
            if row["symbol"].partition("(")[0] != start:
                by_span[span] = max(by_span.get(span, 0.0), row["posterior"])
    return by_span


def chance_posteriors(by_span: Mapping[Span, float], intervals: int) -> Floats:
    """Return the mean posterior of all possible spans of each length, indexed by length."""
    lengths = np.array([high - low for low, high in by_span], np.int64)
    totals = np.bincount(lengths, list(by_span.values()), intervals + 1)
    return np.asarray(totals / np.arange(intervals + 1, 0, -1))


def _crossed(tree: set[Span], length: int, intervals: int) -> Bools:
    """Tell for each starting position whether a span of `length` crosses a span of `tree`."""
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
    tree: set[Span], rules: set[Span], by_span: Mapping[Span, float], intervals: int
) -> Iterator[Figure]:
    """Yield the measures of agreement between the spans of a tree and those of some rules.

    Precision is the fraction of the rules' spans that are in the tree, and recall is the reverse.
    Crossing is the fraction of the rules' spans that cross a constituent, and posterior is their
    mean in `by_span`, the result of `posteriors`.
    """
    ours, theirs = (Counter(high - low for low, high in it) for it in (tree, rules))
    places = {length: intervals - length + 1 for length in (*ours, *theirs)}
    if rules:
        crossed = {length: _crossed(tree, length, intervals) for length in theirs}
        expected = chance_posteriors(by_span, intervals)
        pairs = [
            [
                ((low, high) in tree, ours[high - low] / places[high - low]),
                (crossed[high - low][low], crossed[high - low].mean()),
                (by_span.get((low, high), 0.0), expected[high - low]),
            ]
            for low, high in rules
        ]
        means = np.mean(pairs, axis=0).tolist()
        for name, (value, chance) in zip(
            ("precision", "crossing", "posterior"), means, strict=True
        ):
            yield Figure(f"bracket {name}", value, chance, len(rules))
    if tree:
        hits = sum(count * theirs[length] / places[length] for length, count in ours.items())
        yield Figure("bracket recall", len(tree & rules) / len(tree), hits / len(tree), len(tree))


def openness(spans: set[Span], intervals: int) -> Floats:
    """Return a boundary strength for each interval: minus the number of spans that cover it."""
    edges = np.zeros(intervals + 1)
    for low, high in spans:
        edges[low], edges[high] = edges[low] - 1, edges[high] + 1
    return edges.cumsum()[:-1]


def phrase_ends(name: str, strengths: Floats, ends: Ints) -> Figure:
    """Return the area under the ROC curve for finding phrase boundaries by their strength.

    `strengths` has a value for each interval, and `ends` holds the indices of the intervals that
    lie between two phrases.
    """
    others = np.sort(np.delete(strengths, ends).round(9))
    below = sum(np.searchsorted(others, strengths[ends].round(9), it) for it in ("left", "right"))
    value = float(np.mean(below) / 2 / len(others)) if len(others) else 0.5
    return Figure(f"phrase ends by {name}", value, 0.5, len(ends))
