"""A quick way down to a good set of rules: ZZ's choices, made in rounds and not one at a time."""

import numpy as np

from melogram import runtime
from melogram.arrays import Ints
from melogram.compiled import bare_kernel
from melogram.slg.lattice import Lattice, has_room, in_turn
from melogram.slg.selection import Selection, flip_rule, gain_of

_COOLING = 0.8
# Below this gain, a candidate that had no promise may have come to have some.
_SMALL = 4


def descend(lattice: Lattice, selection: Selection) -> Lattice:
    """Add what gains at least a threshold, and remove what does not pay, as the threshold falls."""
    rules = len(selection.members)
    gains = (lattice.high - lattice.low - 1)[:rules] * (lattice.length[:rules] - 1) - 2
    gains[np.diff(selection.first) > 0] += 2 * lattice.length[:rules][np.diff(selection.first) > 0]
    least = int(gains.max(initial=0))
    while least > 1:
        runtime.checkpoint()
        least = int(_COOLING * least)
        hopeful = np.flatnonzero(
            (gains >= least * (least >= _SMALL) - (least < _SMALL)) & ~lattice.chosen[:rules]
        )
        lattice = sweep(
            lattice, selection, hopeful[np.argsort(-gains[hopeful], kind="stable")], gains, least
        )
        lattice = sweep(lattice, selection, np.flatnonzero(lattice.chosen[:rules]), gains, 1)
    return lattice


def sweep(lattice: Lattice, selection: Selection, order: Ints, gains: Ints, least: int) -> Lattice:
    """Flip, in turn, each rule that gains `least` or more. Notes what adding each would gain."""
    return in_turn(lattice, order, lambda it, rest: _sweep(it, selection, rest, gains, least))


@bare_kernel
def _sweep(lattice: Lattice, selection: Selection, order: Ints, gains: Ints, least: int) -> int:
    for done, rule in enumerate(order):
        if not has_room(lattice):
            return done
        gain = gain_of(lattice, selection, rule, least)
        gains[rule] = -gain if lattice.chosen[rule] else gain
        if gain >= least:
            flip_rule(lattice, selection, rule)
    return len(order)
