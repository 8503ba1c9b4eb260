"""Scoring each annotated melody, and summing those scores up."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from melogram.arrays import Floats
from melogram.exceptions import MelogramError, MelogramWarning
from melogram.inference.constraints import ROOT, UNKNOWN, Span
from melogram.models.annotations import constraints_of
from melogram.models.base import Trained
from melogram.models.message import Message, Unit, lines_of, place_of
from melogram.scores.piece import Piece
from melogram.tasks.evaluating import baselines, measures
from melogram.tasks.held_out import bootstrap
from melogram.tasks.parsing.parses import Parse, parser
from melogram.tasks.training import Choice

Row = dict[str, Any]
# Each measure is the sum of one column of the melodies' rows over the sum of another. With no
# second column, it is a mean over the melodies that have the first.
OF_TREES = {"head_accuracy": ("head_accuracy", None), "span_accuracy": ("span_accuracy", None)}
OF_PHRASES = {
    "f1": ("right", "mean_ends"),
    "precision": ("right", "found"),
    "recall": ("right", "marked"),
}


class _Tree(NamedTuple):
    """A tree that a model or a rule has found: each note's parent, and the constituents."""

    parents: list[int]
    spans: set[Span]


def annotated(pieces: Sequence[Piece], *, phrases: bool) -> list[Piece]:
    """List the voices that have a tree to score against, or marked phrases."""
    lines = lines_of(pieces)
    if phrases and any(it.phrases_guessed for it in lines):
        raise MelogramError(
            "guessed phrases are grouping's own, so they cannot be scored against: "
            "drop --phrases guess, and give scores that mark their phrases"
        )
    kept = [it for it in lines if (it.top in it.marked if phrases else constraints_of(it))]
    what = "marked phrases" if phrases else "tree"
    if not kept:
        raise MelogramError(
            f"the source has no {what} to score against"
            + ": give a treebank, such as a note list with a column 'parent'" * (not phrases)
        )
    if bare := len(lines) - len(kept):
        text = f"{bare:,} of the {len(lines):,} melodies have no {what}, and are not scored"
        warnings.warn(text, MelogramWarning, stacklevel=3)
    return kept


def by_baseline(name: str, melodies: Sequence[Piece]) -> list[Row]:
    """Score a rule of thumb on each melody."""

    def row(melody: Piece, found: list[int]) -> Row:
        if name in baselines.OF_PHRASES:
            return _phrase_row(melody, found)
        return _tree_row(melody, _Tree(found, measures.spans_of(found)))

    return [row(melody, baselines.EVERY[name](melody)) | {"seen": 0} for melody in melodies]


def by_model(choice: Choice, unit: Unit | None, *, phrases: bool) -> list[Row]:
    """Score a model on each of the melodies that were chosen for it, which it is shown bare.

    `seen` is None under a model that was fitted beforehand and keeps no record of its melodies.
    """
    wholes = {(it.name, it.top): it for it in choice.pieces}

    def work(fitted: Trained, message: Message) -> list[tuple[Any, bool]]:
        bare = Message(tuple(_bare(it, phrases=phrases) for it in message.melodies), message.unit)
        found = fitted.phrases(bare) if phrases else [it[0] for it in parser(1)(fitted, bare)]
        keys = [(it.name, it.top) for it in message.melodies]
        seen = {key: fitted.has_seen(wholes[key]) for key in dict.fromkeys(keys)}
        return list(zip(found, map(seen.__getitem__, keys), strict=True))

    answers, seen = {key: list[Any]() for key in wholes}, dict[tuple[str, int], int | None]()
    is_known = not isinstance(choice.model, Trained) or choice.model.is_conditional
    for sentence, (found, is_seen) in choice.applied(
        work, "melody" if phrases else unit or "melody"
    ):
        answers[key := (sentence.name, sentence.top)].append(found)
        seen[key] = int(is_seen) if is_known else None
    return [
        (_phrase_row(it, answers[key][0]) if phrases else _tree_row(it, _joined(answers[key])))
        | {"seen": seen[key]}
        for key, it in wholes.items()
    ]


