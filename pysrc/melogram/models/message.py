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
        for piece in pieces:
            if isinstance(piece, SymbolString):
                melodies.append(piece)
                continue
            for line in piece.lines:
                melodies += line.phrases if unit == "phrase" else [line]
                if unit == "phrase" and line.top not in line.marked and line.part is None:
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

    @property
    def opening_bits(self) -> float:
        """What a model over intervals pays for the first pitches."""
        return adaptive_bits(self.opening_counts.tolist(), _OPENING_WEIGHT)


def place_of(melody: Melody) -> dict[str, Any]:
    """The fields that say which melody a row is about. A whole melody has no phrase."""
    if isinstance(melody, Piece):
        return {"piece": melody.name, "voice": melody.top, "phrase": melody.part}
    return {"piece": melody.name, "voice": None, "phrase": None}


def opening_chances(counts: Ints) -> Floats:
    """The posterior mean of the first pitch, after so many of each."""
    return np.asarray((counts + _OPENING_WEIGHT) / (counts + _OPENING_WEIGHT).sum())


def code_openings(channel: Channel, openings: Iterable[int | None]) -> list[int]:
    """Send or receive the first pitches, in the code whose length is `Message.opening_bits`."""
    weights = np.full(_PITCHES, _OPENING_WEIGHT)
    return [channel.adaptive(weights, pitch) for pitch in openings]
