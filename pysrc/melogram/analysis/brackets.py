"""A straight-line grammar laid over the notes: where its rules lie, and where its bits go."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from melogram.arrays import Floats
from melogram.slg import shares

if TYPE_CHECKING:
    from melogram.analysis.compression import Compression


class Bracket(NamedTuple):
    """One use of a rule, over the notes `first` to `last` of a voice, counted from 0."""

    rule: int
    name: str
    piece: str
    voice: int
    first: int
    last: int
    transform: str


def brackets_of(found: "Compression") -> list[Bracket]:
    """Every use of every rule, nested ones too."""
    words, brackets = list(found.transforms.values()), []
    for rule, changes, _, string, low, high in found.places():
        strand = found.strands[string]
        where = (strand.piece, strand.voice or 0, strand.first[low], strand.last[high])
        transform = "; ".join(words[it] for it in changes)
        brackets.append(Bracket(rule, found.names[rule], *where, transform))
    return brackets


def note_bits(found: "Compression") -> list[Floats]:
    """For each voice, the bits of each note and then of its end. They add up to `found.bits`.

    A symbol that leads from one note to another is paid by the later.
    """
    spread = []
    for strand, bits in zip(found.strands, shares.by_symbol(found.grammar), strict=True):
        notes = np.array(strand.last or range(len(bits) - 1), np.int64)
        spread.append(np.append(np.bincount(notes, bits[:-1], 1), bits[-1]))
    return spread
