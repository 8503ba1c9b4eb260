"""The interface that every family of models has: a model before training, and one after it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.exceptions import GrammarError, MelogramError
from melogram.models.encoding import Encoding
from melogram.models.message import Message, Unit
from melogram.models.priors import Priors
from melogram.models.trees import Ranking
from melogram.pdcg.program import Sentence
from melogram.scores.piece import Piece

# A changed note is judged in a passage that has so many notes on each side of it.
_PASSAGE_REACH = 7


@dataclass(frozen=True)
class CodeLength:
    """All the bits that a receiver needs, and two of their parts.

    Attributes
    ----------
    bits
        The whole code, which includes the next two.
    opening_bits
        The code for the first pitches, if the model sends those apart.
    side_bits
        The code for whatever was chosen by looking at the data.
    converged
        False if learning stopped early. The length is then valid, but not the least.
    """

    bits: float
    opening_bits: float = 0.0
    side_bits: float = 0.0
    converged: bool = True


@dataclass(frozen=True)
class Training:
    """What a model was fitted to, and how that went.

    Attributes
    ----------
    unit, notes
        What one sentence was, and how many notes there were in all.
    history
        The objective after each round of learning, in nats.
    converged
        False if learning stopped at its limit.
    length
        The code length of the training melodies, if the method of learning gives one.
    """

    unit: Unit = "melody"
    notes: int = 0
    history: tuple[float, ...] = ()
    converged: bool = True
    length: CodeLength | None = None


class Profile(NamedTuple):
    """One melody's figures in bits: each note's information and then the end's, and entropies."""

    information: Floats
    entropy: Floats


class Stored(NamedTuple):
    """What a model's file holds: the name and version of its format, and fields that are JSON."""

    format: str
    version: int
    fields: dict[str, Any]


class UnderivableError(GrammarError):
    """A model gives some melodies no probability. `pieces` names them all."""

    def __init__(self, message: str, pieces: frozenset[str] = frozenset()) -> None:
        super().__init__(message)
        self.pieces = pieces


class Trained(ABC):
    """A model that has learned from a message, and now gives new melodies a probability.

    A family supplies `training` and `information`. It overrides the other methods where it has a
    faster way, or has something to parse, sample, show or store.
    """

    training: Training

    @property
    def name(self) -> str:
        """What messages call the model."""
        return type(self).__name__

    @property
    def encoding(self) -> Encoding:
        """How the model reads a melody."""
        return Encoding.of("pitch")

    @property
    def method(self) -> str:
        """How it learned, in a word or two."""
        return "one pass"

    @property
    def priors(self) -> Priors:
        """The priors of its switches."""
        raise MelogramError(f"{self.name} is no grammar, so it has no priors")

    @property
    def openings(self) -> Ints:
        """How many of the training melodies began on each pitch, if samples should do likewise."""
        return Message(()).opening_counts

    @abstractmethod
    def information(self, message: Message) -> list[Profile]:
        """Give each melody's bits, note by note, from the notes before alone."""

    def bits(self, message: Message) -> Floats:
        """Give each melody's bits, its opening and its end included."""
        return np.array([profile.information.sum() for profile in self.information(message)])

    def training_bits(self, message: Message) -> Floats:
        """Give the bits that each of the training melodies accounts for, in `training.length`."""
        return self.bits(message)

    def held_out(self, message: Message) -> tuple[CodeLength, Floats]:
        """Give a code for new melodies, each scored alone, and each one's share of it."""
        found = [profile.information for profile in self.information(message)]
        bits = np.array([each.sum() for each in found])
        opening = sum(each[0] for each in found) if self.encoding.of_notes else 0
        return CodeLength(float(bits.sum()), float(opening)), bits

    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        """Give the bits of the passage round each note of a voice, for each way to correct it.

        `pitches` and `steps` have a row for each note, which begins with the note itself. A pitch
        that is negative, or far worse than the first, may be given any figure.
        """
        bits = np.zeros(pitches.shape)
        bits[pitches >= 0] = self.bits(Message(tuple(passages(line, pitches, steps))))
        return bits

    def parse(self, message: Message, top: int) -> list[Ranking]:
        """Rank the `top` best parses of each melody."""
        raise MelogramError(f"{self.name} is no grammar, so it has no parses")

    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        """Draw a sentence for each seed; or say that it was cut as 'long', or 'failed'."""
        raise MelogramError(f"{self.name} cannot draw samples")

    def switch_rows(self) -> dict[str, Any]:
        """Give what was learned, as the columns of a table."""
        return {}

    def stored(self) -> Stored:
        """Give all that the family's reader needs to rebuild this model."""
        raise MelogramError(f"{self.name} cannot be saved")


class Model(ABC):
    """A way to code a message, before it has seen one. A family supplies `fit`."""

    encoding = Encoding.of("pitch")

    @property
    def name(self) -> str:
        """What messages call the model."""
        return type(self).__name__

    @property
    def coded(self) -> str:
        """What a receiver gets. Bits can be compared only if this is the same."""
        return self.encoding.coded

    @property
    def source(self) -> str:
        """The text of its grammar, if it has one."""
        return ""

    def for_symbols(self) -> "Model":
        """Give the form of this model that codes sequences of symbols, which have no pitch."""
        if self.encoding.link.needs & {"pitch", "spelling"}:
            raise MelogramError(
                f"{self.name} codes {self.coded}, which chord symbols do not have: use ppm, slg "
                "or a grammar of symbols, such as ngram:viewpoint=symbols"
            )
        return self

    @abstractmethod
    def fit(self, message: Message) -> Trained:
        """Learn from a message. With no melody in it, the model keeps its prior."""

    def code_length(self, message: Message) -> CodeLength:
        """Fit the model to a message, and give the length of the whole code."""
        return self._coding(message)[1]

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        """Give `code_length`, and each melody's share. The parameters are paid for by the note."""
        fitted, length = self._coding(message)
        return length, topped_up(fitted.training_bits(message), length, message)

    def held_out(self, train: Message, test: Message) -> tuple[CodeLength, Floats]:
        """Give the bits for `test` of a receiver who has `train`, and each melody's share."""
        return self.fit(train).held_out(test)

    def _coding(self, message: Message) -> tuple[Trained, CodeLength]:
        fitted = self.fit(message)
        if fitted.training.length is None:
            raise MelogramError(
                f"{self.name}: what {fitted.method} minimises is not a code length. "
                "Use method=vb, or score held-out melodies with --folds or --test"
            )
        return fitted, fitted.training.length


def topped_up(shares: Floats, length: CodeLength, message: Message) -> Floats:
    """Add to each melody's share what those leave of a length, spread evenly over the notes."""
    notes = np.array([len(melody) for melody in message.melodies])
    return np.asarray(shares + (length.bits - shares.sum()) * notes / notes.sum())


def passages(line: Piece, pitches: Ints, steps: Ints) -> Iterator[Piece]:
    """Give the passage round a note, with that note changed, for each pitch of 0 or more."""
    for place, column in np.argwhere(pitches >= 0).tolist():
        low = max(place - _PASSAGE_REACH, 0)
        notes = line.notes[low : place + _PASSAGE_REACH + 1].copy()
        notes["pitch"][place - low] = pitches[place, column]
        notes["step"][place - low] = steps[place, column]
        yield replace(line, notes=notes)
