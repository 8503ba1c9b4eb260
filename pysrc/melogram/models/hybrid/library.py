"""The melodies that came before, indexed by the intervals that lead up to each note."""

from typing import NamedTuple

import numpy as np

from melogram.arrays import Ints
from melogram.compiled import bare_kernel, inline
from melogram.models.hybrid.leanings import STOP

# A motif may be taken from the latest so many places that share so many intervals with the present.
LEAD_INS = np.array([8, 4, 2])
LATEST = np.array([8, 32, 16])
_BITS = 18


class Library(NamedTuple):
    """Sentences, each followed by STOP; with each note's tonic, and its place in its sentence.

    Under lead-in `i`, a note has the key `keys[i]`. `latest[i]` has the last place with each key,
    and `earlier[i]` the one before each place; or -1.
    """

    notes: Ints
    tonics: Ints
    places: Ints
    keys: Ints
    latest: Ints
    earlier: Ints


def new_library(size: int) -> Library:
    notes, tonics, places = np.full((3, size), STOP)
    keys, earlier = np.full((2, len(LEAD_INS), size), -1)
    return Library(notes, tonics, places, keys, np.full((len(LEAD_INS), 1 << _BITS), -1), earlier)


@inline
def key_of(notes: Ints, at: int, intervals: int) -> int:
    """A hash of the intervals up to a note, which stop short at the start of its sentence."""
    key = 1
    for place in range(at, at - intervals, -1):
        if place == 0 or notes[place - 1] == STOP:
            break
        key = (key * 257 + notes[place] - notes[place - 1] + STOP) % 2147483647
    return (key * 2654435761 >> 10) & ((1 << _BITS) - 1)


@bare_kernel
def add(library: Library, start: int, notes: Ints, tonics: Ints) -> None:
    """Put a voice's sentences in, from some place on."""
    place = 0
    for at, note in enumerate(notes):
        library.notes[start + at], library.tonics[start + at] = note, tonics[at]
        library.places[start + at], place = place, 0 if note == STOP else place + 1
        for index in range(len(LEAD_INS) if note != STOP else 0):
            key = library.keys[index, start + at] = key_of(notes, at, LEAD_INS[index])
            library.earlier[index, start + at] = library.latest[index, key]
            library.latest[index, key] = start + at
