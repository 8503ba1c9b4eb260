"""The probability that a derivation terminates, also called the grammar's partition function.

It is 1 in a proper (consistent) grammar, and less in one that can fail or can recurse for ever.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from melogram.arrays import Floats, Ints
from melogram.inference import structure
from melogram.inference.grammar import NONE, Equations, Grammar, Switches

# A termination probability counts as known once its relative error is below this.
_TOLERANCE = 1e-4
# The exploration counts as deep if the frontier is at most this fraction of the symbols.
_NARROW = 0.05


def matrix(grammar: Grammar, rows: Ints, columns: Ints, values: Floats) -> sparse.csr_array:
    """Return a sparse (symbols, symbols) matrix with `values[r]` added at `rows[r], columns[r]`.

    All three arrays have the shape (rules,). Rules whose column is NONE are left out.
    """
    real = (columns != NONE) & (values > 0)
    shape = (grammar.symbols, grammar.symbols)
    return sparse.coo_array((values[real], (rows[real], columns[real])), shape=shape).tocsr()


def _step(grammar: Grammar, weights: Floats, probs: Floats) -> Floats:
    """Apply the grammar's fixed-point equations once to `probs`, of shape (symbols + 1,).

    A nonterminal gets the sum, over its rules, of the rule's weight times its children's values.
    Terminals keep their values, and the last entry, for NONE, is 1.
    """
    products = weights * probs[grammar.left] * probs[grammar.right]
    summed = np.bincount(grammar.head, products, grammar.symbols)[grammar.terminals :]
    return np.concatenate([probs[: grammar.terminals], summed, [1.0]])


def empty_probability(grammar: Grammar, weights: Floats) -> Floats:
    """Return the probability that each symbol derives the empty string, and a last 1 for NONE."""
    probs = np.append(np.zeros(grammar.symbols), 1.0)
    # The grammar has no cycle, so this settles exactly.
    while not np.array_equal(later := _step(grammar, weights, probs), probs):
        probs = later
    return probs


def termination_probability(grammar: Grammar, weights: Floats) -> Floats:
    """Return the probability that each symbol derives a finite string, and a last 1 for NONE.

    `weights`, of shape (rules,), holds the rule probabilities. The result is the least fixed point
    of `_step`, which Newton's method approaches from below.
    """
    live = structure.productive(grammar, weights > 0)
    weights = weights * (live[grammar.left] & live[grammar.right])
    ones = live.astype(np.float64)
    if grammar.right_linear and np.allclose(_step(grammar, weights, ones), ones, rtol=1e-12):
        return ones
    probs = np.append(np.arange(grammar.symbols) < grammar.terminals, 1.0)
    for _ in range(100):
        jacobian = matrix(grammar, grammar.head, grammar.left, weights * probs[grammar.right])
        jacobian += matrix(grammar, grammar.head, grammar.right, weights * probs[grammar.left])
        residual = (_step(grammar, weights, probs) - probs)[:-1]
        if np.all(residual <= 1e-15 * probs[:-1]):
            break
        probs[:-1] += linalg.spsolve(sparse.eye_array(grammar.symbols) - jacobian, residual)
    return np.asarray(np.minimum(probs, 1.0))


def estimate_termination(equations: Equations, wanted: Ints) -> Floats | None:
    """Estimate `termination_probability` from the explored part of a possibly infinite grammar.

    Returns None if that part does not determine the values of the `wanted` symbols.

    Assuming that the unexplored symbols, the frontier, never terminate gives a lower bound, and
    assuming that they always do gives an upper bound. If the bounds differ and the exploration is
    deep, the lower one is accepted provided that it hardly changed over the second half of the
    exploration. A grammar that is too wide to explore deeply is taken to be proper if nothing in it
    fails and its recursion never branches.
    """
    explored, symbols = int(equations.head[-1]) + 1, len(equations.shapes)
    low, high = (_solve_truncated(equations, explored, frontier) for frontier in (0.0, 1.0))
    if np.all((high - low <= _TOLERANCE * high)[wanted]):
        return high
    if symbols - explored <= _NARROW * symbols:
        gained = low - _solve_truncated(equations, explored // 2, 0.0)
        return low if np.all(((gained < _TOLERANCE * low) | (high == 0))[wanted]) else None
    return np.ones_like(high) if np.allclose(high, 1) and not _branches(equations) else None


def _solve_truncated(equations: Equations, explored: int, frontier: float) -> Floats:
    """Solve for the first `explored` symbols, giving all others the probability `frontier`."""
    kept, others = equations.head < explored, np.arange(explored, len(equations.shapes))
    head, weights = np.append(equations.head[kept], others), equations.weights[kept]
    left, right = (np.append(side[kept], np.full_like(others, NONE)) for side in equations[1:3])
    none = np.zeros(0, np.int64)
    grammar = Grammar(0, len(equations.shapes), 0, head, left, right, Switches(none, none, none))
    return termination_probability(grammar, np.append(weights, np.full(len(others), frontier)))


def _branches(equations: Equations) -> bool:
    """Whether some rule has two children that can both lead back to the shape of its head."""
    kinds, shape = np.unique(equations.shapes, return_inverse=True)
    shape = np.append(shape, len(kinds))
    head, left, right = (shape[column] for column in equations[:3])
    arcs = (np.tile(head, 2), np.append(left, right))
    graph = sparse.coo_array((np.ones(2 * len(head)), arcs), shape=(len(kinds) + 1,) * 2)
    cycle = csgraph.connected_components(graph, connection="strong")[1]
    return bool(np.any((cycle[left] == cycle[head]) & (cycle[right] == cycle[head])))
