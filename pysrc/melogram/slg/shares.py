"""The bit code's length, shared out among the symbols of the text."""

from itertools import pairwise

import numpy as np

from melogram.arrays import Floats
from melogram.slg import code
from melogram.slg.grammar import StraightLineGrammar


def by_symbol(grammar: StraightLineGrammar) -> list[Floats]:
    """For each string, the bits of each symbol and then of its end.

    A reference is shared evenly by the symbols that it stands for, and a rule's body by all the
    places where the rule is expanded. Everything shares the alphabet and the transforms.
    """
    grammar = grammar.renumbered()
    running, order = code.running_bits(grammar), np.array([place for place, _ in grammar.walk()])
    costs, ends = np.zeros(len(grammar.symbols)), np.diff(running)[order < 0]
    costs[order[order >= 0]] = np.diff(running)[order >= 0]

    offset, words = grammar.strings - len(grammar.alphabet), grammar.words()
    places = [range(*it) for it in pairwise(grammar.first.tolist())]
    inner = [
        it + offset if it >= len(grammar.alphabet) else None for it in grammar.symbols.tolist()
    ]
    upwards, uses = grammar.upwards(), [float(it < grammar.strings) for it in range(len(places))]
    for body in reversed(upwards):
        for rule in filter(None, (inner[place] for place in places[body])):
            uses[rule] += uses[body]
    shares: dict[int, Floats] = {}
    for body in upwards:
        parts = [np.zeros(0)]
        for place in places[body]:
            rule, change = inner[place], grammar.applied[place]
            part = np.zeros(1) if rule is None else shares[rule]
            if rule is not None and change >= 0:
                transform = grammar.transforms[change]
                length = len(transform(words[rule]))
                part = part[::-1] if "reverse" in transform.kinds else part
                part = part if length == len(part) else np.full(length, part.sum() / length)
            parts.append(part + costs[place] / uses[body] / len(part))
        shares[body] = np.concatenate(parts)
    strings = [np.append(shares[at], end) for at, end in enumerate(ends)]
    each = running[0] / sum(map(len, strings))
    return [bits + each for bits in strings]
