"""What a fitted grammar expects after each prefix of a melody."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import entr

from melogram import runtime
from melogram.arrays import Floats
from melogram.inference.prediction import Predictor
from melogram.models.base import Profile
from melogram.models.encoding import answers
from melogram.models.grammar import tabled
from melogram.models.grammar.explained import Explainer
from melogram.models.grammar.posterior import Batch, Posterior
from melogram.models.message import Message, opening_probabilities
from melogram.pdcg.program import Data, Sentence


def information(posterior: Posterior, message: Message) -> list[Profile]:
    """Give each note's information content and entropy, from the prefix probabilities."""
    openings, profiles = posterior.opening_information(message), {}
    first_entropy = entr(opening_probabilities(posterior.openings)).sum()
    first_entropy *= posterior.encoding.pays_opening
    for batch in posterior.batches(message):
        predictions, sentences = _causal(posterior, batch), batch.explained.sentences
        for member, at in zip(batch.members, batch.explained.index.tolist(), strict=True):
            (probabilities, entropies), count = predictions[at], len(message.melodies[member])
            with np.errstate(divide="ignore"):
                bits = 0.0 - np.log2(probabilities)
            # The symbol that leaves a note is heard when the next note sounds.
            if any(map(posterior.encoding.is_ending, sentences[at][-1:])):
                bits = np.append(openings[member], bits)
                entropies = np.append(first_entropy, entropies)
            bits = np.append(bits[:count], bits[count:].sum())
            profiles[member] = Profile(bits, entropies[:count] / math.log(2))
    return [profiles[member] for member in range(len(profiles))]


def _causal(posterior: Posterior, batch: Batch) -> list[Floats]:
    """Return `_predicted` for a batch's sentences, without letting any prediction look ahead.

    The symbols before one that widens a range or an alphabet are predicted with the narrower
    grammar.
    """
    sentences, consulted = batch.explained.sentences, batch.explained.ground.consulted
    predictions = _predicted(posterior, batch.explainer, sentences)
    alike: dict[object, list[tuple[int, slice, Data]]] = defaultdict(list)
    for at, sentence in enumerate(sentences):
        for stage, data in posterior.early_stages(sentence, consulted):
            alike[answers(consulted, data)].append((at, stage, data))
    for stages in alike.values():
        prefixes = [sentences[at][: stage.stop] for at, stage, _ in stages]
        early = _predicted(posterior, posterior.explainer_for(stages[0][2]), prefixes)
        for (at, stage, _), table in zip(stages, early, strict=True):
            # A grammar may need the later symbol to derive this one at all.
            np.copyto(predictions[at][:, stage], table[:, stage], where=table[0, stage] > 0)
    return predictions


def _predicted(
    posterior: Posterior, explainer: Explainer, sentences: Sequence[Sentence]
) -> list[Floats]:
    """Return an array of shape (2, symbols + 1) for each sentence.

    Row 0 has the probability of each symbol given those before it, and then that of stopping. Row 1
    has the entropy of each of those predictive distributions, in nats.
    """
    if explainer.ground is None:
        tables = tabled.next_symbols(explainer.program, explainer.data, sentences, posterior.weigh)
        return [_from_tables(*pair) for pair in zip(sentences, tables, strict=True)]
    predictor = Predictor(explainer.ground.grammar, posterior.rule_weights(explainer.ground))

    def profile(words: Any) -> Floats:
        runtime.checkpoint()
        table = predictor.next_words(words)
        probabilities = table[np.arange(len(table)), np.append(words, -1)]
        probabilities[:-1][words < 0] = 0.0
        return np.array([probabilities, entr(table).sum(axis=1)])

    return runtime.parallel(profile, explainer.ground.words(sentences))


def _from_tables(sentence: Sentence, tables: list[dict[Any, float]]) -> Floats:
    """Build one array of `_predicted` from the distribution that follows each prefix."""
    tables = tables + [{}] * (len(sentence) + 1 - len(tables))
    pairs = zip(tables, (*sentence, None), strict=True)
    probabilities = [table.get(word, 0.0) for table, word in pairs]
    return np.array([probabilities, [entr(list(table.values())).sum() for table in tables]])
