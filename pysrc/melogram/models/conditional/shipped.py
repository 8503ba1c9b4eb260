"""The grammars that come trained. Each has its weights in a saved model beside its .pl file.

That file also holds Prolog's replies about the grammar, so these models start at once, and phrases
can be guessed on a machine that has no Prolog.
"""

import functools
import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from melogram.arrays import Ints
from melogram.models.conditional import fitted, parsing, segments
from melogram.models.conditional.fitted import TrainedGrammar
from melogram.models.grammar import programs
from melogram.models.message import Message
from melogram.pdcg import sources
from melogram.scores.piece import Piece

GROUPING = "grouping"
# A longer melody is first cut at its longest gaps.
_LONGEST_GROUPED = parsing.MAX_NOTES // 4


@functools.cache
def trained(name: str) -> TrainedGrammar:
    """Read the model that comes with melogram under a name."""
    stored = json.loads(sources.trained()[name].read_bytes())
    program = programs.program_from(stored, trusted=False)
    for job, records in stored["replies"].items():
        program.replies[job] = [record.split("\t") for record in records]
    return fitted.restored(stored, program)


def guess_phrases(melodies: Sequence[Piece]) -> list[Ints]:
    """Number the phrases of each melody from 1, as the grammar `grouping` finds them."""
    stretches = [segments.stretches(it, _LONGEST_GROUPED) for it in melodies]
    parts = tuple(
        replace(melody, notes=melody.notes[begin:end])
        for melody, spans in zip(melodies, stretches, strict=True)
        for begin, end in spans
    )
    found = iter(trained(GROUPING).phrases(Message(parts)))
    starts = (
        np.concatenate([np.diff(next(found), prepend=0) for _ in spans]) for spans in stretches
    )
    return [it.cumsum() for it in starts]
