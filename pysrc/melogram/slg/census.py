"""The local optima of the lattice that can be reached from the empty set (thesis, section 9.5)."""

from collections import Counter

import numpy as np

from melogram import runtime
from melogram.exceptions import LimitError
from melogram.slg import selection as selections
from melogram.slg.lattice import with_room
from melogram.slg.matching import exact_matches
from melogram.slg.text import Text

# The sets visited, times the candidates, may come to this much.
MAX_WORK = 20_000_000
MAX_SETS = 100_000


def census(text: Text) -> Counter[int]:
    """How many local optima there are of each size, over every path on which each step gains."""
    lattice, selection = selections.begin(text, exact_matches(text))
    gains, sizes = np.zeros_like(selection.members), Counter[int]()
    most = min(MAX_SETS, MAX_WORK // max(len(gains), 1))
    seen, ahead = {frozenset[int]()}, [(frozenset[int](), len(text.letters))]
    while ahead:
        runtime.checkpoint()
        rules, size = ahead.pop()
        wanted = np.zeros(len(gains), np.bool_)
        wanted[list(rules)] = True
        lattice = with_room(selections.move_to(lattice, selection, wanted, selection.active))
        selections.survey(lattice, selection, np.arange(len(gains)), gains, 1)
        if not len(moves := np.flatnonzero(gains > 0)):
            sizes[size] += 1
        for rule in moves.tolist():
            if (other := rules ^ {rule}) not in seen:
                seen.add(other)
                ahead.append((other, size - int(gains[rule])))
        if len(seen) > most:
            raise LimitError(f"a census visits at most {most:,} sets of rules: use a shorter input")
    return sizes
