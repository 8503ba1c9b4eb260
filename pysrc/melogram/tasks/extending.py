"""Adding a note to the end of a melody, in its metre, key and tempo."""

import math
from dataclasses import replace

import numpy as np

from melogram.scores import metre, tonality
from melogram.scores.piece import SPELLING, Notes, Piece
from melogram.scores.score import NEAR, UNSPELLED, Key, snapped


def has_metre(melody: Piece) -> bool:
    """Tell whether a melody's last note has a place in a bar."""
    return bool(melody.notes["metre"][-1].all() and np.isfinite(melody.notes["beat"][-1]))


def written_length(melody: Piece) -> float:
    """Give the last note's duration, rounded up to a usual value if the melody has a metre.

    A MIDI file often lets a note go a little early, and the next note would then be off the beat.
    """
    duration = float(melody.notes["duration"][-1])
    if not has_metre(melody):
        return duration
    grids = (3, 4) if duration > 1 / 2 else (6, 8)
    if abs(duration * 24 - round(duration * 24)) < NEAR and duration > 0:
        return duration
    return min(max(math.ceil(duration * parts), 1) / parts for parts in grids)


def extended(melody: Piece, gap: float, pitch: int, duration: float) -> Piece:
    """Add a note that begins `gap` quarter notes after the last one begins.

    Its time in seconds keeps the tempo between the two notes before it, if there are two.
    """
    notes = np.concatenate([melody.notes, melody.notes[-1:]])
    new, ends = notes[-1:], melody.notes[-2:]
    new["onset"], new["duration"] = snapped(float(ends["onset"][-1]) + gap), duration
    passed = float(ends["onset"][-1] - ends["onset"][0])
    new["seconds"] += gap * np.ptp(ends["seconds"]) / passed if passed else np.nan
    if has_metre(melody):
        count, unit = new["metre"][0].tolist()
        beat, bar = metre.beat_length(count, unit), 4 * count / unit
        offset = (float(new["beat"][0]) - 1) * beat + gap
        bars = int((offset + NEAR) // bar)
        new["bar"] += bars
        new["beat"] = round(1 + max(snapped(offset - bars * bar), 0.0) / beat, 9)
        metre.follow_stated_beats(new, new["beat"].copy())
    else:
        new["beat"] = np.nan
    new["pitch"] = pitch
    spell(new)
    return replace(melody, notes=notes, trees={})


def spell(notes: Notes) -> None:
    """Spell some added notes afresh, in the key that they already have."""
    estimated = notes["estimated"] | SPELLING
    notes["step"] = UNSPELLED
    key = Key(0.0, int(notes["sharps"][0]), int(notes["tonic"][0]))
    tonality.place_in_keys(notes, [key], notes["onset"])
    notes["estimated"] = estimated
