"""Comparing the code lengths that several models give to the same melodies."""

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
TERMS += ["given", "target", "codes"]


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
    """Return a row of results for each model, with the shortest code first.

    If there are `splits`, the bits are those of their held-out test sets, and the rows also have
    bootstrap confidence intervals. With `drop`, a piece that any model cannot derive is left out
    for all of them. `skipped` is the number of pieces that were left out before this call.
    """
    dropped: set[str] = set()

    def message(subset: Sequence[Piece]) -> Message:
        if not (kept := [piece for piece in subset if piece.name not in dropped]):
            raise GrammarError("no melody is left: each is underivable by one of the models")
        return Message.of(kept, unit)

    while True:
        tested = [split for split in splits if any(it.name not in dropped for it in split[1])]
        pairs = [(message(train), message(test)) for train, test in tested or splits]
        coded = (
            Message(sum((test.melodies for _, test in pairs), ())) if splits else message(pieces)
        )
        results = _code(models, coded, pairs, drop=drop)
        failures = [result for result in results if isinstance(result, UnderivableError)]
        if not failures:
            break
        dropped = dropped.union(*(failure.pieces for failure in failures))
    if dropped:
        warnings.warn(
            f"dropped as underivable: {', '.join(sorted(dropped))}", MelogramWarning, stacklevel=3
        )
    rows = sorted((row for row in results if isinstance(row, dict)), key=lambda row: row["bits"])
    melody_bits = [row.pop("melody_bits") for row in rows]
    if splits:
        totals = bootstrap.by_piece(coded, [list(map(len, coded.melodies)), *melody_bits])
        intervals = bootstrap.intervals(totals[1:], totals[0], seed)
        for row, interval in zip(rows, intervals, strict=True):
            row |= {"difference": row["bits_per_note"] - rows[0]["bits_per_note"]} | interval
    counts = {"pieces": len({it.name for it in coded.melodies}), "skipped": skipped + len(dropped)}
    return [row | counts | {"unit": unit} for row in rows]


def piece_bits(
    model: Model, train: Sequence[Piece] | None, test: Sequence[Piece], unit: Unit
) -> Row:
    """Return the fields of one model's `CodeLength` for `test`, and a breakdown by piece.

    If `train` is given, the model is fitted to it and `test` is held out. `by_piece` has a row for
    each piece: its number of notes, its bits, and its bits without the opening and side bits.
    """
    message = Message.of(test, unit)
    length, bits = (
        model.shares(message) if train is None else model.held_out(Message.of(train, unit), message)
    )
    openings = np.zeros(len(bits))
    if length.opening_bits:
        counts = None if train is None else Message.of(train, unit).opening_counts
        openings = message.opening_shares if counts is None else message.opening_information(counts)
    extras = topped_up(openings, CodeLength(length.opening_bits + length.side_bits), message)
    rows = [np.array([len(it) for it in message.melodies], np.float64), bits, bits - extras]
    return asdict(length) | {"by_piece": bootstrap.by_piece(message, rows).T.tolist()}


def _code(
    models: Mapping[str, Model],
    coded: Message,
    splits: list[tuple[Message, Message]],
    *,
    drop: bool,
) -> list[Row | UnderivableError]:
    """Code the message with each model, and return each one's row, or with `drop` its error."""

    def code(name: str) -> Row | UnderivableError:
        began, bits = time.perf_counter(), None
        try:
            with runtime.task(name):
                if splits:
                    length, bits = _held_out(models[name], splits)
                else:
                    length = models[name].code_length(coded)
        except UnderivableError as error:
            if drop:
                return error
            hint = "--drop-underivable leaves such melodies out, for every model"
            raise UnderivableError(f"{error}. {hint}", error.pieces) from None
        advance()
        return _row(name, length, coded.notes, time.perf_counter() - began) | {"melody_bits": bits}

    with runtime.task("Fitting models", len(models)) as advance:
        return runtime.parallel(code, list(models))


def _held_out(model: Model, splits: list[tuple[Message, Message]]) -> tuple[CodeLength, Floats]:
    """Return the code length summed over the splits, and the bits of each test melody in order."""
    results = runtime.parallel(lambda split: model.held_out(*split), splits)
    lengths = [length for length, _ in results]
    total = CodeLength(
        sum(it.bits for it in lengths),
        sum(it.opening_bits for it in lengths),
        sum(it.side_bits for it in lengths),
        all(it.converged for it in lengths),
    )
    return total, np.concatenate([bits for _, bits in results])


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
