"""Viewpoints: the strings of symbols that a voice can be read as.

After section 3.3 of Humphreys (2022). Names joined by + are linked: a symbol is then a tuple.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from melogram.arrays import Ints
from melogram.exceptions import MelogramError, unknown
from melogram.scores.piece import Notes, Piece


@dataclass(frozen=True)
class View:
    """A voice in some viewpoint. Symbol `i` stands for the notes `first[i]` to `last[i]`."""

    symbols: list[Hashable]
    first: Ints
    last: Ints


Function = Callable[[Notes], Iterable[Hashable] | View]
Viewpoint = str | Function


def _per_bar(field: str) -> Function:
    """How often each value occurs in each bar, or in each four quarters where there are no bars."""

    def histograms(notes: Notes) -> View:
        bars = notes["bar"] if notes["bar"].any() else notes["onset"] // 4
        cuts = np.concatenate([[0], np.flatnonzero(np.diff(bars)) + 1, [len(notes)]])
        values = notes[field].tolist()
        counts = (Counter(values[low:high]) for low, high in pairwise(cuts))
        return View([tuple(sorted(each.items())) for each in counts], cuts[:-1], cuts[1:] - 1)

    return histograms


VIEWPOINTS: dict[str, Function] = {
    "pitch": lambda notes: notes["pitch"],
    "interval": lambda notes: np.diff(notes["pitch"]),
    "pitch-class": lambda notes: notes["pitch"] % 12,
    "contour": lambda notes: np.sign(np.diff(notes["pitch"])),
    "histogram": _per_bar("pitch"),
    "diatonic-pitch": lambda notes: notes["step"],
    "diatonic-interval": lambda notes: np.diff(notes["step"]),
    "diatonic-pitch-class": lambda notes: notes["step"] % 7,
    "diatonic-contour": lambda notes: np.sign(np.diff(notes["step"])),
    "diatonic-histogram": _per_bar("step"),
    "duration": lambda notes: notes["duration"].round(6),
    "onset-interval": lambda notes: np.diff(notes["onset"]).round(6),
    "scale-degree": lambda notes: (notes["step"] - 4 * notes["tonic"]) % 7 + 1,
    "beat-strength": lambda notes: np.nan_to_num(notes["strength"]),
}
# These depend on the key or the spelling, which may have been estimated from the whole piece.
ESTIMATED = {name for name in VIEWPOINTS if name.startswith("diatonic") or name == "scale-degree"}


def check(viewpoint: Viewpoint) -> list[Function]:
    """The functions that a viewpoint links, or an error that names the unknown one."""
    if callable(viewpoint):
        return [viewpoint]
    return [VIEWPOINTS[name] for name in linked(viewpoint)]


def linked(viewpoint: str) -> list[str]:
    """The names that a viewpoint's name links."""
    names = [name.strip().lower().replace("_", "-") for name in viewpoint.split("+")]
    for name in names:
        if name not in VIEWPOINTS:
            raise MelogramError(unknown("viewpoint", name, VIEWPOINTS))
    return names


def view(piece: Piece, viewpoint: Viewpoint) -> View:
    """Read the top voice of a piece in a viewpoint.

    A function takes the voice's note array and gives a value for each note, or one value fewer, in
    which case each stands for a note and the next. A link of the two kinds pairs each note's value
    with the move that leaves it.
    """
    notes = piece.melody.notes
    views = [_as_view(function(notes), len(notes)) for function in check(viewpoint)]
    if len(views) == 1:
        return views[0]
    count = min(len(each.symbols) for each in views)
    if any(not np.array_equal(each.first[:count], views[0].first[:count]) for each in views):
        raise MelogramError(f"{viewpoint!r} links a symbol per bar with a symbol per note")
    symbols: list[Hashable] = list(zip(*(each.symbols for each in views), strict=False))
    return View(symbols, views[0].first[:count], np.max([v.last[:count] for v in views], axis=0))


def _as_view(values: Any, notes: int) -> View:
    if isinstance(values, View):
        return values
    symbols = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if len(symbols) not in (notes, notes - 1):
        raise MelogramError(f"a viewpoint gave {len(symbols)} values for {notes} notes")
    first = np.arange(len(symbols))
    return View(symbols, first, first + notes - len(symbols))
