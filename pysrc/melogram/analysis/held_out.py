"""Scores on melodies that a model has not seen, and how sure they are."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import MelogramError
from melogram.models.base import CodeLength, Model, Trained
from melogram.models.message import Melody, Message, Unit
from melogram.scores.piece import Piece

Splits = list[tuple[Sequence[Melody], Sequence[Melody]]]
_APART = 5
_RESAMPLES = 2000
_PERCENTILES = (2.5, 97.5)


def folds(pieces: Sequence[Melody], count: int, seed: int) -> Splits:
    """Deal the pieces at random into folds. Each split is the other folds, and then one."""
    if not 2 <= count <= len(pieces):
        raise MelogramError(
            f"folds must be from 2 to the number of pieces, {len(pieces)}, not {count}"
        )
    dealt = list(
        zip(pieces, np.random.default_rng(seed).permutation(len(pieces)) % count, strict=True)
    )
    return [
        ([it for it, own in dealt if own != fold], [it for it, own in dealt if own == fold])
        for fold in range(count)
    ]


def apart(
    model: Model, train: Sequence[Melody], pieces: Sequence[Piece], unit: Unit
) -> Iterator[tuple[Trained, list[Piece]]]:
    """Fit a model for each group of the pieces, to the training melodies that it lacks."""
    known = [it.pitches.tobytes() if isinstance(it, Piece) else b"" for it in train]
    voices, met = [{line.pitches.tobytes() for line in it.lines} for it in pieces], set(known)
    seen = [at for at, own in enumerate(voices) if own & met]
    unseen = sorted(set(range(len(pieces))) - set(seen))
    for group in filter(None, [unseen, *(seen[fold::_APART] for fold in range(_APART))]):
        barred = set[bytes]().union(*(voices[at] for at in group))
        kept = [it for it, key in zip(train, known, strict=True) if key not in barred]
        yield model.fit(Message.of(kept, unit)), [pieces[at] for at in group]


def score(model: Model, splits: list[tuple[Message, Message]]) -> tuple[CodeLength, Floats]:
    """The sum over the splits, and the share of each test melody in their order."""
    lengths, shares = zip(
        *runtime.parallel(lambda split: model.held_out(*split), splits), strict=True
    )
    parts = (
        sum(getattr(it, name) for it in lengths) for name in ("bits", "opening_bits", "side_bits")
    )
    bits, opening, side = parts
    return CodeLength(bits, opening, side, all(it.converged for it in lengths)), np.concatenate(
        shares
    )


def intervals(tested: Message, shares: list[Floats], seed: int) -> list[dict[str, Any]]:
    """95% bootstrap intervals for each model's bits per note, and for its lead over the first's.

    Pieces are resampled, and the same resamples serve every model, so differences are paired.
    """
    _, piece = np.unique([melody.name for melody in tested.melodies], return_inverse=True)
    lengths = np.array([len(melody) for melody in tested.melodies], np.float64)
    totals = np.array([np.bincount(piece, values) for values in (lengths, *shares)])
    random, count = np.random.default_rng(seed), totals.shape[1]
    sums = np.array(
        [totals[:, random.integers(count, size=count)].sum(axis=1) for _ in range(_RESAMPLES)]
    )
    with np.errstate(invalid="ignore"):
        rates = sums[:, 1:] / sums[:, :1]
        # One piece says nothing of how pieces vary.
        rates *= 1.0 if count > 1 else np.nan
        low, high = np.percentile(rates, _PERCENTILES, axis=0)
        behind_low, behind_high = np.percentile(rates - rates[:, :1], _PERCENTILES, axis=0)
        columns = np.array([low, high, behind_low, behind_high])
    names = ("low", "high", "difference_low", "difference_high")
    return [dict(zip(names, row, strict=True)) for row in columns.T.tolist()]
