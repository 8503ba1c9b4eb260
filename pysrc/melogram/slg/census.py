"""The local optima of the lattice that can be reached from the empty set (thesis, section 9.5)."""

from collections import Counter

import numpy as np

from melogram import runtime
from melogram.exceptions import LimitError
from melogram.slg import selection as selections
from melogram.slg.lattice import with_room
from melogram.slg.matching import exact_matches
from melogram.slg.text import Text

# The limit on the number of sets visited times the number of candidates.
MAX_WORK = 20_000_000
MAX_SETS = 100_000


def census(text: Text) -> Counter[int]:
    """Count the local optima of each grammar size, following every path of improving moves."""
    lattice, selection = selections.begin(text, exact_matches(text))
    gains, sizes = np.zeros_like(selection.members), Counter[int]()
    most = min(MAX_SETS, MAX_WORK // max(len(gains), 1))
    seen, stack = {frozenset[int]()}, [(frozenset[int](), len(text.letters))]
    while stack:
        runtime.checkpoint()
        rules, size = stack.pop()
        wanted = np.zeros(len(gains), np.bool_)
        wanted[list(rules)] = True
        lattice = with_room(selections.move_to(lattice, selection, wanted, selection.active))
        selections.survey(lattice, selection, np.arange(len(gains)), gains, 1)
        if not len(moves := np.flatnonzero(gains > 0)):
            sizes[size] += 1
        for rule in moves.tolist():
            if (other := rules ^ {rule}) not in seen:
                seen.add(other)
                stack.append((other, size - int(gains[rule])))
        if len(seen) > most:
            raise LimitError(f"a census visits at most {most:,} sets of rules: use a shorter input")
    return sizes
