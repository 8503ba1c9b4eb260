"""The search for the grammar with the shortest bit code.

A rule that saves symbols can still cost bits, since it makes every other symbol rarer. So here an
edge of the minimal parsing costs what its symbol costs in the code. Each round prices the symbols
by the present grammar, parses again, drops the rules that do not pay and adds those that gain more
than a threshold, which falls from round to round. Prices are estimates, so the grammar returned is
the one whose true length was least.
"""

import math
from functools import partial

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.compiled import bare_kernel, inline
from melogram.slg import code, moves
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.lattice import Lattice, empty_lattice, has_room, in_turn, read_grammar, reparse
from melogram.slg.repeats import find_repeats
from melogram.slg.text import Text

# Edge costs are integers, in fixed point with this many units to a bit.
_UNIT = 1 << 12
# For guessing a body's length from its cost.
_BITS_PER_SYMBOL = 4.0
_COOLING = 0.7
_SURVEY_EVERY = 4
_LAST_ROUNDS = 4


def fewest_bits(text: Text) -> StraightLineGrammar:
    """Return a grammar with a short code, which is never longer than the code with no rules."""
    lattice = empty_lattice(text, find_repeats(text))
    uses, gains = np.zeros_like(lattice.cost), np.zeros(len(lattice.cost))
    best, least = read_grammar(lattice, text), math.inf
    threshold, rounds, rounds_left = math.inf, 0, _LAST_ROUNDS
    # Candidates that begin together read the same memory, so they are surveyed together.
    by_place = np.argsort(lattice.origin[: len(gains)], kind="stable")
    while rounds_left:
        runtime.checkpoint()
        _reprice(lattice, text, uses)
        _sweep(lattice, np.flatnonzero(lattice.chosen), _reprice(lattice, text, uses), uses, 0.0)
        grammar = read_grammar(lattice, text)
        if not grammar.uses[len(text.alphabet) :].all():
            grammar = grammar.renumbered()
        if (length := code.bits(grammar)) < least:
            best, least = grammar, length

        prices = _reprice(lattice, text, uses)
        floor = threshold * _COOLING if 1 < threshold * _COOLING < math.inf else 0.0
        # Between full surveys, a candidate that was far from the threshold is not looked at.
        stale = not floor or rounds % _SURVEY_EVERY == 0
        _survey(lattice, prices, by_place[(gains[by_place] > floor / 2) | stale], gains, floor)
        rounds += 1
        threshold = min(threshold, gains.max(initial=0.0)) * _COOLING
        if threshold < 1:
            threshold, rounds_left = 0.0, rounds_left - 1
        order = np.flatnonzero(gains > threshold)
        order = order[np.argsort(-gains[order], kind="stable")]
        lattice = in_turn(
            lattice, order, partial(_sweep, prices=prices, uses=uses, least=threshold)
        )
    return best.renumbered()


def _reprice(lattice: Lattice, text: Text, uses: Ints) -> code.Prices:
    """Count the uses in the present parsing, give every edge its price, and parse again."""
    grammar, terminals = read_grammar(lattice, text), len(text.alphabet)
    prices = code.prices(grammar)
    costs = np.append(np.maximum(np.rint(prices.symbol * _UNIT), 1), 0).astype(np.int64)
    lattice.letter_cost[:] = costs.take(text.letters, mode="clip")
    lattice.cost[lattice.chosen] = costs[terminals:-1]
    uses[lattice.chosen] = grammar.uses[terminals:]
    reparse(lattice)
    return prices


@inline
def _worth(lattice: Lattice, candidate: int, prices: code.Prices, saved: int, uses: int) -> float:
    """Estimate the bits that a rule saves, after paying for its body and its references.

    `saved` is its `moves.saving`, in fixed point, and `uses` is its number of references.
    """
    body = moves.body_cost(lattice, candidate) / _UNIT
    length = min(lattice.length[candidate], round(body / _BITS_PER_SYMBOL))
    replaced = (saved + uses * lattice.cost[candidate]) / _UNIT
    return float(replaced - body - code.rule_bits(prices, max(uses, 1), length))


@bare_kernel
def _gain_by_adding(lattice: Lattice, candidate: int, prices: code.Prices, least: float) -> float:
    """Estimate the bits saved by adding a candidate, and set the cost of a reference to it.

    That cost depends on the number of uses, which depends on the cost, so the two are iterated up
    to three times. If an upper bound on the gain is at most `least`, the bound is returned instead.
    """
    uses, saved = lattice.high[candidate] - lattice.low[candidate], 0
    # What a rule costs beyond the price of its references is least if it is used just twice.
    overhead = code.rule_bits(prices, 2, 2) - 2 * code.reference_bits(prices, 2)
    for _ in range(3):
        lattice.cost[candidate] = max(int(_UNIT * code.reference_bits(prices, uses)), 2)
        most, body = moves.bounds(lattice, candidate)
        bound = (most - body) / _UNIT - overhead
        if bound <= least:
            return float(bound)
        saved = moves.saving(lattice, candidate)
        bound += (saved - most) / _UNIT
        if bound <= least:
            return float(bound)
        # A reference that is one unit cheaper saves one unit more for each time that it is used.
        lattice.cost[candidate] -= 1
        uses, guess = moves.saving(lattice, candidate) - saved, uses
        lattice.cost[candidate] += 1
        if uses < 2:
            return 0.0
        if uses == guess:
            break
    return _worth(lattice, candidate, prices, saved, uses)


@bare_kernel
def _survey(
    lattice: Lattice, prices: code.Prices, which: Ints, gains: Floats, least: float
) -> None:
    """Set `gains[c]` to `_gain_by_adding` for each candidate `c` in `which`, or to 0 if chosen."""
    for candidate in which:
        chosen = lattice.chosen[candidate]
        gains[candidate] = 0.0 if chosen else _gain_by_adding(lattice, candidate, prices, least)


@bare_kernel
def _sweep(lattice: Lattice, order: Ints, prices: code.Prices, uses: Ints, least: float) -> int:
    """Add or remove, in turn, each candidate that gains more than `least` by it.

    Returns how many were dealt with before the lattice ran out of room.
    """
    for index, candidate in enumerate(order):
        if lattice.chosen[candidate]:
            saved = moves.saving(lattice, candidate)
            gain = -_worth(lattice, candidate, prices, saved, uses[candidate])
        elif has_room(lattice):
            gain = _gain_by_adding(lattice, candidate, prices, least)
        else:
            return index
        if gain > least:
            moves.toggle(lattice, candidate)
    return len(order)
