"""What a listener expects after each note, without being told the key.

In a known key, the next pitch comes from a weighted geometric mean of the long-term experts, raised
for the pitches that this melody has already had in the same context. The key is a hidden state. Its
posterior follows the notes so far, and the prediction is the mean over all 24 keys.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from melogram import runtime
from melogram.arrays import Bools, Floats, Ints
from melogram.models.listener.counts import (
    EXPERTS,
    KEYS,
    WIDEST,
    Contexts,
    Counts,
    contexts_of,
    degrees_of,
)
from melogram.scores.piece import Piece

PITCHES = np.arange(128)
# The short-term memory has contexts of so many pitches.
REPEATS = {f"repeat{order}": order for order in range(4)}
# The weights without and with the metre. They maximise the likelihood of held-out folk songs and
# chorales in their own keys, and `benchmarks/listeners.py --weights` finds them again.
PLAIN = {"proximity": -0.14, "intervals": -0.15, "range": 0.31, "degrees": 0.74}
PLAIN |= {"repeat0": 0.16, "repeat1": 0.27, "repeat2": 0.29, "repeat3": 1.76}
METRICAL = {"proximity": -0.23, "intervals": -0.06, "range": 0.26, "degrees": 0.34, "metre": 0.44}
METRICAL |= {"repeat0": 0.17, "repeat1": 0.25, "repeat2": 0.28, "repeat3": 1.75}
# The probability, at each note, that the key is drawn afresh.
_MODULATION = 0.01
# What each semitone past the widest counted interval takes from the log of a pitch's probability.
_TAIL = 0.5
_NOTES_AT_ONCE = 256


def repeats(pitches: Ints, order: int) -> Floats:
    """Give log(1 + count) of each pitch after each note, with the shape (notes, 128).

    The count is of the times that the pitch has followed the last `order` pitches in this melody.
    """
    found, heard = np.zeros((len(pitches), len(PITCHES))), pitches.tolist()
    seen: dict[tuple[int, ...], Floats] = defaultdict(lambda: np.zeros(len(PITCHES)))
    for at in range(order, len(heard)):
        seen[tuple(heard[at - order : at])][heard[at]] += 1
        found[at] = seen[tuple(heard[at + 1 - order : at + 1])]
    return np.asarray(np.log1p(found))


def columns_of(origins: Ints) -> Ints:
    """Give the index in INTERVALS of the move from each of some pitches to each of the 128."""
    return np.asarray(np.clip(PITCHES - origins[:, None], -WIDEST, WIDEST) + WIDEST)


def tails(origins: Ints) -> Floats:
    """Give the log factor that shares the widest interval's probability with those beyond it."""
    return np.asarray(-_TAIL * np.maximum(np.abs(PITCHES - origins[:, None]) - WIDEST, 0))


def after_each_note(
    counts: Counts, weights: Mapping[str, float], melody: Piece, keys: Bools | None = None
) -> Floats:
    """Give the probability of each pitch after each note, with the shape (notes, 128).

    `weights` has the exponent of each of the EXPERTS that is used, and of REPEATS. `keys`, of shape
    (notes, KEYS), is True for the keys that each note is allowed to be in, and by default for all.
    """
    pitches, found = melody.pitches, np.zeros((len(melody), len(PITCHES)))
    contexts = Contexts(*(it[:, None] for it in contexts_of([melody], np.zeros_like(pitches))))
    contexts = contexts._replace(degree=degrees_of(contexts.pitch, np.arange(KEYS)))
    short = tails(pitches) + sum(weights[it] * repeats(pitches, n) for it, n in REPEATS.items())
    short = np.exp(short)
    allowed = np.ones((len(melody), KEYS), np.bool_) if keys is None else keys
    belief = counts.first_degrees[contexts.degree[0]] + 1.0
    for low in range(0, len(melody), _NOTES_AT_ONCE):
        runtime.checkpoint()
        span = slice(low, low + _NOTES_AT_ONCE)
        some = Contexts(*(it[span] for it in contexts))
        long = np.zeros((len(some.pitch), KEYS, 2 * WIDEST + 1))
        for name in (it for it in EXPERTS if it in weights):
            long += weights[name] * counts.log_probabilities(name, some)
        # Only the long-term factors depend on the key, and they have fewer columns than pitches.
        factors, columns = np.exp(long), columns_of(pitches[span])
        for at, (table, column) in enumerate(zip(factors, columns, strict=True), low):
            belief = ((1 - _MODULATION) * belief / belief.sum() + _MODULATION / KEYS) * allowed[at]
            totals = table @ np.bincount(column, short[at], table.shape[1])
            shares = belief / belief.sum() / totals
            found[at] = (shares @ table)[column] * short[at]
            if at + 1 < len(melody):
                belief = shares * table[:, column[pitches[at + 1]]]
    return found
