"""Random derivations of a finite grammar."""

import bisect
import random
from itertools import accumulate

import numpy as np

from melogram.arrays import Floats, offsets
from melogram.inference.grammar import NONE, Grammar

_STEPS_PER_WORD = 50


def sample(
    grammar: Grammar, weights: Floats, seeds: list[int], longest: int
) -> list[list[int] | str]:
    """One derivation for each seed: its words; 'long' if it was cut; or 'failed'."""
    order = np.argsort(grammar.head, kind="stable")
    first = offsets(np.bincount(grammar.head, minlength=grammar.symbols)).tolist()
    lefts, rights, chances = (it[order].tolist() for it in (grammar.left, grammar.right, weights))
    bounds = [list(accumulate(chances[first[it] : first[it + 1]])) for it in range(grammar.symbols)]

    def derive(seed: int) -> list[int] | str:
        draw, words, ahead = random.Random(seed).random, list[int](), [grammar.start]
        for _ in range(_STEPS_PER_WORD * longest):
            if not ahead:
                return words
            symbol = ahead.pop()
            if symbol >= grammar.terminals:
                rule = first[symbol] + bisect.bisect_right(bounds[symbol], draw())
                if rule == first[symbol + 1]:
                    return "failed"
                ahead += (rights[rule], lefts[rule])
            elif symbol != NONE:
                words.append(symbol)
                if len(words) > longest:
                    break
        return "long"

    return [derive(seed) for seed in seeds]
