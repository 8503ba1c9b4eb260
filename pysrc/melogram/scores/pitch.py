"""Pitches, letter names and the line of fifths."""

from typing import TypeVar

import numpy as np

from melogram.arrays import Ints

LETTERS = "CDEFGAB"
_SEMITONES = (0, 2, 4, 5, 7, 9, 11)
_FIFTHS = (0, 2, 4, -1, 1, 3, 5)
# How many sharps each mode has beyond the major scale on the same tonic.
MODES = {"lyd": 1, "ion": 0, "mix": -1, "dor": -2, "aeo": -3, "phr": -4, "loc": -5}
MODES |= {"maj": MODES["ion"], "min": MODES["aeo"]}

Number = TypeVar("Number", int, Ints)


def step_of(letter: str, octave: int) -> int:
    """The diatonic pitch of a letter in an octave. Middle C is C4, and 35."""
    return 7 * (octave + 1) + LETTERS.index(letter.upper())


def natural(step: int) -> int:
    """The MIDI pitch of a diatonic pitch with no accidental."""
    return 12 * (step // 7) + _SEMITONES[step % 7]


def fifths_of(letter: str, alter: int) -> int:
    """A pitch class's place on the line of fifths, with C at 0."""
    return _FIFTHS[LETTERS.index(letter.upper())] + 7 * alter


def signature(sharps: int) -> list[int]:
    """How a key signature alters each letter, from C to B."""
    return [(sharps + 5 - fifths) // 7 for fifths in _FIFTHS]


def in_signature(steps: Ints, sharps: Ints) -> Ints:
    """The MIDI pitch that each diatonic pitch has under a key signature."""
    alters = (sharps + 5 - np.take(_FIFTHS, steps % 7)) // 7
    return np.asarray(12 * (steps // 7) + np.take(_SEMITONES, steps % 7) + alters)


def step_at(pitch: Number, place: Number) -> Number:
    """The diatonic pitch of a note at some place on the line of fifths."""
    return (7 * pitch - place) // 12


def steps_in(semitones: int) -> int:
    """Return the diatonic steps in the usual spelling of an interval of so many semitones."""
    return (7 * semitones + 5) // 12


def name(pitch: int, step: int) -> str:
    """A note's name, such as 'F#4' or 'Bb3'."""
    alter = pitch - natural(step)
    return f"{LETTERS[step % 7]}{'#' * alter}{'b' * -alter}{step // 7 - 1}"
