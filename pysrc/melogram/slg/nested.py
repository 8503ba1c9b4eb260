"""The thesis's nested ZZ (6.5.1): a whole ZZ over rules for each step of one over transforms."""

from collections.abc import Callable

import numpy as np

from melogram import runtime
from melogram.arrays import Bools
from melogram.slg import selection as selections
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.lattice import with_room
from melogram.slg.matching import Allowed, Matches, find_matches
from melogram.slg.text import Text
from melogram.slg.zigzag import zigzag


def nested_zigzag(text: Text, allowed: Allowed) -> StraightLineGrammar:
    """Never larger than ZZ's grammar with no transform."""
    matches = find_matches(text, allowed)
    active, best = np.zeros(len(matches.transforms), np.bool_), zigzag(text)

    def step(adding: bool) -> bool:
        nonlocal active, best
        sets = [active ^ (np.arange(len(active)) == it) for it in np.flatnonzero(active != adding)]
        found = runtime.parallel(lambda it: _rules_for(text, matches, it), sets)
        smallest = min(range(len(found)), key=lambda it: found[it].size, default=None)
        if smallest is None or found[smallest].size >= best.size:
            return False
        active, best = sets[smallest], found[smallest]
        return True

    _zig_and_zag(step)
    return best


def _zig_and_zag(step: Callable[[bool], bool]) -> None:
    """Add for as long as a step gains, then remove, and so on until neither does."""
    adding, idle = True, 0
    while idle < 2:
        idle += 1
        while step(adding):
            idle = 1
        adding = not adding


def _rules_for(text: Text, matches: Matches, active: Bools) -> StraightLineGrammar:
    lattice, selection = selections.begin(text, matches)
    selection.active[:] = active
    gains = np.zeros_like(selection.members)

    def step(adding: bool) -> bool:
        nonlocal lattice
        runtime.checkpoint()
        lattice = with_room(lattice)
        selections.survey(lattice, selection, gains, 1)
        gains[lattice.chosen[: len(gains)] == adding] = 0
        if gains.max() > 0:
            selections.flip_rule(lattice, selection, int(gains.argmax()))
        return bool(gains.max() > 0)

    _zig_and_zag(step)
    return selections.read(lattice, selection, text, matches)
