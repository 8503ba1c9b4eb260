"""The chance that a derivation ends. In an improper grammar it is less than 1."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from melogram.arrays import Floats, Ints
from melogram.inference import structure
from melogram.inference.grammar import NONE, Equations, Grammar, Switches

# A probability of ending counts as known once it is within this share of its value.
_TOLERANCE = 1e-4
# Where the frontier is a smaller share of the symbols than this, exploring has gone deep.
_NARROW = 0.05


def matrix(grammar: Grammar, rows: Ints, columns: Ints, values: Floats) -> sparse.csr_array:
    """Sum a value per rule into a matrix over the symbols, leaving out missing children."""
    real = (columns != NONE) & (values > 0)
    shape = (grammar.symbols, grammar.symbols)
    return sparse.coo_array((values[real], (rows[real], columns[real])), shape=shape).tocsr()


def _step(grammar: Grammar, weights: Floats, chances: Floats) -> Floats:
    """Each symbol's chance, from its children's. Terminals and NONE keep theirs."""
    products = weights * chances[grammar.left] * chances[grammar.right]
    summed = np.bincount(grammar.head, products, grammar.symbols)[grammar.terminals :]
    return np.concatenate([chances[: grammar.terminals], summed, [1.0]])


def chance_of_vanishing(grammar: Grammar, weights: Floats) -> Floats:
    """The chance that each symbol derives the empty string. The last entry, 1, is for NONE."""
    chances = np.append(np.zeros(grammar.symbols), 1.0)
    # The grammar has no cycle, so this settles exactly.
    while not np.array_equal(later := _step(grammar, weights, chances), chances):
        chances = later
    return chances


def chance_of_ending(grammar: Grammar, weights: Floats) -> Floats:
    """The chance that each symbol derives some sentence. The last entry, 1, is for NONE.

    It is the least fixed point of `_step`, which Newton's method reaches from below.
    """
    live = structure.productive(grammar, weights > 0)
    weights = weights * (live[grammar.left] & live[grammar.right])
    ones = live.astype(np.float64)
    if grammar.right_linear and np.allclose(_step(grammar, weights, ones), ones, rtol=1e-12):
        return ones
    chances = np.append(np.arange(grammar.symbols) < grammar.terminals, 1.0)
    for _ in range(100):
        slopes = matrix(grammar, grammar.head, grammar.left, weights * chances[grammar.right])
        slopes += matrix(grammar, grammar.head, grammar.right, weights * chances[grammar.left])
        shortfall = (_step(grammar, weights, chances) - chances)[:-1]
        if np.all(shortfall <= 1e-15 * chances[:-1]):
            break
        chances[:-1] += linalg.spsolve(sparse.eye_array(grammar.symbols) - slopes, shortfall)
    return np.asarray(np.minimum(chances, 1.0))


def chance_in_part(equations: Equations, wanted: Ints) -> Floats | None:
    """`chance_of_ending` from part of a grammar; or None if that does not settle the `wanted`.

    The truth lies between the solutions in which the frontier never ends and always does. If those
    differ, the lower one tends to the truth as exploring goes deeper. A grammar that is too wide to
    explore deeply is proper if nothing in it fails and its recursion never branches.
    """
    explored, symbols = int(equations.head[-1]) + 1, len(equations.shapes)
    low, high = (_closed(equations, explored, frontier) for frontier in (0.0, 1.0))
    if np.all((high - low <= _TOLERANCE * high)[wanted]):
        return high
    if symbols - explored <= _NARROW * symbols:
        gained = low - _closed(equations, explored // 2, 0.0)
        return low if np.all(((gained < _TOLERANCE * low) | (high == 0))[wanted]) else None
    return np.ones_like(high) if np.allclose(high, 1) and not _branches(equations) else None


def _closed(equations: Equations, explored: int, frontier: float) -> Floats:
    """Solve for the first so many symbols, given one probability of ending for all the others."""
    kept, others = equations.head < explored, np.arange(explored, len(equations.shapes))
    head, weights = np.append(equations.head[kept], others), equations.weights[kept]
    left, right = (np.append(it[kept], np.full_like(others, NONE)) for it in equations[1:3])
    none = np.zeros(0, np.int64)
    grammar = Grammar(0, len(equations.shapes), 0, head, left, right, Switches(none, none, none))
    return chance_of_ending(grammar, np.append(weights, np.full(len(others), frontier)))


def _branches(equations: Equations) -> bool:
    """Whether some rule has two children that can both lead back to the shape of its head."""
    kinds, shape = np.unique(equations.shapes, return_inverse=True)
    shape = np.append(shape, len(kinds))
    head, left, right = (shape[it] for it in equations[:3])
    arcs = (np.tile(head, 2), np.append(left, right))
    graph = sparse.coo_array((np.ones(2 * len(head)), arcs), shape=(len(kinds) + 1,) * 2)
    cycle = csgraph.connected_components(graph, connection="strong")[1]
    return bool(np.any((cycle[left] == cycle[head]) & (cycle[right] == cycle[head])))
