"""A compressor as a code for pitch and onset: one grammar of the intervals, and one of the rhythm.

The pitches go first, and tell the receiver how long each melody is. So the inter-onset intervals of
all the melodies make a single string, and no melody's end is paid for twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from melogram.arrays import Floats, joined
from melogram.exceptions import MelogramError
from melogram.models import onsets
from melogram.models.base import CodeLength, Model, Trained
from melogram.models.compressors.model import StraightLineModel
from melogram.models.encoding import Encoding
from melogram.models.message import Message
from melogram.scores.piece import Piece
from melogram.scores.symbols import piece_of_symbols
from melogram.slg import shares
from melogram.viewpoints import SYMBOLS


@dataclass(frozen=True)
class WithOnsets(Model):
    """The code of `pitches`, followed by the same compressor's code for the rhythm."""

    pitches: StraightLineModel

    @property
    def name(self) -> str:
        return self.pitches.name

    @property
    def coded(self) -> str:
        return "onset and pitch"

    @property
    def _rhythm(self) -> StraightLineModel:
        return StraightLineModel(self.pitches.search, Encoding.of(SYMBOLS), (*range(onsets.END),))

    def fit(self, message: Message) -> Trained:
        raise MelogramError(f"{self.name} codes onsets in compare alone: use hybrid or ppm")

    def code_length(self, message: Message) -> CodeLength:
        length = self.pitches.code_length(message)
        rhythm = self._rhythm.code_length(_string(message.melodies)).bits
        return replace(length, bits=length.bits + rhythm + float(_spelling(message).sum()))

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        length, bits = self.pitches.shares(message)
        found, rhythm, _ = self._rhythm.compress(_string(message.melodies))
        spelling = _spelling(message)
        if found.grammar is not None:
            gaps = [len(it) - 1 for it in message.melodies]
            # The end of the string is the last melody's.
            owners = np.append(np.repeat(np.arange(len(gaps)), gaps), len(gaps) - 1)
            bits = bits + np.bincount(owners, shares.by_symbol(found.grammar)[0])
        total = length.bits + rhythm.bits + float(spelling.sum())
        return replace(length, bits=total), bits + spelling

    def held_out(self, train: Message, test: Message) -> tuple[CodeLength, Floats]:
        """Score each test melody's rhythm as a prefix, since the receiver knows its length."""
        length, bits = self.pitches.held_out(train, test)
        added, known = _spelling(test), _string(train.melodies)
        timed = [at for at, melody in enumerate(test.melodies) if len(melody) > 1]
        strings = Message(sum((_string([test.melodies[at]]).melodies for at in timed), ()))
        if timed and self.pitches.search.finds_rules:
            profiles = self._rhythm.fit(known).information(strings)
            added[timed] += [it.information[:-1].sum() for it in profiles]
        elif timed:
            added[timed] += self._rhythm.held_out(known, strings)[1]
        return replace(length, bits=length.bits + float(added.sum())), bits + added


def _string(melodies: Sequence[Piece]) -> Message:
    """Join the outcomes between the notes of some melodies into one sequence of symbols."""
    outcomes = joined([onsets.outcomes_of(it)[:-1] for it in melodies]).tolist()
    return Message((piece_of_symbols("rhythm", outcomes),) if outcomes else ())


def _spelling(message: Message) -> Floats:
    return np.array([onsets.spelling_bits(it).sum() for it in message.melodies])
