"""What a viewpoint knows of itself, and the values that it gives for a voice."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from melogram.arrays import Ints
from melogram.exceptions import MelogramError, ScoreError
from melogram.scores import tonality
from melogram.scores.piece import Notes, Piece

PITCHES = 128
Need = Literal["pitch", "spelling", "rhythm", "metre", "key", "symbols"]


@dataclass(frozen=True)
class View:
    """A voice in some viewpoint. Symbol `i` stands for the notes `first[i]` to `last[i]`."""

    symbols: list[Hashable]
    first: Ints
    last: Ints


Function = Callable[[Notes], Iterable[Hashable] | View]


@dataclass(frozen=True, eq=False)
class Frame:
    """A viewpoint that measures a pitch from some origin, which makes prediction fast.

    Attributes
    ----------
    origins
        From a voice's pitches, the origin for whatever follows each of them. None stands for that
        pitch itself, so that the viewpoint is about intervals.
    classes : (255,)
        The value of each distance from -127 to 127 semitones. It never falls as the distance rises.
    """

    origins: Callable[[Ints], Ints] | None
    classes: Ints

    def __call__(self, notes: Notes) -> Notes:
        """Give the value of each note, or of each interval. The first note is its own context."""
        pitches = notes["pitch"].astype(np.int64)
        if self.origins is None:
            return np.asarray(self.classes[np.diff(pitches) + PITCHES - 1])
        origins = self.origins(pitches)
        distances = pitches - np.append(origins[:1], origins[:-1])
        return np.asarray(self.classes[distances + PITCHES - 1])


@dataclass(frozen=True)
class Viewpoint:
    """One entry of the registry. `register_viewpoint` describes its fields."""

    name: str
    function: Function = field(repr=False, compare=False)
    needs: frozenset[Need] = field(default=frozenset({"pitch"}), repr=False)
    looks_ahead: bool = field(default=False, repr=False)
    memory: int | None = field(default=None, repr=False)

    def view(self, line: Piece, *, causal: bool = False) -> View:
        """Read one voice. If `causal`, an unstated key or spelling comes from the notes so far."""
        if "symbols" in self.needs:
            if line.symbols is None:
                raise ScoreError(
                    f"{line.place} has notes, and the viewpoint {self.name} needs chords"
                )
            rows = np.empty(len(line), [("symbol", object), ("tonic", "<i2")])
            rows["symbol"], rows["tonic"] = np.fromiter(line.symbols, object), line.notes["tonic"]
            return self._as_view(self.function(rows), len(line))
        if causal and self.needs & {"key", "spelling"}:
            line = replace(line, notes=tonality.as_heard(line.notes))
        return self._as_view(self.function(line.notes), len(line))

    def candidates(self, pitches: Ints) -> list[list[Hashable]]:
        """For each note, and for one more, give the value that each of the 128 pitches would have.

        The function sees nothing but pitches. A note that has no value, such as the first in a
        viewpoint of intervals, gets None. With a known `memory`, one call tries a pitch at many
        places that are too far apart to affect one another.
        """
        notes = np.zeros(len(pitches) + 1, [("pitch", "<i2")])
        notes["pitch"][:-1] = pitches
        stride = len(notes) if self.memory is None else self.memory + 1
        table: list[list[Hashable]] = [[] for _ in notes]
        for start in range(min(stride, len(notes))):
            places = range(start, len(notes), stride)
            tried = notes[: places[-1] + 1].copy()
            for pitch in range(PITCHES):
                tried["pitch"][start::stride] = pitch
                values = self._from_pitches(tried)
                for place in places:
                    table[place].append(values[place])
        return table

    def _from_pitches(self, notes: Notes) -> list[Hashable]:
        try:
            values = self._listed(self.function(notes), len(notes))
        except (LookupError, ValueError) as error:
            raise MelogramError(
                f"the viewpoint {self.name} needs more than pitch: {error}"
            ) from None
        return [None] * (len(notes) - len(values)) + values

    def _listed(self, values: Iterable[Hashable] | View, notes: int) -> list[Hashable]:
        values = values.symbols if isinstance(values, View) else values
        symbols: list[Hashable] = values.tolist() if isinstance(values, np.ndarray) else [*values]
        if len(symbols) not in (notes, notes - 1):
            raise MelogramError(f"a viewpoint gave {len(symbols)} values for {notes} notes")
        return symbols

    def _as_view(self, values: Iterable[Hashable] | View, notes: int) -> View:
        if isinstance(values, View):
            return values
        symbols = self._listed(values, notes)
        first = np.arange(len(symbols))
        return View(symbols, first, first + notes - len(symbols))
