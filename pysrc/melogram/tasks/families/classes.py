"""Classification by code length: a model is fitted to each class, and the shortest code wins.

The classes have equal prior probability. A piece's own class is always fitted without it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import MelogramError
from melogram.models.base import Model
from melogram.models.message import Message
from melogram.scores.piece import Piece
from melogram.tasks.held_out import splits
from melogram.tasks.held_out.splits import Group, Split
from melogram.tasks.session import are_symbols


def check_choice(model: object, *, for_model: bool, for_distances: bool) -> None:
    """Refuse the options of one way to classify together with the other way."""
    if model is None and for_model:
        raise MelogramError("folds, given and target are for the classes' models: name a model")
    if model is not None and for_distances:
        raise MelogramError(
            "a model measures no distances: leave out viewpoint, method, transforms and combine"
        )


def classify(
    pieces: Sequence[Piece], model: Model, folds: int | None, seed: int, group: Group
) -> list[dict[str, Any]]:
    """Give a row for each piece, with the class whose model needs the fewest bits for it.

    The labelled pieces are held out one at a time, or in `folds`. The others are scored by models
    of all the labelled ones.
    """
    if are_symbols(pieces) or model.is_conditional:
        raise MelogramError("a model of each class needs notes, and a model that codes them")
    if group == "label":
        raise MelogramError(
            "a class that stays in one fold has no model: group by variants or none"
        )
    labels = sorted({it.label for it in pieces if it.label is not None})
    if len(labels) < 2:
        raise MelogramError(f"every labelled piece is of the class {labels[0]}: two are needed")
    dealt = None
    if folds is not None:
        dealt = splits.folds([it for it in pieces if it.label is not None], folds, seed, group)
    work = [
        (column, split)
        for column, label in enumerate(labels)
        for split in _splits(pieces, label, dealt)
        if split.train and split.test
    ]
    with runtime.task("Fitting a model to each class", len(work)) as advance:

        def scored(split: Split) -> Floats:
            bits = model.fit(Message.of(split.train)).bits(Message.of(split.test))
            advance()
            voices = [len(it.voices) for it in split.test]
            return np.add.reduceat(bits, np.cumsum(voices) - voices)

        found = runtime.parallel(scored, [split for _, split in work])
    row_of = {piece: at for at, piece in enumerate(pieces)}
    table = np.full((len(pieces), len(labels)), np.inf)
    for (column, split), bits in zip(work, found, strict=True):
        table[[row_of[it] for it in split.test], column] = bits
    return [_row(piece, bits, labels) for piece, bits in zip(pieces, table, strict=True)]


def _splits(pieces: Sequence[Piece], label: str, dealt: list[Split] | None) -> list[Split]:
    """Give the fits of one class's model, whose test sets together hold each piece once."""
    members = [it for it in pieces if it.label == label]
    if dealt is None:
        alone = [Split([it for it in members if it is not piece], [piece]) for piece in members]
        return [Split(members, [it for it in pieces if it.label != label]), *alone]
    held_out = [Split([it for it in train if it.label == label], test) for train, test in dealt]
    return [Split(members, [it for it in pieces if it.label is None]), *held_out]


def _row(piece: Piece, bits: Floats, labels: list[str]) -> dict[str, Any]:
    best, second = np.argsort(bits, kind="stable")[:2]
    if not np.isfinite(bits[best]):
        raise MelogramError(f"no class's model gives {piece.name} any probability")
    has_second = np.isfinite(bits[second])
    return {
        "piece": piece.name,
        "label": piece.label,
        "predicted": labels[best],
        "bits_per_note": float(bits[best]) / len(piece),
        "runner_up": labels[second] if has_second else None,
        "margin_bits": float(bits[second] - bits[best]) if has_second else None,
    }
