"""What PPM needs for two strings, when the second follows the first."""

import math

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.compiled import kernel
from melogram.inference.markov import contexts
from melogram.inference.markov.contexts import Memory, Smoothing

ORDER = 3
# A new letter is one of so many, whatever the alphabet, so that a pair's bits are its own.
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
    """For each pair of strings. A negative number is no string."""
    found, mass, seen = np.zeros(len(ones)), np.zeros(alphabet), np.zeros(alphabet + 1, np.int64)
    context, path, tree = np.zeros(ORDER, np.int64), np.zeros(ORDER + 1, np.int64), len(ones) * 0
    for pair in range(len(ones)):
        contexts.clear(memory, 1)
        for string in (ones[pair], others[pair]):
            context[:] = -1
            for letter in letters[first[string] : first[string + 1] if string >= 0 else 0]:
                left, listed, _ = contexts.predict(
                    memory, tree, context, smoothing, path, mass, seen
                )
                found[pair] -= math.log2(mass[letter] + left / _NOVELTIES)
                for symbol in seen[:listed]:
                    mass[symbol] = 0.0
                contexts.count(memory, tree, context, letter, tree + 1, tree == 0, path)
                for at in range(ORDER - 1, 0, -1):
                    context[at] = context[at - 1]
                context[0] = letter
    return found
