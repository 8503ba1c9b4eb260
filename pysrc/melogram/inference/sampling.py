"""Random derivations of a finite grammar."""

import bisect
import random
from itertools import accumulate, pairwise

import numpy as np

from melogram.arrays import Floats, offsets
from melogram.inference.grammar import NONE, Grammar

_STEPS_PER_WORD = 50


def sample(
    grammar: Grammar, weights: Floats, seeds: list[int], longest: int
) -> list[list[int] | str]:
    """Draw one sentence for each seed, by ancestral sampling of a leftmost derivation.

    `weights`, of shape (rules,), holds the rule probabilities. Each result is a list of terminals;
    or 'long' if the derivation passed `longest` words or its limit of steps; or 'failed' if it drew
    the probability mass that is missing from a nonterminal whose rules sum to less than 1.
    """
    order = np.argsort(grammar.head, kind="stable")
    first = offsets(np.bincount(grammar.head, minlength=grammar.symbols)).tolist()
    lefts, rights, probs = (row[order].tolist() for row in (grammar.left, grammar.right, weights))
    bounds = [list(accumulate(probs[low:high])) for low, high in pairwise(first)]

    def derive(seed: int) -> list[int] | str:
        draw, words, stack = random.Random(seed).random, list[int](), [grammar.start]
        for _ in range(_STEPS_PER_WORD * longest):
            if not stack:
                return words
            symbol = stack.pop()
            if symbol >= grammar.terminals:
                rule = first[symbol] + bisect.bisect_right(bounds[symbol], draw())
                if rule == first[symbol + 1]:
                    return "failed"
                stack += (rights[rule], lefts[rule])
            elif symbol != NONE:
                words.append(symbol)
                if len(words) > longest:
                    break
        return "long"

    return [derive(seed) for seed in seeds]
