"""What a fitted grammar expects after each prefix of a melody."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import entr

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import MelogramError
from melogram.inference.prediction import Predictor
from melogram.models.base import Distributions, Profile, UnderivableError
from melogram.models.encoding import END, answers
from melogram.models.grammar import tabled
from melogram.models.grammar.explained import Explainer
from melogram.models.grammar.posterior import Batch, Posterior
from melogram.models.message import Message, opening_probabilities
from melogram.pdcg.program import Data, Sentence

# From the symbols, with None for stopping, and a table of their probabilities with a row for each
# prefix, to some figures with a column for each prefix.
_Summary = Callable[[Sequence[Hashable], Floats], Floats]
_HIGHEST = 127


def information(posterior: Posterior, message: Message) -> list[Profile]:
    """Give each note's information content and entropy, from the prefix probabilities."""
    openings, profiles = posterior.opening_information(message), {}
    first_entropy = entr(opening_probabilities(posterior.openings)).sum()
    first_entropy *= posterior.encoding.pays_opening
    for batch in posterior.batches(message):
        predictions, sentences = _causal(posterior, batch, _entropies), batch.explained.sentences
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


def distributions(posterior: Posterior, message: Message) -> list[Distributions]:
    """Give the probability of each pitch and of the end, after each prefix of each melody.

    What is no melody, such as an interval that leaves the range of MIDI, is left out and the rest
    is normalised. A melody may be a beginning that the grammar cannot end.
    """
    names, found = posterior.encoding.names, {}
    if names not in (("pitch",), ("interval",)):
        raise MelogramError(
            f"{posterior.explainer.program.origin} predicts {'+'.join(names)}, and only a grammar "
            "of pitch or of interval gives a distribution over pitches"
        )
    of_intervals = posterior.encoding.pays_opening
    first = np.append(opening_probabilities(posterior.openings), 0.0)
    for batch in posterior.batches(message, lenient=True):
        predictions = _causal(posterior, batch, partial(_by_value, END if of_intervals else None))
        for member, at in zip(batch.members, batch.explained.index.tolist(), strict=True):
            values, melody = predictions[at][1:].T, message.melodies[member]
            origins = melody.pitches if of_intervals else np.zeros(len(values), np.int64)
            columns = np.arange(_HIGHEST + 2) + _HIGHEST - origins[:, None]
            columns[:, -1] = -1
            table = np.take_along_axis(values[: len(origins)], columns, axis=1)
            table = np.vstack([first, table]) if of_intervals else table
            if not (totals := table.sum(axis=1, keepdims=True)).all():
                raise UnderivableError(
                    f"{posterior.explainer.program.origin} derives no melody that begins as "
                    f"{melody.place} does",
                    frozenset([melody.name]),
                )
            found[member] = Distributions(table / totals)
    return [found[member] for member in range(len(found))]


def _causal(posterior: Posterior, batch: Batch, summary: _Summary) -> list[Floats]:
    """Return `_predicted` for a batch's sentences, without letting any prediction look ahead.

    The symbols before one that widens a range or an alphabet are predicted with the narrower
    grammar.
    """
    sentences, consulted = batch.explained.sentences, batch.explained.ground.consulted
    predictions = _predicted(posterior, batch.explainer, sentences, summary)
    alike: dict[object, list[tuple[int, slice, Data]]] = defaultdict(list)
    for at, sentence in enumerate(sentences):
        for stage, data in posterior.early_stages(sentence, consulted):
            alike[answers(consulted, data)].append((at, stage, data))
    for stages in alike.values():
        prefixes = [sentences[at][: stage.stop] for at, stage, _ in stages]
        early = _predicted(posterior, posterior.explainer_for(stages[0][2]), prefixes, summary)
        for (at, stage, _), table in zip(stages, early, strict=True):
            # A grammar may need the later symbol to derive this one at all.
            np.copyto(predictions[at][:, stage], table[:, stage], where=table[0, stage] > 0)
    return predictions


def _predicted(
    posterior: Posterior, explainer: Explainer, sentences: Sequence[Sentence], summary: _Summary
) -> list[Floats]:
    """Return an array with a column for each symbol of each sentence, and one for stopping.

    Row 0 has the probability of what came there, given the symbols before it. The other rows are
    the `summary` of that predictive distribution.
    """
    if (ground := explainer.ground) is None:
        tables = tabled.next_symbols(explainer.program, explainer.data, sentences, posterior.weigh)
        return [_from_tables(*pair, summary) for pair in zip(sentences, tables, strict=True)]
    predictor = Predictor(ground.grammar, posterior.rule_weights(ground))

    def profile(words: Any) -> Floats:
        runtime.checkpoint()
        table = predictor.next_words(words)
        probabilities = table[np.arange(len(table)), np.append(words, -1)]
        probabilities[:-1][words < 0] = 0.0
        return np.vstack([probabilities, summary((*ground.terminals, None), table)])

    return runtime.parallel(profile, ground.words(sentences))


def _from_tables(sentence: Sentence, tables: list[dict[Any, float]], summary: _Summary) -> Floats:
    """Build one array of `_predicted` from the distribution that follows each prefix."""
    tables = tables + [{}] * (len(sentence) + 1 - len(tables))
    pairs = zip(tables, (*sentence, None), strict=True)
    probabilities = [table.get(word, 0.0) for table, word in pairs]
    symbols = list({symbol: None for table in tables for symbol in table})
    dense = np.array([[table.get(symbol, 0.0) for symbol in symbols] for table in tables])
    return np.vstack([probabilities, summary(symbols, dense)])


def _entropies(_: Sequence[Hashable], table: Floats) -> Floats:
    """Give the entropy of each prediction, in nats."""
    return np.asarray(entr(table).sum(axis=1))


def _by_value(ending: Hashable, symbols: Sequence[Hashable], table: Floats) -> Floats:
    """Give a row for each whole number from -127 to 127, and a last one for the symbol `ending`."""
    rows = np.zeros((2 * _HIGHEST + 2, len(table)))
    for symbol, column in zip(symbols, table.T, strict=True):
        if symbol == ending:
            rows[-1] = column
        elif isinstance(symbol, int) and abs(symbol) <= _HIGHEST:
            rows[symbol + _HIGHEST] = column
    return rows
