"""PPM code lengths of pairs of strings, for compression distances."""

import math

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.compiled import kernel
from melogram.inference.markov import contexts
from melogram.inference.markov.contexts import Memory, Smoothing

ORDER = 3
# An unseen letter is coded as one of this many, whatever the size of the alphabet, so that the
# code length of a pair does not depend on the other strings.
_NOVELTIES = 128


@kernel
def bits(
    letters: Ints,
    first: Ints,
    alphabet: int,
    ones: Ints,
    others: Ints,
    memory: Memory,
    smoothing: Smoothing,
) -> Floats:
    """Return, for each pair, the PPM code length in bits of one string followed by the other.

    String `s` is `letters[first[s]:first[s + 1]]`, and its letters are below `alphabet`. Pair `p`
    is the strings `ones[p]` and `others[p]`, where a negative index means no string. The second
    string is coded with the counts of the first, but starts from an empty context. Update exclusion
    is used. `memory` is working space, and is cleared for each pair.
    """
    total, mass, seen = np.zeros(len(ones)), np.zeros(alphabet), np.zeros(alphabet + 1, np.int64)
    context, path, tree = np.zeros(ORDER, np.int64), np.zeros(ORDER + 1, np.int64), len(ones) * 0
    for pair in range(len(ones)):
        contexts.clear(memory, 1)
        for string in (ones[pair], others[pair]):
            context[:] = -1
            for letter in letters[first[string] : first[string + 1] if string >= 0 else 0]:
                escape, listed, _ = contexts.predict(
                    memory, tree, context, smoothing, path, mass, seen
                )
                total[pair] -= math.log2(mass[letter] + escape / _NOVELTIES)
                for symbol in seen[:listed]:
                    mass[symbol] = 0.0
                contexts.count(memory, tree, context, letter, tree + 1, tree == 0, path)
                for at in range(ORDER - 1, 0, -1):
                    context[at] = context[at - 1]
                context[0] = letter
    return total
