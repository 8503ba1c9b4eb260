"""The choice between the forward-backward algorithm and inside-outside."""

from collections.abc import Sequence

from melogram.arrays import Floats, Ints
from melogram.inference import trellis
from melogram.inference.explanation import Explanation
from melogram.inference.forest import Forest
from melogram.inference.grammar import Grammar


def explain(grammar: Grammar, sentences: Sequence[Ints], copies: Floats) -> Explanation:
    """Return the derivations of some sentences, as a trellis if that suits, or else as forests.

    Both give the same probabilities and expected counts. Sentence `s` occurs `copies[s]` times.
    """
    route = trellis.Trellis if trellis.suits(grammar) else Forest
    return route(grammar, sentences, copies)
