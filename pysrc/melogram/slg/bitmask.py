"""The bitmask heuristic of the thesis's chapter 8.

Each candidate's gain on its own is spread over the positions that it covers. Candidates are tried
in order of the gain left on positions that no rule covers yet, and the first that shrinks the
grammar is kept. Only the text has a mask here; the thesis gives one to each rule as well.
"""

import numpy as np

from melogram import runtime
from melogram.arrays import Bools, Floats, Ints, offsets
from melogram.compiled import kernel
from melogram.slg import selection as selections
from melogram.slg.descent import sweep
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.lattice import Lattice, with_room
from melogram.slg.matching import exact_matches
from melogram.slg.repeats import Repeats
from melogram.slg.selection import Selection, flip_rule, gain_of
from melogram.slg.text import Text


def bitmask(text: Text) -> StraightLineGrammar:
    """Return a grammar that adding or removing one constituent cannot make smaller."""
    matches, size = exact_matches(text), len(text.letters)
    repeats, (lattice, selection) = matches.repeats, selections.begin(text, matches)
    covered, apart = _coverage(repeats, np.arange(size + 1))
    rates: Floats = apart * (repeats.length - 1) / covered
    while True:
        runtime.checkpoint()
        free, _ = _coverage(repeats, offsets(_uncovered(repeats, lattice.chosen, size)))
        lattice = with_room(lattice)
        added = _add_first(lattice, selection, np.argsort(-rates * free, kind="stable"))
        before = lattice.chosen.sum()
        lattice = sweep(lattice, selection, np.flatnonzero(lattice.chosen), np.zeros_like(free), 1)
        if not added and before == lattice.chosen.sum():
            return selections.read(lattice, selection, text, matches)


@kernel
def _coverage(repeats: Repeats, counted: Ints) -> tuple[Ints, Ints]:
    """Return each candidate's number of covered positions and of non-overlapping occurrences.

    Only marked positions are counted. `counted`, of shape (letters + 1,), is the number of marked
    positions before each position.
    """
    covered, apart = np.zeros_like(repeats.length), np.zeros_like(repeats.length)
    for candidate, length in enumerate(repeats.length):
        end = free = 0
        for start in repeats.places[repeats.low[candidate] : repeats.high[candidate]]:
            covered[candidate] += counted[start + length] - counted[max(start, end)]
            end = start + length
            if start >= free:
                apart[candidate], free = apart[candidate] + 1, end
    return covered, apart


@kernel
def _uncovered(repeats: Repeats, chosen: Bools, size: int) -> Bools:
    """Mark the positions of the text that lie in no occurrence of a chosen candidate."""
    edges = np.zeros(size + 1, np.int64)
    for candidate in np.flatnonzero(chosen):
        for start in repeats.places[repeats.low[candidate] : repeats.high[candidate]]:
            edges[start] += 1
            edges[start + repeats.length[candidate]] -= 1
    return np.asarray(np.cumsum(edges)[:-1] == 0)


@kernel
def _add_first(lattice: Lattice, selection: Selection, order: Ints) -> bool:
    """Add the first rule in `order` that shrinks the grammar, and return whether there was one."""
    for rule in order:
        if not lattice.chosen[rule] and gain_of(lattice, selection, rule, int(np.int64(1))) > 0:
            flip_rule(lattice, selection, rule)
            return True
    return False
