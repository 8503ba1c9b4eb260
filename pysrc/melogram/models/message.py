"""The message that every model codes: each melody's MIDI pitches, and where each melody ends.

A sequence of chord symbols stands where a melody would, with a symbol for each note.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.coding import adaptive_bits
from melogram.exceptions import MelogramError, unknown
from melogram.scores.piece import Piece, with_phrases

Unit = Literal["melody", "phrase"]
_PITCHES = 128
_MIDDLE_C = 60
_OPENING_WEIGHT = 0.5


@dataclass(frozen=True)
class Message:
    """The melodies or phrases that a model codes, each as one sentence.

    A model codes each one's pitches, or its symbols, and where it ends. The receiver is given only
    their number.

    Attributes
    ----------
    melodies
        A tuple with a `melogram.Piece` of one voice for each sentence.
    unit
        What one sentence is: "melody" or "phrase".

    Examples
    --------
    >>> import melogram as mg
    >>> from melogram.models.message import Message
    >>> message = Message.of(mg.load([[60, 62, 64], [67, 69]]))
    >>> [list(melody) for melody in message.melodies]
    [[60, 62, 64], [67, 69]]
    >>> message.notes, message.openings
    (5, [60, 67])
    """

    melodies: tuple[Piece, ...]
    unit: Unit = "melody"

    @classmethod
    def of(cls, pieces: Iterable[Piece], unit: Unit = "melody") -> "Message":
        """Make a message of every voice of some pieces.

        Parameters
        ----------
        pieces
            The pieces, such as a `melogram.Corpus`.
        unit
            With "melody" each voice is a sentence, and with "phrase" each of its phrases is. A
            voice with no marked phrases is then cut by the grammar ``grouping``, but a sequence of
            symbols is cut only at marks.

        Returns
        -------
        Message
            The sentences, in order of piece, voice and time.
        """
        if unit not in get_args(Unit):
            raise MelogramError(unknown("unit", unit, get_args(Unit)))
        melodies, unmarked, lines = [], [], lines_of(pieces)
        for line in with_phrases(lines) if unit == "phrase" else lines:
            is_whole = line.symbol_table is not None and len(set(line.notes["phrase"])) < 2
            if unit == "melody" or is_whole:
                melodies.append(line)
                continue
            melodies += line.split_at_phrases()
            if line.top not in line.marked and line.part is None:
                unmarked.append(line.name)
        if unmarked:
            which = unmarked[0] + f" and {len(unmarked) - 1} more" * (len(unmarked) > 1)
            runtime.notice(f"No phrases are marked in {which}: grouping guessed them.")
        return cls(tuple(melodies), unit)

    @property
    def notes(self) -> int:
        """The number of notes in all the melodies."""
        return sum(map(len, self.melodies))

    @property
    def openings(self) -> list[int]:
        """A list of the first pitch of each melody. Sequences of symbols have none."""
        return [int(it.notes["pitch"][0]) for it in self.melodies if it.symbol_table is None]

    @property
    def opening_counts(self) -> Ints:
        """An array of how many melodies begin on each of the 128 MIDI pitches."""
        return np.bincount(np.array(self.openings, np.int64), minlength=_PITCHES)

    def opening_information(self, counts: Ints) -> Floats:
        """Give the information content of each melody's first pitch, after some training.

        Parameters
        ----------
        counts
            The `opening_counts` of the training melodies. A pitch's probability is in proportion to
            its count plus 1/2.

        Returns
        -------
        numpy.ndarray
            The bits for each melody, which are 0 for sequences of symbols.
        """
        if not (openings := self.openings):
            return np.zeros(len(self.melodies))
        return np.asarray(-np.log2(opening_probabilities(counts))[openings])

    @property
    def opening_bits(self) -> float:
        """The bits that a model of intervals pays for the first pitches, in one adaptive code."""
        return adaptive_bits(self.opening_counts.tolist(), _OPENING_WEIGHT)

    @property
    def opening_shares(self) -> Floats:
        """Each melody's share of `opening_bits`, in proportion to its first pitch's bits."""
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
