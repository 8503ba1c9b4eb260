"""Nearest-neighbour classification of tunes, and the motifs that two tunes share."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.exceptions import MelogramError, unknown
from melogram.scores.piece import Piece
from melogram.slg.methods import Search
from melogram.tasks.compressing.inputs import Input

Combine = Literal["sum", "vote", "thesis-vote"]
_SHOWN_MOTIFS = 3


def labelled(pieces: Sequence[Piece], combine: Combine) -> Ints:
    """Return the indices of the labelled pieces. Refuse fewer than two, or an unknown `combine`."""
    if combine not in get_args(Combine):
        raise MelogramError(unknown("way to combine", combine, get_args(Combine)))
    known = np.flatnonzero([piece.label is not None for piece in pieces])
    if len(known) < 2:
        raise MelogramError(
            f"{len(known)} of the {len(pieces)} pieces have a label, and at least 2 must: give "
            f"labels, as rows such as '{pieces[0].name},family'"
        )
    return known


def classify(
    pieces: Sequence[Piece], tables: list[Floats], combine: Combine
) -> list[dict[str, Any]]:
    """Predict each piece's label from its nearest labelled neighbour, other than itself.

    `tables` has a (pieces, labelled pieces) distance matrix for each measure. With 'sum' the
    matrices are averaged, and otherwise the measures vote. The result has a row for each piece.
    """
    known = labelled(pieces, combine)
    names, labels = np.unique([str(pieces[at].label) for at in known], return_inverse=True)
    mean = sum(tables) / len(tables) + np.zeros_like(tables[0])
    mean[known, np.arange(len(known))] = np.inf
    nearest = mean.argmin(axis=1)
    if combine != "sum":
        votes = _votes(tables, mean, known, labels, hold_out=combine == "vote")
        winners = votes[:, labels] >= votes.max(axis=1, keepdims=True) - 1e-12
        nearest = np.where(winners, mean, np.inf).argmin(axis=1)
    return [
        {"piece": piece.name, "label": piece.label, "predicted": str(names[labels[other]])}
        | {"nearest": pieces[known[other]].name, "distance": float(mean[at, other])}
        for at, (piece, other) in enumerate(zip(pieces, nearest, strict=True))
    ]


def _votes(
    tables: list[Floats], mean: Floats, known: Ints, labels: Ints, *, hold_out: bool
) -> Floats:
    """Return the weighted votes for each label, as an array of shape (pieces, labels).

    Each measure votes for the label of the nearest tune, weighted by the measure's leave-one-out
    accuracy. With `hold_out`, that accuracy is computed without the tune that is being classified.
    `known` holds the indices of the labelled pieces, and `labels` the number of each one's label.
    """
    every, votes = np.arange(len(mean)), np.zeros((len(mean), labels.max() + 1))
    for table in tables:
        # Sizes are whole numbers, so ties are many. The other measures settle them.
        keys = table + 1e-9 * mean
        first = keys.argmin(axis=1)
        keys[every, first] = np.inf
        right, otherwise = (labels[it[known]] == labels for it in (first, keys.argmin(axis=1)))
        weights = np.full(len(mean), right.mean())
        if hold_out:
            change = np.bincount(first[known], otherwise * 1.0 - right, len(known))
            weights[known] = (right.sum() - right + change) / (len(known) - 1)
        votes[every, labels[first]] += weights + 1e-9
    return votes


def shared_motifs(one: Piece, other: Piece) -> str:
    """Describe the longest passages that two tunes share, as ranges of notes: '1-9 = 4-12'.

    A passage is shared if one rule covers it in both, in a grammar of their diatonic intervals.
    """
    pair = Input.of_pieces("", [one.melody, other.melody], "diatonic-interval")
    uses: dict[int, dict[int, tuple[int, int]]] = {}
    for rule, _, _, string, low, high in sorted(pair.compress(Search("zz"), False).places()):
        uses.setdefault(rule, {}).setdefault(string, (low + 1, high + 2))
    shown: list[tuple[int, ...]] = []
    both = [(*it[0], *it[1]) for it in uses.values() if len(it) == 2]
    for low, high, *theirs in sorted(both, key=lambda it: it[0] - it[1]):
        if not any(it[0] <= low and high <= it[1] for it in shown):
            shown.append((low, high, *theirs))
    return "; ".join("{}-{} = {}-{}".format(*it) for it in shown[:_SHOWN_MOTIFS])
