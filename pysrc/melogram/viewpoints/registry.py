"""Viewpoints by name, and links of several."""

import copyreg
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from melogram.exceptions import MelogramError, unknown
from melogram.scores.piece import Piece
from melogram.viewpoints import builtin, idyom
from melogram.viewpoints.entry import Function, Need, View, Viewpoint

SYMBOLS = "symbols"
_ALIASES = {"chord": SYMBOLS, "chords": SYMBOLS, **idyom.ALIASES}
_BUILT_IN = {viewpoint.name: viewpoint for viewpoint in (*builtin.VIEWPOINTS, *idyom.VIEWPOINTS)}
_registered: dict[str, Viewpoint] = {}


def _built_in(name: str) -> Viewpoint:
    return _BUILT_IN[name]


def _reduced(viewpoint: Viewpoint) -> tuple[Any, ...]:
    """Pickle a built-in viewpoint by its name, since pickle cannot name its function."""
    if _BUILT_IN.get(viewpoint.name) is viewpoint:
        return _built_in, (viewpoint.name,)
    return Viewpoint, tuple(vars(viewpoint).values())


copyreg.pickle(Viewpoint, _reduced)


@dataclass(frozen=True)
class Link:
    """One viewpoint, or several whose values are taken together as a tuple."""

    parts: tuple[Viewpoint, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each part."""
        return tuple(part.name for part in self.parts)

    @property
    def name(self) -> str:
        """The names of the parts, joined by +."""
        return "+".join(self.names)

    @property
    def needs(self) -> frozenset[Need]:
        """Everything that some part needs."""
        return frozenset[Need]().union(*(part.needs for part in self.parts))

    def view(self, piece: Piece) -> View:
        """Read the melody of a piece. A note's value is paired with the interval that leaves it."""
        views = [part.view(piece.melody) for part in self.parts]
        if len(views) == 1:
            return views[0]
        count = min(len(each.symbols) for each in views)
        if any(not np.array_equal(each.first[:count], views[0].first[:count]) for each in views):
            raise MelogramError(f"{self.name!r} links a symbol per bar with a symbol per note")
        symbols: list[Hashable] = list(zip(*(each.symbols for each in views), strict=False))
        last = np.max([each.last[:count] for each in views], axis=0)
        return View(symbols, views[0].first[:count], last)


Given = str | Function | Link


def link(given: Given) -> Link:
    """Look up some names that are joined by +, or take a user's function as one more viewpoint."""
    if isinstance(given, Link):
        return given
    if callable(given):
        return Link((Viewpoint("own", given),))
    known, parts = _BUILT_IN | _registered, []
    for word in given.split("+"):
        name = word.strip().lower().replace("_", "-")
        if (name := _ALIASES.get(name, name)) not in known:
            raise MelogramError(unknown("viewpoint", name, [*known, *idyom.ALIASES]))
        parts.append(known[name])
    return Link(tuple(parts))


def names() -> list[str]:
    """List the names of all the viewpoints."""
    return [*_BUILT_IN, *_registered]


def registered() -> list[Viewpoint]:
    """List the viewpoints that were added from outside the package."""
    return list(_registered.values())


def register_viewpoint(
    name: str,
    function: Function,
    *,
    needs: Iterable[Need] = ("pitch",),
    looks_ahead: bool = False,
    memory: int | None = None,
) -> None:
    """Add a viewpoint, which can then be named wherever a built-in one can.

    Parameters
    ----------
    name
        Lower-case letters, digits and hyphens. Registering a name again replaces its viewpoint.
    function
        From a voice's note array, it gives a value for each note. If it gives one value fewer, each
        stands for the move from a note to the next.
    needs
        What it reads, out of 'pitch', 'spelling', 'rhythm', 'metre', 'key' and 'phrases'. `ppm`
        takes a viewpoint if all of that is coded or given.
    looks_ahead
        Whether a value depends on notes after those that it stands for. Such a viewpoint can be
        compressed, but no model predicts with it unless it needs only the rhythm, and that is
        given.
    memory
        How many notes before its last one a value depends on, such as 1 for an interval. Saying so
        makes `ppm` far faster. None means that it may depend on all of them.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.register_viewpoint("octave", lambda notes: notes["pitch"] // 12 - 1, memory=0)
    >>> mg.symbols([59, 60, 72], "octave")["symbol"].tolist()
    [3, 4, 5]
    """
    if not re.fullmatch(r"[a-z][a-z0-9-]*", name) or name in (*_BUILT_IN, *_ALIASES, "none"):
        raise MelogramError(
            f"a viewpoint needs a new name of lower-case letters, digits and hyphens, not {name!r}"
        )
    wanted, possible = frozenset(needs), [it for it in get_args(Need) if it != SYMBOLS]
    for need in sorted(wanted.difference(possible)):
        raise MelogramError(unknown("need", need, possible))
    if memory is not None and memory < 0:
        raise MelogramError(f"memory must be 0 or more, not {memory!r}")
    _registered[name] = Viewpoint(name, function, wanted, looks_ahead, memory)
