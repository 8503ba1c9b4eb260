"""What every model offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from melogram.arrays import Floats
from melogram.exceptions import GrammarError
from melogram.models.message import Message
from melogram.models.sentences import Encoding

if TYPE_CHECKING:
    from melogram.models.fitted import Fitted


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


class UnderivableError(GrammarError):
    """A model gives some melodies no probability. `pieces` names them all."""

    def __init__(self, message: str, pieces: frozenset[str] = frozenset()) -> None:
        super().__init__(message)
        self.pieces = pieces


class Model(ABC):
    """A way to code a message, before it has seen one."""

    encoding: Encoding

    @abstractmethod
    def code_length(self, message: Message) -> CodeLength:
        """Fit the model to a message, and give the length of the whole code."""

    @abstractmethod
    def held_out(self, train: Message, test: Message) -> tuple[CodeLength, Floats]:
        """The bits for `test` of a receiver who has `train`, and each melody's share of them."""

    @abstractmethod
    def fit(self, message: Message) -> "Fitted":
        """Learn from a message. With no melody in it, the switches keep their prior."""