def _bare(melody: Piece, *, phrases: bool) -> Piece:
    """Take away a melody's tree, and its phrase marks too if they are what is to be found."""
    if not phrases:
        return replace(melody, trees={})
    notes = melody.notes.copy()
    notes["phrase"] = 1
    return replace(melody, notes=notes, marked=frozenset(), trees={})


def _joined(parses: Sequence[Parse]) -> _Tree:
    """Lay the trees of a melody's sentences end to end."""
    parents, spans = list[int](), set[Span]()
    for parse in parses:
        start = len(parents)
        parents += [start + it - 1 if it else ROOT for it in parse.parents]
        spans.update((start + it.begin, start + it.end) for it, _ in parse.root.walk())
    return _Tree(parents, spans)


def _place(melody: Piece) -> Row:
    return {"piece": melody.name, "voice": place_of(melody)["voice"]}


def _tree_row(melody: Piece, found: _Tree) -> Row:
    true, structural, units = constraints_of(melody)
    # Several roots are annotated as structural notes, and the constituents below them are known.
    rooted = np.where(structural & (true == UNKNOWN), ROOT, true).tolist()
    figures = {
        "head_accuracy": measures.head_accuracy(found.parents, true.tolist()),
        "span_accuracy": measures.span_accuracy(found.spans, units)
        if UNKNOWN in rooted
        else measures.span_accuracy(measures.spans_of(found.parents), measures.spans_of(rooted)),
    }
    known = {name: None if np.isnan(value) else value for name, value in figures.items()}
    return _place(melody) | {"notes": int((true != UNKNOWN).sum())} | known


def _phrase_row(melody: Piece, numbers: list[int]) -> Row:
    """Count the phrase ends that are found, marked, and both. The last note is none of them."""
    found, marked = np.diff(numbers) != 0, np.diff(melody.notes["phrase"]) != 0
    ends = {"right": found & marked, "found": found, "marked": marked}
    row: Row = {name: int(it.sum()) for name, it in ends.items()}
    mean = (row["found"] + row["marked"]) / 2
    return _place(melody) | {"notes": len(melody)} | row | {"mean_ends": mean}


def _amounts(rows: Sequence[Row], amount: str, size: str | None) -> Floats:
    """Give what each melody adds to a measure's numerator, and to its denominator."""
    return np.array(
        [(it[amount] or 0, it[size] if size else it[amount] is not None) for it in rows], np.float64
    ).T


def totals(rows: Sequence[Row]) -> Row:
    """Give each measure over all the melodies."""
    wanted = OF_PHRASES if "marked" in rows[0] else OF_TREES
    sums = {name: _amounts(rows, *columns).sum(axis=1) for name, columns in wanted.items()}
    return {name: float(amount / size) if size else None for name, (amount, size) in sums.items()}


def counts(rows: Sequence[Row]) -> Row:
    """Count some melodies, and those that the model has learned from, if that is known."""
    seen = [row["seen"] for row in rows]
    return {"pieces": len(rows), "seen": None if None in seen else sum(seen)}


def warn_if_seen(name: str, rows: Sequence[Row]) -> None:
    """Warn if a model has learned from some of the melodies that it is scored on."""
    if seen := counts(rows)["seen"]:
        text = f"{name} was trained on {seen:,} of the {len(rows):,} pieces"
        warnings.warn(f"{text}, so its figures are not held out", MelogramWarning, stacklevel=3)


def summary(by_name: dict[str, list[Row]], seed: int) -> list[Row]:
    """Give a row for each measure of each model, with intervals paired with the first model."""
    rows, first = [], next(iter(by_name.values()))
    values = [totals(own) for own in by_name.values()]
    for measure, columns in (OF_PHRASES if "marked" in first[0] else OF_TREES).items():
        amounts, sizes = np.stack([_amounts(own, *columns) for own in by_name.values()], axis=1)
        intervals = bootstrap.intervals(amounts, sizes, seed)
        figures = np.array([it[measure] for it in values], np.float64)
        for (name, own), value, interval in zip(by_name.items(), figures, intervals, strict=True):
            low, high, *differences = interval.items()
            row = {"measure": measure, "model": name, "value": value} | dict([low, high])
            row |= {"difference": value - figures[0]} | dict(differences)
            rows.append(row | counts([it for it in own if it[columns[0]] is not None]))
    return rows
