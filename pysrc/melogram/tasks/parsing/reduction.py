"""A melody with its elaborations taken away, level by level."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from melogram.scores.piece import Piece


def levels(melody: Piece, depths: Sequence[int]) -> list[Piece]:
    """Level `n` has the notes of depth `n` or less. Each takes the time of those it stands for."""
    depth, notes = np.array(depths), melody.notes
    ends, found = notes["onset"] + notes["duration"], []
    for level in range(depth.max() + 1):
        places = np.flatnonzero(depth <= level)
        kept = notes[places]
        kept["duration"] = np.maximum.reduceat(ends, places) - kept["onset"]
        found.append(replace(melody, notes=kept, voices={melody.top: f"level {level}"}))
    return found


def stacked(phrases: Sequence[Piece], depths: Sequence[int]) -> Piece:
    """The phrases of one melody as a score: every note on top, and a level less on each staff."""
    melody = replace(phrases[0], notes=np.concatenate([it.notes for it in phrases]), part=None)
    staves = levels(melody, depths)[::-1]
    for number, staff in enumerate(staves, 1):
        staff.notes["voice"] = number
    voices = {number: staff.voices[staff.top] for number, staff in enumerate(staves, 1)}
    return replace(melody, notes=np.concatenate([it.notes for it in staves]), voices=voices, top=1)
