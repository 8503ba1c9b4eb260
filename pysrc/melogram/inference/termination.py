"""The chance that a derivation ends. In an improper grammar it is less than 1."""

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from melogram.arrays import Floats, Ints
from melogram.inference import structure
from melogram.inference.grammar import NONE, Grammar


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
