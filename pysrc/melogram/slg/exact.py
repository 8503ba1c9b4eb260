"""The smallest grammar, found and proved by an integer linear program.

Write a grammar out with each rule's body in place of its first use. That cuts the text into letters
and references. Each reference needs an earlier defining interval with the same text; those
intervals begin and end on cuts, and never cross. |G| is the number of letters and references, plus
2 for each interval.
"""

import functools
import math

import numpy as np
from scipy import optimize, sparse

from melogram import runtime
from melogram.arrays import Ints, ranges
from melogram.exceptions import LimitError
from melogram.slg import selection as selections
from melogram.slg.annealing import anneal
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.matching import Allowed, exact_matches
from melogram.slg.repeats import Repeats, is_complete
from melogram.slg.text import Text

MAX_OCCURRENCES, MAX_CONSTRAINTS = 3000, 200_000
_NODES = 200


def exact(text: Text, effort: float, seed: int) -> tuple[StraightLineGrammar, int]:
    """Return a grammar, and a lower bound on the size of any grammar of the text.

    The grammar's size equals the bound unless the solver used up its branch-and-bound nodes, whose
    number is proportional to `effort`. In that case annealing is tried too, and the smaller is
    kept.
    """
    matches = exact_matches(text)
    repeats = matches.repeats
    if not len(repeats.length):
        return anneal(text, Allowed(), effort, seed), len(text.letters)
    owner, costs, constraints = _program(text, repeats)
    solve = functools.partial(
        optimize.milp,
        costs,
        constraints=constraints,
        integrality=np.ones(len(costs)),
        bounds=optimize.Bounds(0, 1),
        options={"node_limit": math.ceil(_NODES * effort), "mip_rel_gap": 0.0},
    )
    result = runtime.interruptible(solve)
    tries, bound = [], math.ceil((result.get("mip_dual_bound") or text.strings) - 1e-6)
    if result.x is not None:
        lattice, selection = selections.begin(text, matches)
        rules = np.isin(np.arange(len(repeats.length)), owner[result.x[-len(owner) :] > 0.5])
        lattice = selections.move_to(lattice, selection, rules, selection.active)
        tries.append(selections.read(lattice, selection, text, matches))
    if not tries or tries[0].size > bound:
        tries.append(anneal(text, Allowed(), effort, seed))
    return min(tries, key=lambda grammar: grammar.size), bound


def _between(keys: Ints, low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """Return all the pairs (i, j) with `low[i] <= keys[j] < high[i]`. `keys` must be sorted."""
    first = np.searchsorted(keys, low)
    counts = np.maximum(np.searchsorted(keys, high) - first, 0)
    if counts.sum() > 4 * MAX_CONSTRAINTS:
        raise _too_large()
    return np.repeat(np.arange(len(low)), counts), ranges(first, counts)


def _too_large() -> LimitError:
    return LimitError(
        f"exact takes at most {MAX_OCCURRENCES:,} occurrences of repeats, with "
        f"{MAX_CONSTRAINTS:,} crossings; this input has more. Use the default method"
    )


def _program(text: Text, repeats: Repeats) -> tuple[Ints, Ints, list[optimize.LinearConstraint]]:
    """Return each occurrence's candidate, and the program's costs and constraints.

    The binary variables are, in order: one for each position, set if it is written as a letter; one
    for each occurrence, set if it is a reference; and one for each occurrence, set if it is a
    defining interval. Flow constraints make the letters and references a path through the text.
    """
    size, counts = len(text.letters), repeats.high - repeats.low
    if counts.sum() > MAX_OCCURRENCES or not is_complete(text):
        raise _too_large()
    owner = np.repeat(np.arange(len(counts)), counts)
    start = repeats.places[ranges(repeats.low, counts)]
    end, each = start + repeats.length[owner], np.arange(len(owner))
    width, reference, interval = size + 2 * len(each), size + each, size + len(each) + each

    def ones(rows: Ints, columns: Ints, height: int) -> sparse.csr_array:
        return sparse.coo_array(
            (np.ones(len(rows)), (rows, columns)), shape=(height, width)
        ).tocsr()

    pieces = np.arange(size + len(each))
    leaving = ones(np.append(np.arange(size), start), pieces, size + 1)
    arriving = ones(np.append(np.arange(size) + 1, end), pieces, size + 1)
    flow = np.append(1, np.zeros(size - 1))
    intervals = ones(each, interval, len(each))
    user, earlier = _between(owner * size + end, owner * size, owner * size + start + 1)
    by_start = np.argsort(start, kind="stable")
    one, other = _between(start[by_start], start + 1, end)
    crossing = end[by_start[other]] > end[one]
    if crossing.sum() > MAX_CONSTRAINTS:
        raise _too_large()
    at_most_zero = sparse.vstack(
        [
            intervals - leaving[start],
            intervals - arriving[end],
            ones(each, reference, len(each)) - ones(user, interval[earlier], len(each)),
        ]
    )
    constraints = [
        optimize.LinearConstraint((leaving - arriving)[:size], flow, flow),
        optimize.LinearConstraint(at_most_zero, ub=0),
        optimize.LinearConstraint(
            intervals[one[crossing]] + intervals[by_start[other[crossing]]], ub=1
        ),
    ]
    return owner, np.repeat([1, 2], [size + len(each), len(each)]), constraints
