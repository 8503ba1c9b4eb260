"""Whole predictive distributions as tables: for every note, and for what could follow the last.

A pitch's probability is conditional on there being a note, so that it means the same whether or not
the model knows the rhythm. The probability that the melody ends instead stands beside it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import LimitError
from melogram.libraries import pd
from melogram.models import onsets
from melogram.models.base import Distributions, Trained
from melogram.models.message import Message, place_of
from melogram.scores.piece import Piece
from melogram.tasks.extending import extended, written_length

_PITCHES = 128
# Each note takes 128 rows, of some 100 bytes each.
MAX_NOTES = 250_000
# Some time that is none of the usual inter-onset intervals.
_UNUSUAL = 1.1


class Predictions(NamedTuple):
    """For some places, the distribution over the 128 pitches and the probability of the end."""

    pitch: Floats
    end: Floats


def _conditioned(rows: Floats) -> Predictions:
    with np.errstate(invalid="ignore"):
        pitch = rows[:, :_PITCHES] / rows[:, :_PITCHES].sum(axis=1, keepdims=True)
    return Predictions(pitch, rows[:, _PITCHES].copy())


def check_size(notes: int) -> None:
    """Refuse a table of distributions that would not fit in memory."""
    if notes > MAX_NOTES:
        raise LimitError(
            f"the distributions of {notes:,} notes are too many for one table, which holds those "
            f"of {MAX_NOTES:,}: take fewer pieces at a time"
        )


def of_notes(fitted: Trained, message: Message) -> list[Predictions]:
    """Give the prediction for each note of each melody, with its own onset if that is coded."""
    found = []
    for pitch, onset in fitted.distributions(message):
        found.append(_conditioned(pitch[:-1]))
        if onset is not None:
            found[-1].end[1:] = onset[:-1, onsets.END]
    return found


def after_last(fitted: Trained, message: Message) -> list[Predictions]:
    """Give the prediction for what follows each melody."""
    found = fitted.distributions(message)
    pairs = list(zip(message.melodies, found, strict=True))
    return [_following(fitted, *pair, message) for pair in pairs]


def _following(fitted: Trained, melody: Piece, own: Distributions, message: Message) -> Predictions:
    """Sum over the next onset if the model codes it, and suppose one if it is given the rhythm."""
    runtime.checkpoint()
    if not np.isnan(own.pitch[-1]).any():
        return _conditioned(own.pitch[-1:])
    pitch, duration = int(melody.notes["pitch"][-1]), written_length(melody)
    gaps, weights, end = [duration], np.ones(1), np.nan
    if own.onset is not None:
        gaps = [*onsets.INTERVALS.tolist(), _UNUSUAL]
        weights, end = own.onset[-1, : onsets.END], own.onset[-1, onsets.END]
    longer = Message(tuple(extended(melody, gap, pitch, duration) for gap in gaps), message.unit)
    rows = np.array([it.pitch[-2] for it in fitted.distributions(longer)])
    return Predictions(_conditioned(weights[None] @ rows).pitch, np.array([end]))


def table(found: Sequence[tuple[Piece, Predictions]], name: str, *, notes: bool) -> "pd.DataFrame":
    """Lay out a row for each pitch of each prediction. With `notes`, say which note each is for."""
    places, counted = list[dict[str, Any]](), Counter[tuple[Any, ...]]()
    for melody, _ in found:
        place = place_of(melody)
        if not notes:
            places.append(place)
            continue
        voice = (place["piece"], place["voice"])
        heard = enumerate(melody.notes[["pitch", "seconds"]].tolist(), counted[voice] + 1)
        places += [place | {"note": at, "heard": it, "seconds": time} for at, (it, time) in heard]
        counted[voice] += len(melody)
    frame = pd.DataFrame(places).astype({"voice": "Int64", "phrase": "Int64"})
    frame = frame.loc[frame.index.repeat(_PITCHES)].reset_index(drop=True)
    frame["pitch"], frame["model"] = np.tile(np.arange(_PITCHES), len(places)), name
    frame["probability"] = np.concatenate([it.pitch for _, it in found]).ravel()
    frame["end_probability"] = np.concatenate([it.end for _, it in found]).repeat(_PITCHES)
    if notes:
        frame["heard"] = frame.pop("heard") == frame["pitch"]
        frame["seconds"] = frame.pop("seconds")
    return frame
