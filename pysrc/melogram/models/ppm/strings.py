"""Melodies and sequences of symbols as the strings that the mixture of Markov models reads."""

import itertools
from collections.abc import Hashable, Sequence

import numpy as np

from melogram.arrays import Ints
from melogram.inference.markov import mixture
from melogram.inference.markov.mixture import FIRST_TABULATED, MOVING, TABULATED, VALUES, String
from melogram.viewpoints import Frame, Viewpoint


class Strings:
    """Lays out strings for some viewpoints, and numbers the symbols that it meets in doing so.

    A viewpoint that is a `Frame` needs only an origin at each note. Any other gives its value for
    every candidate pitch.

    Attributes
    ----------
    anchor, table, classes
        For each viewpoint, as in `mixture.Experts`.
    """

    def __init__(self, viewpoints: Sequence[Viewpoint]) -> None:
        frames = [it.function if isinstance(it.function, Frame) else None for it in viewpoints]
        self._origins = [*dict.fromkeys(it.origins for it in frames if it and it.origins)]
        pairs = list(zip(viewpoints, frames, strict=True))
        self.tabulated = [*dict.fromkeys(viewpoint for viewpoint, frame in pairs if not frame)]
        self.anchor = np.array([self._anchor(frame) for frame in frames])
        self.table = np.array([0 if frame else self.tabulated.index(it) for it, frame in pairs])
        unused = np.zeros(2 * VALUES - 1, np.int64)
        self.classes = np.array([frame.classes if frame else unused for frame in frames])
        self._numbers: dict[Hashable, int] = {None: mixture.START}
        self._fresh = itertools.count(FIRST_TABULATED)

    def _anchor(self, frame: Frame | None) -> int:
        if frame is None:
            return TABULATED
        return MOVING if frame.origins is None else self._origins.index(frame.origins)

    def _number(self, symbol: Hashable) -> int:
        return self._numbers.get(symbol) or self._numbers.setdefault(symbol, next(self._fresh))

    @property
    def symbols(self) -> int:
        """How many tabulated symbols have been numbered so far."""
        return max(*self._numbers.copy().values(), FIRST_TABULATED) + 1 - FIRST_TABULATED

    def of_pitches(self, pitches: Ints) -> String:
        """Lay out a melody. Any of the 128 pitches can come at each place."""
        anchors = np.array([origins(pitches) for origins in self._origins], np.int64)
        symbols = np.empty((len(self.tabulated), len(pitches) + 1, VALUES), np.int32)
        for table, viewpoint in zip(symbols, self.tabulated, strict=True):
            table[:] = [[*map(self._number, row)] for row in viewpoint.candidates(pitches)]
        choices = np.full(len(pitches) + 1, VALUES)
        return String(pitches, anchors.reshape(-1, len(pitches)), symbols, choices)

    def of_symbols(self, sequence: Sequence[Hashable], vocabulary: Sequence[Hashable]) -> String:
        """Lay out a sequence, after a start mark so that its first symbol is predicted too.

        A symbol that is not in the vocabulary joins it from its own place onwards.
        """
        words = {word: at for at, word in enumerate(dict.fromkeys((*vocabulary, *sequence)))}
        values = np.array([0, *map(words.get, sequence)], np.int64)
        choices = np.maximum(np.maximum.accumulate(np.append(values, 0)) + 1, len(vocabulary))
        symbols = np.full((1, len(choices), choices[-1]), mixture.START, np.int32)
        symbols[0, 1:, : len(words)] = [*map(self._number, words)]
        return String(values, np.zeros((0, len(values)), np.int64), symbols, choices)
