"""What every model offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.exceptions import GrammarError
from melogram.models.message import Message, Unit
from melogram.models.sentences import Encoding
from melogram.pdcg.program import Program, Sentence
from melogram.scores.piece import Piece


@dataclass(frozen=True)
class CodeLength:
    """All the bits that a receiver needs, and two of their parts.

    `opening_bits` are for the first pitches, and `side_bits` for choices made by looking at the
    data. `converged` is False if learning stopped early; the length is then valid but not least.
    """

    bits: float
    opening_bits: float = 0.0
    side_bits: float = 0.0
    converged: bool = True


@dataclass(frozen=True)
class Training:
    """What a model was fitted to, and how that went. Not every method has a code `length`."""

    unit: Unit = "melody"
    notes: int = 0
    history: tuple[float, ...] = ()
    converged: bool = True
    length: CodeLength | None = None


class Profile(NamedTuple):
    """In bits: the information of each note and then of the end; and the entropy at each note."""

    information: Floats
    entropy: Floats


class UnderivableError(GrammarError):
    """A model gives some melodies no probability. `pieces` names them all."""

    def __init__(self, message: str, pieces: frozenset[str] = frozenset()) -> None:
        super().__init__(message)
        self.pieces = pieces


class Trained(ABC):
    """A model that has learned from a message, and now gives new melodies a probability."""

    training: Training

    @property
    @abstractmethod
    def encoding(self) -> Encoding:
        """How it reads a melody."""

    @property
    @abstractmethod
    def openings(self) -> Ints:
        """How many of the training melodies began on each pitch."""

    @property
    def program(self) -> Program | None:
        """Its grammar, if it has one."""
        return None

    @abstractmethod
    def information(self, message: Message) -> list[Profile]:
        """Each melody's bits, note by note, from the notes before alone."""

    def bits(self, message: Message) -> Floats:
        """Each melody's bits, opening and end included."""
        return np.array([profile.information.sum() for profile in self.information(message)])

    def held_out(self, message: Message) -> tuple[CodeLength, Floats]:
        """A code for new melodies, and each one's share of it."""
        found = [profile.information for profile in self.information(message)]
        bits = np.array([each.sum() for each in found])
        return CodeLength(float(bits.sum()), float(sum(each[0] for each in found))), bits

    @abstractmethod
    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        """The bits of the passage round each note of a voice, were it each of a row of others.

        A row begins with the note itself. What is negative, or far worse than that, may be given
        as infinity.
        """

    @abstractmethod
    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        """A random sentence for each seed; or 'long' if it was cut, or 'failed'."""

    @abstractmethod
    def switch_rows(self) -> dict[str, Any]:
        """What was learned, as the columns of a table."""


def topped_up(shares: Floats, length: CodeLength, message: Message) -> Floats:
    """Each melody's share, with what those leave of a length spread evenly over the notes."""
    notes = np.array([len(melody) for melody in message.melodies])
    return np.asarray(shares + (length.bits - shares.sum()) * notes / notes.sum())


class Model(ABC):
    """A way to code a message, before it has seen one."""

    encoding: Encoding

    @property
    def coded(self) -> str:
        """What a receiver gets. Bits can be compared only if this is the same."""
        return self.encoding.coded

    @abstractmethod
    def fit(self, message: Message) -> Trained:
        """Learn from a message. With no melody in it, the model keeps its prior."""

    @property
    def source(self) -> str:
        """The text of its grammar, if it has one."""
        return ""

    def code_length(self, message: Message) -> CodeLength:
        """Fit the model to a message, and give the length of the whole code."""
        length = self.fit(message).training.length
        assert length is not None
        return length

    @abstractmethod
    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        """`code_length`, and each melody's share of it."""

    def held_out(self, train: Message, test: Message) -> tuple[CodeLength, Floats]:
        """The bits for `test` of a receiver who has `train`, and each melody's share of them."""
        return self.fit(train).held_out(test)
