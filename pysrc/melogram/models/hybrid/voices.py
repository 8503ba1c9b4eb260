"""A message as voices: the sentences that may take motifs from one another."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from melogram.arrays import Floats, Ints, joined, offsets
from melogram.exceptions import LimitError
from melogram.models.hybrid.features import STOP, running_tonic
from melogram.models.hybrid.lattice import Lattice
from melogram.models.message import Message
from melogram.scores.piece import Piece

MAX_NOTES = 20_000


@dataclass(frozen=True, eq=False)
class Voice:
    """A melody, or its phrases in order.

    Attributes
    ----------
    notes : (notes + sentences,)
        The MIDI pitches, with STOP after each sentence.
    tonics : (notes + sentences,)
        For each note, the tonic of the major scale that best fits the notes up to there.
    sentences
        The start and end of each sentence in `notes`, without its STOP.
    """

    name: str
    notes: Ints
    tonics: Ints
    sentences: list[tuple[int, int]]

    @classmethod
    def of(cls, name: str, sentences: list[Ints]) -> "Voice":
        notes = joined([np.append(sentence, STOP) for sentence in sentences])
        if len(notes) - len(sentences) > MAX_NOTES:
            raise LimitError(f"{name} has over {MAX_NOTES:,} notes in a voice: too many for hybrid")
        tonics = np.zeros_like(notes)
        tonics[notes != STOP] = running_tonic(joined(sentences))
        first = offsets([len(sentence) + 1 for sentence in sentences]).tolist()
        return cls(name, notes, tonics, [(a, b - 1) for a, b in pairwise(first)])

    def information(self, lattice: Lattice, low: int) -> Floats:
        """Give the information, in bits, of what follows each note of a lattice begun at `low`."""
        probabilities = lattice.predictions
        coming = probabilities[
            np.arange(len(probabilities)), self.notes[low + 1 : low + 1 + len(probabilities)]
        ]
        return np.asarray(np.log2(probabilities.sum(axis=1) / np.maximum(coming, 1e-300)))


def voices_of(message: Message) -> list[Voice]:
    """Group a message's sentences into voices, joining consecutive phrases of one melody."""
    groups: list[list[Piece]] = []
    for melody in message.melodies:
        last = groups[-1][-1] if groups else melody
        if last.part and (melody.name, melody.top, melody.part) == (
            last.name,
            last.top,
            last.part + 1,
        ):
            groups[-1].append(melody)
        else:
            groups.append([melody])
    return [Voice.of(group[0].name, [it.pitches for it in group]) for group in groups]
