"""A fast greedy search, with a falling threshold, that gives annealing its starting point.

ZZ makes the single best move at each step. This makes all moves above a threshold in each round.
"""

import numpy as np

from melogram import runtime
from melogram.arrays import Ints
from melogram.compiled import bare_kernel
from melogram.slg.lattice import Lattice, has_room, in_turn
from melogram.slg.selection import Selection, flip_rule, gain_of

_COOLING = 0.8
# Below this threshold, candidates whose last known gain was as low as -1 are tried again.
_SMALL = 4


def descend(lattice: Lattice, selection: Selection) -> Lattice:
    """Lower a threshold in rounds, adding the rules that gain that much and removing useless ones.

    Candidates are tried in order of their last known gain, which starts as an estimate from their
    length and number of occurrences.
    """
    rules = len(selection.members)
    gains = (lattice.high - lattice.low - 1)[:rules] * (lattice.length[:rules] - 1) - 2
    gains += 2 * lattice.length[:rules] * (np.diff(selection.first) > 0)
    least = int(gains.max(initial=0))
    while least > 1:
        runtime.checkpoint()
        least = int(_COOLING * least)
        order = np.flatnonzero(
            (gains >= least * (least >= _SMALL) - (least < _SMALL)) & ~lattice.chosen[:rules]
        )
        lattice = sweep(
            lattice, selection, order[np.argsort(-gains[order], kind="stable")], gains, least
        )
        lattice = sweep(lattice, selection, np.flatnonzero(lattice.chosen[:rules]), gains, 1)
    return lattice


def sweep(lattice: Lattice, selection: Selection, order: Ints, gains: Ints, least: int) -> Lattice:
    """Add or remove, in turn, each rule in `order` for which that gains at least `least`.

    `gains[rule]` is set to what having the rule is worth, or to an upper bound on that.
    """
    return in_turn(lattice, order, lambda grown, rest: _sweep(grown, selection, rest, gains, least))


@bare_kernel
def _sweep(lattice: Lattice, selection: Selection, order: Ints, gains: Ints, least: int) -> int:
    """Do the work of `sweep`, and return how many rules were handled before the slots ran out."""
    for done, rule in enumerate(order):
        if not has_room(lattice):
            return done
        gain = gain_of(lattice, selection, rule, least)
        gains[rule] = -gain if lattice.chosen[rule] else gain
        if gain >= least:
            flip_rule(lattice, selection, rule)
    return len(order)
