"""A melody with its elaborations taken away, level by level."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from melogram.scores.piece import Piece


def levels(melody: Piece, depths: Sequence[int]) -> list[Piece]:
    """Return the reductions of a melody, from the structural notes alone up to every note.

    `depths` has the depth of elaboration of each note. Level `n` keeps the notes of depth `n` or
    less, each lengthened to cover the removed notes that follow it.
    """
    depth, notes = np.array(depths), melody.notes
    ends, reductions = notes["onset"] + notes["duration"], []
    for level in range(depth.max() + 1):
        places = np.flatnonzero(depth <= level)
        kept = notes[places]
        kept["duration"] = np.maximum.reduceat(ends, places) - kept["onset"]
        reductions.append(replace(melody, notes=kept, voices={melody.top: f"level {level}"}))
    return reductions


def stacked(phrases: Sequence[Piece], depths: Sequence[int]) -> Piece:
    """Join a melody's phrases, and return its reductions as a score with one staff per level.

    The top staff has every note, and each staff below has one level of elaboration fewer.
    """
    melody = replace(phrases[0], notes=np.concatenate([it.notes for it in phrases]), part=None)
    staves = levels(melody, depths)[::-1]
    for number, staff in enumerate(staves, 1):
        staff.notes["voice"] = number
    voices = {number: staff.voices[staff.top] for number, staff in enumerate(staves, 1)}
    return replace(melody, notes=np.concatenate([it.notes for it in staves]), voices=voices, top=1)
