"""Scores on melodies that a model has not seen, and how sure they are."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import MelogramError
from melogram.models.base import CodeLength, Model
from melogram.models.message import Melody, Message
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
    train: Sequence[Melody], pieces: Sequence[Piece]
) -> Iterator[tuple[list[Melody], list[Piece]]]:
    """Some groups of the pieces, each after the training melodies that are none of its own."""
    known = [it.pitches.tobytes() if isinstance(it, Piece) else b"" for it in train]
    voices, met = [{line.pitches.tobytes() for line in it.lines} for it in pieces], set(known)
    seen = [at for at, own in enumerate(voices) if own & met]
    unseen = sorted(set(range(len(pieces))) - set(seen))
    for group in filter(None, [unseen, *(seen[fold::_APART] for fold in range(_APART))]):
        barred = set[bytes]().union(*(voices[at] for at in group))
        kept = [it for it, key in zip(train, known, strict=True) if key not in barred]
        yield kept, [pieces[at] for at in group]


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


def by_piece(tested: Message, shares: Sequence[Floats]) -> tuple[list[str], Floats]:
    """The pieces in order; and a row of their notes, and then one for each list of shares."""
    number = {name: at for at, name in enumerate(dict.fromkeys(it.name for it in tested.melodies))}
    piece, lengths = np.array([(number[it.name], len(it)) for it in tested.melodies]).T
    return list(number), np.array([np.bincount(piece, values) for values in (lengths, *shares)])


def intervals(totals: Floats, seed: int) -> list[dict[str, Any]]:
    """95% bootstrap intervals for some rates, and for how far each is above the first.

    `totals` has a column for each piece. Its first row is the divisor, and the others are divided.
    The same resamples of the pieces serve every row, so differences are paired.
    """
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
