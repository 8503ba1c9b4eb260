"""Several models' codes for one message, side by side."""

import time
import warnings
from collections.abc import Mapping
from typing import Any

from melogram import runtime
from melogram.exceptions import GrammarError, MelogramWarning
from melogram.models.base import Model, UnderivableError
from melogram.models.message import Message, Unit
from melogram.scores.corpus import Corpus

Row = dict[str, Any]


def compare(corpus: Corpus, models: Mapping[str, Model], unit: Unit, *, drop: bool) -> list[Row]:
    """A row for each model, the shortest code first.

    With `drop`, the melodies that some model cannot derive are left out for all of them.
    """
    pieces = list(corpus)
    while True:
        results = _code(Message.of(pieces, unit), models, drop=drop)
        lost = frozenset[str]().union(*(it for it in results if isinstance(it, frozenset)))
        if not lost:
            break
        pieces = [piece for piece in pieces if piece.name not in lost]
        if not pieces:
            raise GrammarError("no melody is left: each is underivable by one of the models")
        names = ", ".join(sorted(lost))
        warnings.warn(f"dropped as underivable: {names}", MelogramWarning, stacklevel=3)
    counts = {"pieces": len(pieces), "skipped": corpus.skipped + len(corpus) - len(pieces)}
    rows = [row | counts | {"unit": unit} for row in results if isinstance(row, dict)]
    return sorted(rows, key=lambda row: row["bits"])


def _code(
    message: Message, models: Mapping[str, Model], *, drop: bool
) -> list[Row | frozenset[str]]:
    def code(name: str) -> Row | frozenset[str]:
        began = time.perf_counter()
        try:
            with runtime.task(name):
                length = models[name].code_length(message)
        except UnderivableError as error:
            if not drop:
                raise
            return error.pieces
        advance()
        return {
            "model": name,
            "bits_per_note": length.bits / message.notes,
            "bits": length.bits,
            "opening_bits": length.opening_bits,
            "side_bits": length.side_bits,
            "notes": message.notes,
            "seconds": time.perf_counter() - began,
            "converged": length.converged,
        }

    with runtime.task("Fitting models", len(models)) as advance:
        return runtime.parallel(code, list(models))
