"""The melodies that came before, indexed by the intervals that lead up to each note."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Ints
from melogram.compiled import bare_kernel, inline
from melogram.models.hybrid.softmax import STOP

# A motif may be taken from the last LATEST[i] places that were reached by the same LEAD_INS[i]
# intervals as the present note.
LEAD_INS = np.array([8, 4, 2])
LATEST = np.array([8, 32, 16])
_BITS = 18
# The hashed values of some notes, of shape (notes, resemblances, values).
Marks = NDArray[np.int32]


class Library(NamedTuple):
    """The training sentences, with a chained hash index for each length in LEAD_INS.

    Attributes
    ----------
    notes, tonics, places : (size,)
        The pitches, with STOP after each sentence; each note's running tonic; and its index in its
        sentence.
    marks
        The values by which each note may resemble another.
    keys : (lengths, size)
        The hash of the intervals that lead up to each note.
    latest : (lengths, hashes)
        The last note that has each hash, or -1.
    earlier : (lengths, size)
        The previous note that has the same hash as each note, or -1.
    """

    notes: Ints
    tonics: Ints
    places: Ints
    marks: Marks
    keys: Ints
    latest: Ints
    earlier: Ints


def new_library(size: int, shape: tuple[int, int]) -> Library:
    """Allocate an empty library for `size` entries, counting both notes and STOPs.

    `shape` is that of one note's marks.
    """
    notes, tonics, places = np.full((3, size), STOP)
    keys, earlier = np.full((2, len(LEAD_INS), size), -1)
    marks, latest = np.zeros((size, *shape), np.int32), np.full((len(LEAD_INS), 1 << _BITS), -1)
    return Library(notes, tonics, places, marks, keys, latest, earlier)


@inline
def key_of(notes: Ints, at: int, intervals: int) -> int:
    """Hash the last `intervals` intervals up to note `at`, or as many as its sentence has."""
    key = 1
    for place in range(at, at - intervals, -1):
        if place == 0 or notes[place - 1] == STOP:
            break
        key = (key * 257 + notes[place] - notes[place - 1] + STOP) % 2147483647
    return (key * 2654435761 >> 10) & ((1 << _BITS) - 1)


@bare_kernel
def add(library: Library, start: int, notes: Ints, tonics: Ints) -> None:
    """Write a voice's notes and tonics into the library from `start` on, and index them."""
    place = 0
    for at, note in enumerate(notes):
        library.notes[start + at], library.tonics[start + at] = note, tonics[at]
        library.places[start + at], place = place, 0 if note == STOP else place + 1
        for index in range(len(LEAD_INS) if note != STOP else 0):
            key = library.keys[index, start + at] = key_of(notes, at, LEAD_INS[index])
            library.earlier[index, start + at] = library.latest[index, key]
            library.latest[index, key] = start + at
