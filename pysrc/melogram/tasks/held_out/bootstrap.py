"""Percentile bootstrap intervals for rates that are summed over pieces."""

from collections.abc import Sequence

import numpy as np

from melogram.arrays import Floats
from melogram.models.message import Message

_RESAMPLES = 2000
_PERCENTILES = (2.5, 97.5)


def by_piece(message: Message, values: Sequence[Sequence[float] | Floats]) -> Floats:
    """Sum each row of values, which has one for each sentence, over the sentences of each piece."""
    number = {name: at for at, name in enumerate(dict.fromkeys(it.name for it in message.melodies))}
    pieces = [number[melody.name] for melody in message.melodies]
    return np.array([np.bincount(pieces, row) for row in values])


def intervals(amounts: Floats, sizes: Floats, seed: int) -> list[dict[str, float]]:
    """Give 95% intervals for some rates, and for how far each lies above the first.

    Parameters
    ----------
    amounts : (rates, pieces)
        What each piece adds to each rate's numerator.
    sizes : (rates, pieces), or (pieces,) if they are the same for every rate
        What it adds to the denominator.
    seed
        Fixes the resamples of the pieces. The same ones serve every rate, so the differences are
        paired.
    """
    random, count = np.random.default_rng(seed), amounts.shape[1]
    totals = np.vstack([amounts, np.broadcast_to(sizes, amounts.shape)])
    sums = np.array(
        [totals[:, random.integers(count, size=count)].sum(axis=1) for _ in range(_RESAMPLES)]
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        rates = np.divide(*np.hsplit(sums, 2))
        # One piece says nothing of how pieces vary.
        rates *= 1.0 if count > 1 else np.nan
        low, high = np.percentile(rates, _PERCENTILES, axis=0)
        behind_low, behind_high = np.percentile(rates - rates[:, :1], _PERCENTILES, axis=0)
    columns = np.array([low, high, behind_low, behind_high])
    names = ("low", "high", "difference_low", "difference_high")
    return [dict(zip(names, row, strict=True)) for row in columns.T.tolist()]
