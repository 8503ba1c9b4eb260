"""The message that every model codes: each melody's MIDI pitches, and where each melody ends."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from melogram import runtime
from melogram.coding import Channel, adaptive_bits
from melogram.exceptions import MelogramError, unknown
from melogram.scores.piece import Piece

Unit = Literal["melody", "phrase"]
_PITCHES = 128
_OPENING_WEIGHT = 0.5


@dataclass(frozen=True)
class Message:
    """Melodies, or phrases, each to be coded as one sentence. The receiver knows their number."""

    melodies: tuple[Piece, ...]

    @classmethod
    def of(cls, pieces: Iterable[Piece], unit: Unit = "melody") -> "Message":
        """Every voice of some pieces, whole or in phrases."""
        if unit not in get_args(Unit):
            raise MelogramError(unknown("unit", unit, get_args(Unit)))
        melodies = [line for piece in pieces for line in piece.lines]
        if unit == "melody":
            return cls(tuple(melodies))
        if unmarked := [it.name for it in melodies if it.top not in it.marked and it.part is None]:
            which = unmarked[0] + f" and {len(unmarked) - 1} more" * (len(unmarked) > 1)
            runtime.notice(f"No phrases are marked in {which}: cut at rests and long notes.")
        return cls(tuple(phrase for melody in melodies for phrase in melody.phrases))

    @property
    def notes(self) -> int:
        return sum(map(len, self.melodies))

    @property
    def openings(self) -> list[int]:
        """Each melody's first pitch."""
        return [int(melody.notes["pitch"][0]) for melody in self.melodies]

    @property
    def opening_bits(self) -> float:
        """What a model over intervals pays for the first pitches."""
        counts = np.bincount(self.openings, minlength=_PITCHES)
        return adaptive_bits(counts.tolist(), _OPENING_WEIGHT)


def code_openings(channel: Channel, openings: Iterable[int | None]) -> list[int]:
    """Send or receive the first pitches, in the code whose length is `Message.opening_bits`."""
    weights = np.full(_PITCHES, _OPENING_WEIGHT)
    return [channel.adaptive(weights, pitch) for pitch in openings]
