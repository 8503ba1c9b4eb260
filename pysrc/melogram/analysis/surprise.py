"""Each note's information content and entropy, given only the notes before it."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import entr

from melogram import runtime
from melogram.analysis.held_out import Splits
from melogram.analysis.parsing import place_of
from melogram.arrays import Floats
from melogram.inference.prediction import Predictor
from melogram.models.base import Model
from melogram.models.fitted import Batch, Fitted
from melogram.models.message import Melody, Message, Unit, opening_chances
from melogram.scores.piece import Piece

Row = dict[str, Any]
# For each symbol of a sentence and then for its end: its chance, and the entropy in nats.
_Profile = tuple[Floats, Floats]


def surprise(fitted: Fitted, message: Message, name: str) -> list[Row]:
    """A row for each note. A melody's information and end information add up to its bits."""
    profiles: dict[int, tuple[_Profile, bool]] = {}
    for batch in fitted.batches(message):
        found, sentences = _profiles(fitted, batch), batch.explained.sentences
        for member, at in zip(batch.members, batch.explained.index.tolist(), strict=True):
            looks_ahead = any(map(fitted.explainer.encoding.is_ending, sentences[at][-1:]))
            profiles[member] = found[at], looks_ahead
    openings = fitted.opening_information(message)
    doubt = entr(opening_chances(fitted.openings)).sum() * fitted.explainer.encoding.pays_opening
    rows, counted = [], Counter[tuple[Any, ...]]()
    for member, melody in enumerate(message.melodies):
        (chances, entropies), looks_ahead = profiles[member]
        with np.errstate(divide="ignore"):
            bits = 0.0 - np.log2(chances)
        # The symbol that leaves a note is heard when the next note sounds.
        if looks_ahead:
            bits, entropies = np.append(openings[member], bits), np.append(doubt, entropies)
        place, count = place_of(melody), len(melody)
        voice = (place["piece"], place["voice"])
        what = "pitch" if isinstance(melody, Piece) else "symbol"
        values = melody.pitches.tolist() if isinstance(melody, Piece) else melody.symbols
        ending = [None] * (count - 1) + [float(bits[count:].sum())]
        columns = zip(
            values, bits.tolist(), ending, (entropies / math.log(2)).tolist(), strict=False
        )
        rows += [
            {**place, "note": counted[voice] + note, what: value, "model": name}
            | {"information": information, "end_information": end, "entropy": entropy}
            for note, (value, information, end, entropy) in enumerate(columns, 1)
        ]
        counted[voice] += count
    return rows


def cross_validated(
    model: Model, pieces: Sequence[Melody], splits: Splits, unit: Unit, name: str
) -> list[Row]:
    """The rows of each split's test pieces, under a model of its others, in the pieces' order."""

    def one(split: int) -> list[Row]:
        train, test = (Message.of(side, unit) for side in splits[split])
        return surprise(model.fit(train), test, name)

    order = {piece.name: index for index, piece in enumerate(pieces)}
    rows = [row for some in runtime.parallel(one, range(len(splits))) for row in some]
    return sorted(rows, key=lambda row: order[row["piece"]])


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


def idyom_rows(rows: list[Row]) -> list[Row]:
    """The same figures under the names of IDyOM's output."""
    numbers: dict[tuple[Any, ...], int] = {}
    return [
        {
            "melody.id": numbers.setdefault((row["piece"], row["voice"]), len(numbers) + 1),
            "note.id": row["note"],
            "melody.name": row["piece"],
            "cpitch": row.get("pitch"),
            "probability": 2 ** -row["information"],
            "information.content": row["information"],
            "entropy": row["entropy"],
            "model": row["model"],
        }
        for row in rows
    ]
