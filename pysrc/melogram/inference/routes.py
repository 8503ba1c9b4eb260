"""Choose how a grammar's sentences are explained."""

from collections.abc import Sequence

from melogram.arrays import Floats, Ints
from melogram.inference import trellis
from melogram.inference.explanation import Explanation
from melogram.inference.forest import Forest
from melogram.inference.grammar import Grammar


def explain(grammar: Grammar, sentences: Sequence[Ints], copies: Floats) -> Explanation:
    """The fastest explanation that suits the grammar. All of them give the same numbers."""
    route = trellis.Trellis if trellis.suits(grammar) else Forest
    return route(grammar, sentences, copies)
