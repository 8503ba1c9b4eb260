"""The message that every model codes: each melody's MIDI pitches, and where each melody ends.

A sequence of chord symbols stands where a melody would, with a symbol for each note.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.coding import Channel, adaptive_bits
from melogram.exceptions import MelogramError, unknown
from melogram.scores.piece import Piece

Unit = Literal["melody", "phrase"]
_PITCHES = 128
_MIDDLE_C = 60
_OPENING_WEIGHT = 0.5


@dataclass(frozen=True)
class Message:
    """Melodies, or phrases, each to be coded as one sentence. The receiver knows their number.

    Attributes
    ----------
    melodies
        Each is a piece of one voice.
    unit
        Whether they are whole melodies or phrases.
    """

    melodies: tuple[Piece, ...]
    unit: Unit = "melody"

    @classmethod
    def of(cls, pieces: Iterable[Piece], unit: Unit = "melody") -> "Message":
        """Take every voice of some pieces, whole or in phrases. Chords are cut only at marks."""
        if unit not in get_args(Unit):
            raise MelogramError(unknown("unit", unit, get_args(Unit)))
        melodies, unmarked = [], []
        for line in lines_of(pieces):
            is_whole = line.symbol_table is not None and len(set(line.notes["phrase"])) < 2
            if unit == "melody" or is_whole:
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
        """The number of notes in all the melodies."""
        return sum(map(len, self.melodies))

    @property
    def openings(self) -> list[int]:
        """The first pitch of each melody. Sequences of symbols have none."""
        return [int(it.notes["pitch"][0]) for it in self.melodies if it.symbol_table is None]

    @property
    def opening_counts(self) -> Ints:
        """How many melodies begin on each MIDI pitch."""
        return np.bincount(np.array(self.openings, np.int64), minlength=_PITCHES)

    def opening_information(self, counts: Ints) -> Floats:
        """Give the bits for each melody's first pitch, after training on so many of each."""
        if not (openings := self.openings):
            return np.zeros(len(self.melodies))
        return np.asarray(-np.log2(opening_probabilities(counts))[openings])

    @property
    def opening_bits(self) -> float:
        """What a model over intervals pays for the first pitches."""
        return adaptive_bits(self.opening_counts.tolist(), _OPENING_WEIGHT)

    @property
    def opening_shares(self) -> Floats:
        """`opening_bits`, shared among the melodies in proportion to their first pitches' bits."""
        bits = self.opening_information(self.opening_counts)
        return np.asarray(bits * self.opening_bits / (bits.sum() or 1))


def lines_of(pieces: Iterable[Piece]) -> list[Piece]:
    """List every voice of some pieces."""
    return [line for piece in pieces for line in piece.lines]


def place_of(melody: Piece) -> dict[str, Any]:
    """Give the fields that say which melody a row is about. A whole melody has no phrase."""
    voice = melody.top if melody.symbol_table is None else None
    return {"piece": melody.name, "voice": voice, "phrase": melody.part}


def content_of(melody: Piece) -> tuple[str, Sequence[Hashable]]:
    """Give the heading and the values of the column that says what each note is."""
    return ("pitch" if melody.symbol_table is None else "symbol"), list(melody)


def opening_probabilities(counts: Ints) -> Floats:
    """Give the posterior mean of the first pitch's distribution, after so many of each."""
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
