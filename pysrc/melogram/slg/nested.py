"""ZZ with transforms: an outer search over transforms round one over rules (Humphreys, 6.5.1)."""

from collections.abc import Callable

import numpy as np

from melogram import runtime
from melogram.arrays import Bools, Ints
from melogram.slg import selection as selections
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.lattice import Lattice, with_room
from melogram.slg.matching import Allowed, Matches, find_matches
from melogram.slg.selection import Selection
from melogram.slg.text import Text
from melogram.slg.zigzag import zigzag


def nested_zigzag(text: Text, allowed: Allowed) -> StraightLineGrammar:
    """Run ZZ over sets of transforms, scoring each set by a ZZ over rules.

    As in the thesis, each inner search starts again from the empty set of rules.
    """
    matches = find_matches(text, allowed)
    active, best = np.zeros(len(matches.transforms), np.bool_), zigzag(text)

    def step(adding: bool) -> bool:
        nonlocal active, best
        sets = [active ^ (np.arange(len(active)) == at) for at in np.flatnonzero(active != adding)]
        trials = runtime.parallel(lambda at: _rules_for(text, matches, at), sets)
        smallest = min(range(len(trials)), key=lambda at: trials[at].size, default=None)
        if smallest is None or trials[smallest].size >= best.size:
            return False
        active, best = sets[smallest], trials[smallest]
        return True

    _zig_and_zag(step)
    return best


def _zig_and_zag(step: Callable[[bool], bool]) -> None:
    """Call `step(True)`, which adds, and `step(False)`, which removes, until neither gains.

    Each is repeated for as long as it returns True, before the other takes its turn.
    """
    adding, idle = True, 0
    while idle < 2:
        idle += 1
        while step(adding):
            idle = 1
        adding = not adding


def _rules_for(text: Text, matches: Matches, active: Bools) -> StraightLineGrammar:
    """Return the grammar that ZZ over rules finds with a fixed set of `active` transforms."""
    lattice, selection = selections.begin(text, matches)
    selection.active[:] = active
    lattice, _ = _settle(lattice, selection, np.arange(len(selection.members)))
    return selections.read(lattice, selection, text, matches)


def _settle(
    lattice: Lattice, selection: Selection, addable: Ints, *, lazily: bool = False
) -> tuple[Lattice, int]:
    """Run ZZ over rules from the current state, and return the lattice and the total gain.

    Only the rules in `addable` may be added. If `lazily`, a rule that once would gain nothing is
    not considered again.
    """
    total = 0

    def step(adding: bool) -> bool:
        nonlocal lattice, addable, total
        runtime.checkpoint()
        lattice, chosen = with_room(lattice), lattice.chosen[: len(selection.members)]
        rules = addable[~chosen[addable]] if adding else np.flatnonzero(chosen)
        if not len(rules):
            return False
        selections.survey(lattice, selection, rules, gains := np.zeros_like(rules), 1)
        addable = rules[gains > 0] if adding and lazily else addable
        if gains.max() > 0:
            total += selections.flip_rule(lattice, selection, int(rules[gains.argmax()]))
        return bool(gains.max() > 0)

    _zig_and_zag(step)
    return lattice, total


def warm_zigzag(text: Text, allowed: Allowed) -> StraightLineGrammar:
    """Search over transforms greedily, with each inner ZZ warm-started from the current rules.

    When a transform is tried, only the rules that it applies to may be added. The result is never
    larger than ZZ's grammar with no transform.
    """
    plain, matches = zigzag(text), find_matches(text, allowed)
    if not matches.transforms:
        return plain
    lattice, selection = selections.begin(text, matches)
    every, (source, transform, _) = np.arange(len(selection.members)), matches.links.T
    lattice, _ = _settle(lattice, selection, every, lazily=True)
    joined = [np.unique(source[transform == at]) for at in range(len(matches.transforms))]

    def flip(which: int) -> int:
        nonlocal lattice
        gain = selections.flip_transform(lattice, selection, which)
        lattice, more = _settle(lattice, selection, joined[which], lazily=True)
        return gain + more

    # A transform's gain is worked out again only while its last one is the best.
    gains = np.full(len(joined), np.inf)
    while gains[best := int(gains.argmax())] > 0:
        before = lattice.chosen[: len(every)].copy(), selection.active.copy()
        gains[best] = flip(best)
        if gains[best] > 0 and gains.argmax() == best:
            gains[best] = 0
        else:
            lattice = selections.move_to(lattice, selection, *before)
    lattice, _ = _settle(lattice, selection, every, lazily=True)
    return min(plain, selections.read(lattice, selection, text, matches), key=lambda at: at.size)
