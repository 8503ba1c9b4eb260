"""Several models' codes for one message, side by side."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import GrammarError, MelogramError, MelogramWarning
from melogram.models.base import CodeLength, Model, UnderivableError, topped_up
from melogram.models.message import Message, Unit
from melogram.scores.piece import Piece
from melogram.tasks.held_out import bootstrap
from melogram.tasks.held_out.splits import Split

Row = dict[str, Any]
# Two rows of bits can be compared only if they agree in these columns.
TERMS = ["every", "voice", "ties", "chords", "repeats", "phrases", "unit", "folds", "test", "group"]
TERMS += ["codes"]


def check_comparable(models: Mapping[str, Model]) -> None:
    """Refuse models that do not all code the same things."""
    by_message = {model.coded: name for name, model in models.items()}
    if len(by_message) > 1:
        which = "; ".join(f"{name} codes {coded}" for coded, name in by_message.items())
        raise MelogramError(f"these models' bits cannot be compared ({which}): run them apart")


def compare(
    pieces: Sequence[Piece],
    models: Mapping[str, Model],
    unit: Unit,
    *,
    splits: Sequence[Split],
    seed: int = 0,
    drop: bool = False,
    skipped: int = 0,
) -> list[Row]:
    """A row for each model, the shortest code first.

    If there are `splits`, the bits are held out. With `drop`, the melodies that some model cannot
    derive are left out for all of them.
    """
    lost: set[str] = set()

    def message(some: Sequence[Piece]) -> Message:
        if not (kept := [piece for piece in some if piece.name not in lost]):
            raise GrammarError("no melody is left: each is underivable by one of the models")
        return Message.of(kept, unit)

    while True:
        tested = [split for split in splits if any(it.name not in lost for it in split[1])]
        pairs = [(message(train), message(test)) for train, test in tested or splits]
        coded = (
            Message(sum((test.melodies for _, test in pairs), ())) if splits else message(pieces)
        )
        results = _code(models, coded, pairs, drop=drop)
        failures = [result for result in results if isinstance(result, UnderivableError)]
        if not failures:
            break
        lost = lost.union(*(failure.pieces for failure in failures))
    if lost:
        warnings.warn(
            f"dropped as underivable: {', '.join(sorted(lost))}", MelogramWarning, stacklevel=3
        )
    rows = sorted((row for row in results if isinstance(row, dict)), key=lambda row: row["bits"])
    shares = [row.pop("shares") for row in rows]
    if splits:
        totals = bootstrap.by_piece(coded, [list(map(len, coded.melodies)), *shares])
        intervals = bootstrap.intervals(totals[1:], totals[0], seed)
        for row, interval in zip(rows, intervals, strict=True):
            row |= {"difference": row["bits_per_note"] - rows[0]["bits_per_note"]} | interval
    counts = {"pieces": len({it.name for it in coded.melodies}), "skipped": skipped + len(lost)}
    return [row | counts | {"unit": unit} for row in rows]


def piece_bits(
    model: Model, train: Sequence[Piece] | None, test: Sequence[Piece], unit: Unit
) -> Row:
    """Give one model's code for some pieces, held out if there is a `train`, and its parts.

    `by_piece` has each piece's notes, its bits, and those without its opening and side bits.
    """
    message = Message.of(test, unit)
    length, shares = (
        model.shares(message) if train is None else model.held_out(Message.of(train, unit), message)
    )
    openings = np.zeros(len(shares))
    if length.opening_bits:
        counts = None if train is None else Message.of(train, unit).opening_counts
        openings = message.opening_shares if counts is None else message.opening_information(counts)
    extras = topped_up(openings, CodeLength(length.opening_bits + length.side_bits), message)
    rows = [np.array([len(it) for it in message.melodies], np.float64), shares, shares - extras]
    return asdict(length) | {"by_piece": bootstrap.by_piece(message, rows).T.tolist()}


def _code(
    models: Mapping[str, Model],
    coded: Message,
    splits: list[tuple[Message, Message]],
    *,
    drop: bool,
) -> list[Row | UnderivableError]:
    def code(name: str) -> Row | UnderivableError:
        began, shares = time.perf_counter(), None
        try:
            with runtime.task(name):
                if splits:
                    length, shares = _held_out(models[name], splits)
                else:
                    length = models[name].code_length(coded)
        except UnderivableError as error:
            if drop:
                return error
            hint = "--drop-underivable leaves such melodies out, for every model"
            raise UnderivableError(f"{error}. {hint}", error.pieces) from None
        advance()
        return _row(name, length, coded.notes, time.perf_counter() - began) | {"shares": shares}

    with runtime.task("Fitting models", len(models)) as advance:
        return runtime.parallel(code, list(models))


def _held_out(model: Model, splits: list[tuple[Message, Message]]) -> tuple[CodeLength, Floats]:
    """The sum over the splits, and the share of each test melody in their order."""
    found = runtime.parallel(lambda split: model.held_out(*split), splits)
    lengths = [length for length, _ in found]
    total = CodeLength(
        sum(it.bits for it in lengths),
        sum(it.opening_bits for it in lengths),
        sum(it.side_bits for it in lengths),
        all(it.converged for it in lengths),
    )
    return total, np.concatenate([shares for _, shares in found])


def _row(name: str, length: CodeLength, notes: int, seconds: float) -> Row:
    return {
        "model": name,
        "bits_per_note": length.bits / max(notes, 1),
        "bits": length.bits,
        "opening_bits": length.opening_bits,
        "side_bits": length.side_bits,
        "notes": notes,
        "seconds": seconds,
        "converged": length.converged,
    }
