"""Viewpoints that place a note in the rhythm of its melody."""

from collections.abc import Hashable

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.scores import metre
from melogram.scores.piece import Notes
from melogram.viewpoints.entry import Formula, Function, before

_NEAR_THE_END = 4
_AHEAD = 4

ONSET_INTERVAL = Formula(
    "ioi", lambda notes, own: own + 0 * before(notes["onset"]), of_moves=True, whole=False
)


def notes_left(notes: Notes) -> Ints:
    """Count the notes after each one, up to four."""
    return np.minimum(np.arange(len(notes))[::-1], _NEAR_THE_END)


def rhythm_ahead(notes: Notes) -> list[Hashable]:
    """Give the next four inter-onset intervals after each note, or as many as there are."""
    gaps = np.diff(notes["onset"]).round(6).tolist()
    return [tuple(gaps[at : at + _AHEAD]) for at in range(len(notes))]


def bar_of(count: int) -> Function:
    """Number each note's bar within a group of so many, from 0 for bar 1."""
    return lambda notes: (notes["bar"] - 1) % count


def place_in_bar(notes: Notes) -> Floats:
    """Give each onset in quarter notes from its bar's downbeat, or 0 where there is no metre."""
    lengths = [metre.beat_length(*it) if it[1] else 0.0 for it in notes["metre"].tolist()]
    return np.asarray((np.nan_to_num(notes["beat"] - 1) * lengths).round(6) + 0.0)
