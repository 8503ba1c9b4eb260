"""The message that every model codes: each melody's MIDI pitches, and where each melody ends."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.coding import Channel, adaptive_bits
from melogram.exceptions import MelogramError, unknown
from melogram.scores.piece import Piece
from melogram.scores.strings import SymbolString

Unit = Literal["melody", "phrase"]
Melody = Piece | SymbolString
_PITCHES = 128
_MIDDLE_C = 60
_OPENING_WEIGHT = 0.5


@dataclass(frozen=True)
class Message:
    """Melodies, or phrases, each to be coded as one sentence. The receiver knows their number."""

    melodies: tuple[Melody, ...]
    unit: Unit = "melody"

    @classmethod
    def of(cls, pieces: Iterable[Melody], unit: Unit = "melody") -> "Message":
        """Every voice of some pieces, whole or in phrases."""
        if unit not in get_args(Unit):
            raise MelogramError(unknown("unit", unit, get_args(Unit)))
        melodies: list[Melody] = []
        unmarked = []
        for line in lines_of(pieces):
            if isinstance(line, SymbolString) or unit == "melody":
                melodies.append(line)
                continue
            melodies += line.phrases
            if line.top not in line.marked and line.part is None:
                unmarked.append(line.name)
        if unmarked:
            which = unmarked[0] + f" and {len(unmarked) - 1} more" * (len(unmarked) > 1)
            runtime.notice(f"No phrases are marked in {which}: cut at rests and long notes.")
        return cls(tuple(melodies), unit)

    @property
    def notes(self) -> int:
        return sum(map(len, self.melodies))

    @property
    def pieces(self) -> list[Piece]:
        """The melodies that are made of notes."""
        return [melody for melody in self.melodies if isinstance(melody, Piece)]

    @property
    def openings(self) -> list[int]:
        """Each melody's first pitch."""
        return [int(melody.notes["pitch"][0]) for melody in self.pieces]

    @property
    def opening_counts(self) -> Ints:
        return np.bincount(np.array(self.openings, np.int64), minlength=_PITCHES)

    def opening_information(self, counts: Ints) -> Floats:
        """The bits for each melody's first pitch, after training on so many of each."""
        return np.asarray(-np.log2(opening_chances(counts))[self.openings])

    @property
    def opening_bits(self) -> float:
        """What a model over intervals pays for the first pitches."""
        return adaptive_bits(self.opening_counts.tolist(), _OPENING_WEIGHT)

    @property
    def opening_shares(self) -> Floats:
        """`opening_bits`, shared among the melodies in proportion to their first pitches' bits."""
        bits = self.opening_information(self.opening_counts)
        return np.asarray(bits * self.opening_bits / bits.sum())


def lines_of(pieces: Iterable[Melody]) -> list[Melody]:
    """Every voice of some pieces."""
    return [line for it in pieces for line in (it.lines if isinstance(it, Piece) else [it])]


def place_of(melody: Melody) -> dict[str, Any]:
    """The fields that say which melody a row is about. A whole melody has no phrase."""
    if isinstance(melody, Piece):
        return {"piece": melody.name, "voice": melody.top, "phrase": melody.part}
    return {"piece": melody.name, "voice": None, "phrase": None}


def opening_chances(counts: Ints) -> Floats:
    """The posterior mean of the first pitch, after so many of each."""
    return np.asarray((counts + _OPENING_WEIGHT) / (counts + _OPENING_WEIGHT).sum())


def draw_opening(counts: Ints, seed: int) -> int:
    """Draw one of the first pitches that a model was trained on, or else give middle C.

    The code for a first pitch keeps some probability for all 128, but a sample must be singable.
    """
    if not counts.any():
        return _MIDDLE_C
    return int(np.searchsorted(np.cumsum(counts), seed % counts.sum(), "right"))


def code_openings(channel: Channel, openings: Iterable[int | None]) -> list[int]:
    """Send or receive the first pitches, in the code whose length is `Message.opening_bits`."""
    weights = np.full(_PITCHES, _OPENING_WEIGHT)
    return [channel.adaptive(weights, pitch) for pitch in openings]
