"""What the saved models of all families have in common."""

from collections.abc import Hashable
from pathlib import Path
from typing import get_args

import numpy as np

from melogram import saving
from melogram.arrays import Ints
from melogram.exceptions import MelogramError
from melogram.models.base import CodeLength, Trained, Training
from melogram.models.message import Unit
from melogram.pdcg import terms
from melogram.saving import Fields
from melogram.scores import readers


def check_path(path: Path) -> None:
    """Refuse to write a model under a score's suffix, or over a file of some other kind."""
    saving.check(path)
    if path.suffix.lower() in readers.FORMATS or (
        path.suffix.lower() != ".json" and path.is_file() and not saving.is_stored(path)
    ):
        raise MelogramError(f"{path}: a model is written as JSON, so give it the suffix .json")


def save(fitted: Trained, path: Path) -> None:
    """Write a model in its family's format."""
    check_path(path)
    kind, version, fields = fitted.stored()
    saving.write(path, saving.stored(kind, version, **fields).encode())


def training_from(stored: Fields) -> Training:
    """Rebuild a `Training` from what `dataclasses.asdict` made of it."""
    if stored["unit"] not in get_args(Unit):
        raise ValueError("its unit is unknown")
    length = None
    if parts := stored["length"]:
        bits, opening, side = (float(parts[it]) for it in ("bits", "opening_bits", "side_bits"))
        length = CodeLength(bits, opening, side, bool(parts["converged"]))
    history = tuple(map(float, stored["history"]))
    return Training(
        stored["unit"], int(stored["notes"]), history, bool(stored["converged"]), length
    )


def symbol_from(stored: object) -> Hashable:
    """Rebuild a symbol. JSON has made a list of a linked one."""
    return terms.plain(tuple(stored) if isinstance(stored, list) else stored)


def pitches_from(stored: list[int]) -> Ints:
    """Check a stored melody, which has one MIDI pitch or more."""
    pitches = np.array(stored, np.int64).reshape(len(stored))
    if not 0 <= pitches.min() <= pitches.max() < 128:
        raise ValueError("a pitch is not from 0 to 127")
    return pitches
