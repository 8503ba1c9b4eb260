"""Scoring each annotated melody, and summing those scores up."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from melogram.arrays import Floats
from melogram.exceptions import MelogramError, MelogramWarning
from melogram.inference.constraints import ROOT, UNKNOWN
from melogram.models.annotations import constraints_of
from melogram.models.base import Trained
from melogram.models.message import Message, Unit, lines_of
from melogram.scores.piece import Piece
from melogram.tasks.evaluating import baselines, measures
from melogram.tasks.held_out import bootstrap
from melogram.tasks.parsing.parses import parser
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


def annotated(pieces: Sequence[Piece], *, phrases: bool) -> list[Piece]:
    """List the voices that have a tree to score against, or marked phrases."""
    lines = lines_of(pieces)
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
    row = _phrase_row if name in baselines.OF_PHRASES else _tree_row
    return [row(melody, baselines.EVERY[name](melody)) | {"seen": 0} for melody in melodies]


def by_model(choice: Choice, unit: Unit | None, *, phrases: bool) -> list[Row]:
    """Score a model on each of the melodies that were chosen for it, which it is shown bare."""

    def work(fitted: Trained, message: Message) -> list[tuple[list[int], bool]]:
        bare = Message(tuple(replace(it, trees={}) for it in message.melodies), message.unit)
        if phrases:
            found = [it.tolist() for it in fitted.phrases(bare)]
        else:
            found = [it[0].parents for it in parser(1)(fitted, bare)]
        return list(zip(found, map(fitted.has_seen, message.melodies), strict=True))

    answers = {(it.name, it.top): list[int]() for it in choice.pieces}
    seen = set()
    for sentence, (found, is_seen) in choice.applied(
        work, "melody" if phrases else unit or "melody"
    ):
        whole = answers[key := (sentence.name, sentence.top)]
        whole += found if phrases else [len(whole) + it - 1 if it else ROOT for it in found]
        seen |= {key} if is_seen else set()
    row = _phrase_row if phrases else _tree_row
    return [
        row(it, answers[it.name, it.top]) | {"seen": int((it.name, it.top) in seen)}
        for it in choice.pieces
    ]


def _tree_row(melody: Piece, parents: list[int]) -> Row:
    true, _, units = constraints_of(melody)
    figures = {
        "head_accuracy": measures.head_accuracy(parents, true.tolist()),
        "span_accuracy": measures.span_accuracy(parents, true.tolist(), units),
    }
    known = {name: None if np.isnan(value) else value for name, value in figures.items()}
    return {"piece": melody.name, "notes": int((true != UNKNOWN).sum())} | known


def _phrase_row(melody: Piece, numbers: list[int]) -> Row:
    """Count the phrase ends that are found, marked, and both. The last note is none of them."""
    found, marked = np.diff(numbers) != 0, np.diff(melody.notes["phrase"]) != 0
    counts = {"right": found & marked, "found": found, "marked": marked}
    row: Row = {name: int(it.sum()) for name, it in counts.items()}
    mean = (row["found"] + row["marked"]) / 2
    return {"piece": melody.name, "notes": len(melody)} | row | {"mean_ends": mean}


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
            rows.append(row | {"pieces": len(own), "seen": sum(it["seen"] for it in own)})
    return rows
