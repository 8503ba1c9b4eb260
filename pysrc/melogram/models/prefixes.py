"""What a fitted grammar expects after each prefix of a melody."""

import math
from typing import Any

import numpy as np
from scipy.special import entr

from melogram import runtime
from melogram.arrays import Floats
from melogram.inference.prediction import Predictor
from melogram.models.base import Profile
from melogram.models.fitted import Batch, Fitted
from melogram.models.message import Message, opening_chances

# For each symbol of a sentence and then for its end: its chance, and the entropy in nats.
_Profile = tuple[Floats, Floats]


def information(fitted: Fitted, message: Message) -> list[Profile]:
    """`Trained.information` for a grammar."""
    openings, profiles = fitted.opening_information(message), {}
    doubt = entr(opening_chances(fitted.openings)).sum() * fitted.encoding.pays_opening
    for batch in fitted.batches(message):
        found, sentences = _profiles(fitted, batch), batch.explained.sentences
        for member, at in zip(batch.members, batch.explained.index.tolist(), strict=True):
            (chances, entropies), count = found[at], len(message.melodies[member])
            with np.errstate(divide="ignore"):
                bits = 0.0 - np.log2(chances)
            # The symbol that leaves a note is heard when the next note sounds.
            if any(map(fitted.encoding.is_ending, sentences[at][-1:])):
                bits, entropies = np.append(openings[member], bits), np.append(doubt, entropies)
            bits = np.append(bits[:count], bits[count:].sum())
            profiles[member] = Profile(bits, entropies[:count] / math.log(2))
    return [profiles[member] for member in range(len(profiles))]


def _profiles(fitted: Fitted, batch: Batch) -> list[_Profile]:
    explained = batch.explained
    if explained.words is None:
        sentences, explainer = explained.sentences, batch.explainer
        predictions = explainer.program.predict(explainer.data, sentences, fitted.weigh)
        return [_from_tables(*pair) for pair in zip(sentences, predictions, strict=True)]
    predictor = Predictor(explained.ground.grammar, batch.weights)

    def profile(words: Any) -> _Profile:
        runtime.checkpoint()
        table = predictor.next_words(words)
        return table[np.arange(len(table)), np.append(words, -1)], entr(table).sum(axis=1)

    return runtime.parallel(profile, explained.words)


def _from_tables(sentence: tuple[Any, ...], tables: list[dict[Any, float]]) -> _Profile:
    tables = tables + [{}] * (len(sentence) + 1 - len(tables))
    chances = [table.get(word, 0.0) for table, word in zip(tables, (*sentence, None), strict=True)]
    return np.array(chances), np.array([entr(list(table.values())).sum() for table in tables])
