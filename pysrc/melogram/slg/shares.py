"""The attribution of a grammar's code length to the individual symbols of its text."""

from itertools import pairwise

import numpy as np

from melogram.arrays import Floats
from melogram.slg import code
from melogram.slg.grammar import StraightLineGrammar


def by_symbol(grammar: StraightLineGrammar) -> list[Floats]:
    """Return, for each string, the bits attributed to each of its symbols and then to its end.

    The cost of a reference is divided evenly among the symbols that it expands to, and the cost of
    a rule's body among all the places where the rule is expanded. The cost of the alphabet and the
    transforms is divided evenly among all entries. The entries sum to the code length.
    """
    grammar = grammar.renumbered()
    running, order = code.running_bits(grammar), np.array([place for place, _ in grammar.walk()])
    costs, ends = np.zeros(len(grammar.symbols)), np.diff(running)[order < 0]
    costs[order[order >= 0]] = np.diff(running)[order >= 0]

    offset, words = grammar.strings - len(grammar.alphabet), grammar.words()
    places = [range(*span) for span in pairwise(grammar.first.tolist())]
    inner = [
        sym + offset if sym >= len(grammar.alphabet) else None for sym in grammar.symbols.tolist()
    ]
    upwards, uses = grammar.upwards(), [float(b < grammar.strings) for b in range(len(places))]
    for body in reversed(upwards):
        for rule in filter(None, (inner[place] for place in places[body])):
            uses[rule] += uses[body]
    bits_of: dict[int, Floats] = {}
    for body in upwards:
        parts = [np.zeros(0)]
        for place in places[body]:
            rule, change = inner[place], grammar.applied[place]
            part = np.zeros(1) if rule is None else bits_of[rule]
            if rule is not None and change >= 0:
                transform = grammar.transforms[change]
                length = len(transform(words[rule]))
                part = part[::-1] if "reverse" in transform.kinds else part
                part = part if length == len(part) else np.full(length, part.sum() / length)
            parts.append(part + costs[place] / uses[body] / len(part))
        bits_of[body] = np.concatenate(parts)
    strings = [np.append(bits_of[at], end) for at, end in enumerate(ends)]
    each = running[0] / sum(map(len, strings))
    return [bits + each for bits in strings]
