"""Predictions of a grammar on the tabled route, given that its derivation ends."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from melogram.arrays import Floats
from melogram.exceptions import LimitError
from melogram.inference import termination
from melogram.pdcg.program import Continuation, Data, Program, Sentence, Weigher

# How many rules are explored, in each attempt to find the probability of ending.
_BUDGETS = (2_000, 32_000, 500_000)


def termination_probability(program: Program, data: Data, weigher: Weigher) -> float:
    """The probability that a derivation from the start symbol ends."""
    return float(_settled(program, data, [], weigher)[1][0])


def next_symbols(
    program: Program, data: Data, sentences: Sequence[Sentence], weigher: Weigher
) -> list[list[dict[Hashable, float]]]:
    """Return the distribution of the next symbol after each prefix of each sentence.

    The key None stands for the end of the sentence.
    """
    if termination_probability(program, data, weigher) > 1 - 1e-9:
        predictions, ending = program.predict(data, sentences, weigher, 0)[0], np.ones(1)
    else:
        predictions, ending = _settled(program, data, sentences, weigher)
    probabilities = ending.tolist()
    return [[_conditioned(place, probabilities) for place in places] for places in predictions]


def _settled(
    program: Program, data: Data, sentences: Sequence[Sentence], weigher: Weigher
) -> tuple[list[list[list[Continuation]]], Floats]:
    """Return the continuations after each prefix, and their probabilities of terminating.

    More and more of the grammar is explored, until those probabilities are known. Entry 0 of the
    array is that of the start symbol.
    """
    for budget in _BUDGETS:
        predictions, equations = program.predict(data, sentences, weigher, budget)
        needed = {unknown for places in predictions for place in places for _, unknown, _ in place}
        ending = termination.estimate_termination(equations, np.array([0, *needed]))
        if ending is not None:
            return predictions, ending
    raise LimitError(
        f"{program.origin}: a new melody's probability depends on how many derivations never end, "
        f"and {_BUDGETS[-1]:,} ground rules do not settle that. Bound the arguments of its "
        "nonterminals, so that the grammar is smaller"
    )


def _conditioned(continuations: list[Continuation], ending: list[float]) -> dict[Hashable, float]:
    """Weight each continuation by its probability of terminating, and normalise by symbol."""
    weights: dict[Hashable, float] = defaultdict(float)
    for symbol, unknown, probability in continuations:
        weights[symbol] += probability * ending[unknown]
    total = sum(weights.values()) or 1.0
    return {symbol: weight / total for symbol, weight in weights.items()}
