"""A message as voices: the sentences that may take motifs from one another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from melogram.arrays import Ints, joined, offsets
from melogram.exceptions import LimitError
from melogram.models.hybrid.softmax import STOP
from melogram.models.message import Message
from melogram.scores import tonality
from melogram.scores.piece import NOTE, Piece

MAX_NOTES = 20_000


@dataclass(frozen=True, eq=False)
class Voice:
    """A melody, or its phrases in order.

    Attributes
    ----------
    melodies
        Its sentences.
    notes : (notes + sentences,)
        The MIDI pitches, with STOP after each sentence.
    tonics : (notes + sentences,)
        For each note, the tonic of the major scale that best fits the notes up to there.
    sentences
        The start and end of each sentence in `notes`, without its STOP.
    """

    name: str
    melodies: Sequence[Piece]
    notes: Ints
    tonics: Ints
    sentences: list[tuple[int, int]]

    @classmethod
    def of(cls, melodies: Sequence[Piece]) -> "Voice":
        name, sentences = melodies[0].name, [it.pitches for it in melodies]
        notes = joined([np.append(sentence, STOP) for sentence in sentences])
        if len(notes) - len(sentences) > MAX_NOTES:
            raise LimitError(f"{name} has over {MAX_NOTES:,} notes in a voice: too many for hybrid")
        tonics = np.zeros_like(notes)
        tonics[notes != STOP] = tonality.running_tonic(joined(sentences))
        first = offsets([len(sentence) + 1 for sentence in sentences]).tolist()
        return cls(name, melodies, notes, tonics, [(a, b - 1) for a, b in pairwise(first)])

    def as_piece(self) -> Piece:
        """Give what features read: the notes, with each sentence as a phrase and no other mark."""
        notes = (
            np.concatenate([it.notes for it in self.melodies])
            if self.melodies[1:]
            else self.melodies[0].notes.copy()
        )
        notes["phrase"] = np.repeat(range(1, len(self.melodies) + 1), list(map(len, self.melodies)))
        return replace(self.melodies[0], notes=notes, marked=frozenset())


def bare_melody(name: str, pitches: Ints) -> Piece:
    """Make a melody that has pitches and nothing else."""
    notes = np.zeros(len(pitches), NOTE)
    notes["pitch"] = pitches
    return Piece(name, notes, {0: ""}, 0)


def voices_of(message: Message) -> list[Voice]:
    """Group a message's sentences into voices, joining consecutive phrases of one melody."""
    groups: list[list[Piece]] = []
    for melody in message.melodies:
        last = groups[-1][-1] if groups else melody
        is_same = (melody.name, melody.top) == (last.name, last.top)
        if is_same and last.part and melody.part == last.part + 1:
            groups[-1].append(melody)
        else:
            groups.append([melody])
    return list(map(Voice.of, groups))
