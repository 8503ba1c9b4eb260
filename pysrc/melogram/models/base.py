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
from melogram.scores.piece import NOTE, Piece

# A changed note is judged in a passage that has so many notes on each side of it.
_PASSAGE_REACH = 7


@dataclass(frozen=True)
class CodeLength:
    """The length of a code for a message, and two of its parts.

    Attributes
    ----------
    bits
        All the bits that a receiver needs, which include the next two.
    opening_bits
        The bits for the first pitches, if the model sends those apart.
    side_bits
        The bits for whatever was chosen by looking at the data.
    converged
        False if learning stopped early. The length is then valid, but not the least.

    Examples
    --------
    >>> import melogram as mg
    >>> length = mg.fit([60, 62, 64], "i1gram").training.length
    >>> round(length.opening_bits, 6)
    7.0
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
    unit
        What one sentence was: "melody" or "phrase".
    notes
        The number of notes in all the training melodies.
    history
        The objective after each round of learning, in nats.
    converged
        False if learning stopped at its limit.
    length
        The `CodeLength` of the training melodies, or None if the method of learning gives none.
        `melogram.compare` needs it, unless it scores held-out melodies.

    Examples
    --------
    >>> import melogram as mg
    >>> training = mg.fit([[60, 62, 64], [67, 69]], "i1gram").training
    >>> training.unit, training.notes, training.converged
    ('melody', 5, True)
    """

    unit: Unit = "melody"
    notes: int = 0
    history: tuple[float, ...] = ()
    converged: bool = True
    length: CodeLength | None = None


class Profile(NamedTuple):
    """The information profile of one melody, as `Trained.information` gives it.

    Attributes
    ----------
    information
        An array of the information content of each note and then of the end, in bits. It is one
        longer than the melody.
    entropy
        An array of the entropy of the prediction for each note, in bits.
    onset_information
        If the model codes onsets too, the information content of each note's onset, and otherwise
        None. It is 0 for the first note, whose onset is given. The first two arrays are then about
        each pitch once its onset is known, and the end is still the last item of ``information``.
    onset_entropy
        Likewise, the entropy of the prediction for each note's onset.

    Examples
    --------
    If the 128 pitches and the end are equally likely, a melody of three notes has this profile.

    >>> import numpy as np
    >>> from melogram.models.base import Profile
    >>> profile = Profile(np.full(4, np.log2(129)), np.full(3, np.log2(129)))
    >>> round(float(profile.information.sum()), 1)
    28.0
    """

    information: Floats
    entropy: Floats
    onset_information: Floats | None = None
    onset_entropy: Floats | None = None

    @property
    def bits(self) -> float:
        """All the melody's bits: those of its pitches, its end and any onsets."""
        onsets = 0.0 if self.onset_information is None else self.onset_information.sum()
        return float(self.information.sum() + onsets)


class Distributions(NamedTuple):
    """The whole predictions for one melody, as `Trained.distributions` gives them.

    Attributes
    ----------
    pitch
        An array with a row for each note and one for what follows the last, and a column for each
        of the 128 MIDI pitches and one for the end. Each row sums to 1. If rhythm is given or
        coded, each note is known to exist, so the last column is 0 and the last row is NaN.
    onset
        If the model codes onsets, an array with a row for each note, which has the probability of
        each of the outcomes of ``melogram.models.onsets`` after that note. Otherwise None.

    Examples
    --------
    >>> import numpy as np
    >>> from melogram.models.base import Distributions
    >>> Distributions(np.full((4, 129), 1 / 129)).onset is None
    True
    """

    pitch: Floats
    onset: Floats | None = None


class Stored(NamedTuple):
    """What a saved model's file holds, as `Trained.stored` gives it.

    Attributes
    ----------
    format
        The name of the format, which no other family may use.
    version
        The version of the format. With the name, it is a key of the family's ``formats``.
    fields
        A dict of all that is needed to rebuild the model, in values that JSON can hold.

    Examples
    --------
    >>> import melogram as mg
    >>> stored = mg.fit([60, 62, 64], "ppm").fitted.stored()
    >>> stored.format, stored.fields["training"]["notes"]
    ('melogram ppm', 3)
    """

    format: str
    version: int
    fields: dict[str, Any]


class UnderivableError(GrammarError):
    """A model gives some melodies no probability. `pieces` names them all."""

    def __init__(self, message: str, pieces: frozenset[str] = frozenset()) -> None:
        super().__init__(message)
        self.pieces = pieces


class Trained(ABC):
    """The base class of a model that has been fitted, and gives new melodies a probability.

    A subclass must set ``training`` and define `information`. It overrides `parse`, `draw`,
    `switch_rows` and `stored` if it has something to parse, sample, show or save. It may override
    the other methods where it has a faster way.

    Attributes
    ----------
    training
        The `Training` that says what the model was fitted to.

    Examples
    --------
    In this model, the 128 pitches and the end are equally likely.

    >>> import numpy as np
    >>> import melogram as mg
    >>> from melogram.models.base import Profile, Trained, Training
    >>> from melogram.models.message import Message
    >>> class Uniform(Trained):
    ...     training = Training()
    ...
    ...     def information(self, message):
    ...         bits = [np.full(len(melody) + 1, np.log2(129)) for melody in message.melodies]
    ...         return [Profile(each, each[:-1]) for each in bits]
    >>> Uniform().bits(Message.of(mg.load([60, 62, 64]))).round(1).tolist()
    [28.0]
    """

    training: Training

    @property
    def name(self) -> str:
        """The name that error messages use for the model; by default, that of its class."""
        return type(self).__name__

    @property
    def encoding(self) -> Encoding:
        """The viewpoint in which the model reads a melody; by default, pitch.

        To name another, return ``melogram.models.encoding.Encoding.of("interval")`` or the like.
        """
        return Encoding.of("pitch")

    @property
    def given(self) -> frozenset[str]:
        """What the model reads and does not code: some of "rhythm" and "key"; by default, none."""
        return frozenset()

    @property
    def codes_onsets(self) -> bool:
        """Whether the model codes onsets; by default, whether its `Profile` of a note has them."""
        if self.is_conditional or not self.encoding.of_notes:
            return False
        note = np.zeros(1, NOTE)
        note[["voice", "phrase", "pitch", "step", "duration"]] = (1, 1, 60, 35, 1.0)
        note["beat"] = note["strength"] = note["seconds"] = np.nan
        (profile,) = self.information(Message((Piece("", note, {1: ""}, 1),)))
        return profile.onset_information is not None

    @property
    def method(self) -> str:
        """How the model learned, in a word or two; by default, "one pass"."""
        return "one pass"

    @property
    def priors(self) -> Priors:
        """The priors of the model's switches. By default this raises an error."""
        raise MelogramError(f"{self.name} is no grammar, so it has no priors")

    @property
    def openings(self) -> Ints:
        """How many of the training melodies began on each of the 128 MIDI pitches.

        A sample that is drawn as intervals begins on one of those pitches. By default the counts
        are all 0, and it begins on middle C.
        """
        return Message(()).opening_counts

    @property
    def is_conditional(self) -> bool:
        """Whether the model is given the notes and learns from annotations; by default, False."""
        return False

    @property
    def finds_phrases(self) -> bool:
        """Whether the model defines `phrases`, and is scored by them; by default, False."""
        return False

    def has_seen(self, melody: Piece) -> bool:
        """Tell whether the model is known to have learned from a melody's annotation.

        Parameters
        ----------
        melody
            A piece of one voice.

        Returns
        -------
        bool
            By default, False.
        """
        return False

    @abstractmethod
    def information(self, message: Message) -> list[Profile]:
        """Predict each note of each melody from the notes before it in that melody.

        Parameters
        ----------
        message
            The melodies to predict.

        Returns
        -------
        list of Profile
            The information content and the entropy of the notes of each melody, in order.
        """

    def distributions(self, message: Message) -> list[Distributions]:
        """Give the whole prediction for each note. By default this raises an error.

        Parameters
        ----------
        message
            The melodies to predict.

        Returns
        -------
        list of Distributions
            The predictions for each melody, in order.
        """
        raise MelogramError(f"{self.name} gives no distribution over pitches")

    def bits(self, message: Message) -> Floats:
        """Give the total information content of each melody.

        Parameters
        ----------
        message
            The melodies to score.

        Returns
        -------
        numpy.ndarray
            The bits of each melody, with those of its first pitch and of its end.
        """
        return np.array([profile.bits for profile in self.information(message)])

    def training_bits(self, message: Message) -> Floats:
        """Give the bits that each training melody accounts for in ``training.length``.

        Parameters
        ----------
        message
            The melodies that the model was fitted to.

        Returns
        -------
        numpy.ndarray
            The bits of each melody; by default, those of `bits`. They need not include the cost of
            the parameters.
        """
        return self.bits(message)

    def held_out(self, message: Message) -> tuple[CodeLength, Floats]:
        """Give the length of a code for new melodies, each of which is scored alone.

        Parameters
        ----------
        message
            The melodies to code.

        Returns
        -------
        length : CodeLength
            The length of the code for all of them.
        shares : numpy.ndarray
            Each melody's share of those bits.
        """
        found = self.information(message)
        bits = np.array([each.bits for each in found])
        opening = sum(each.information[0] for each in found) if self.encoding.of_notes else 0
        return CodeLength(float(bits.sum()), float(opening)), bits

    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        """Score the passage round each note of a voice, for each way to correct that note.

        `melogram.errors` calls this. By default a passage has up to seven notes on each side, and
        is scored by `bits`.

        Parameters
        ----------
        piece
            The whole piece, for a model that takes evidence from the other voices.
        line
            The voice that is being checked.
        pitches
            An array of MIDI pitches with a row for each note. The first column has the note as it
            is written, and the others have its corrections. A negative pitch is no correction.
        steps
            The diatonic pitches of the same notes, in an array of the same shape.

        Returns
        -------
        numpy.ndarray
            The bits of each passage, in an array of the same shape. Only the differences within a
            row matter. A pitch that is negative, or far worse than the first, need not have its
            exact figure.
        """
        bits = np.zeros(pitches.shape)
        bits[pitches >= 0] = self.bits(Message(tuple(passages(line, pitches, steps))))
        return bits

    def parse(self, message: Message, top: int) -> list[Ranking]:
        """Find the best parses of each melody. By default this raises an error.

        Parameters
        ----------
        message
            The melodies to parse.
        top
            How many parses are wanted for each.

        Returns
        -------
        list of melogram.models.trees.Ranking
            For each melody, the log probabilities of its best parses and of one more, its totals
            over all parses, and functions that build the trees and list the spans.
        """
        raise MelogramError(f"{self.name} is no grammar, so it has no parses")

    def parse_within(self, message: Message, top: int) -> list[Ranking]:
        """Find the best parses that keep to each melody's `trees`. By default this raises an error.

        Parameters
        ----------
        message
            The melodies to parse.
        top
            How many parses are wanted for each.

        Returns
        -------
        list of melogram.models.trees.Ranking
            What `parse` gives, as if no other parses existed.
        """
        raise MelogramError(f"{self.name} cannot parse under constraints")

    def phrases(self, message: Message) -> list[Ints]:
        """Divide melodies into phrases, whatever their marks. By default this raises an error.

        Parameters
        ----------
        message
            The melodies to divide.

        Returns
        -------
        list of numpy.ndarray
            For each melody, the number of each note's phrase, from 1.
        """
        raise MelogramError(f"{self.name} is no grammar of phrases")

    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        """Draw random sentences. By default this raises an error.

        Parameters
        ----------
        seeds
            A list with a random seed for each sentence.
        longest
            The greatest number of notes that a sentence may have.

        Returns
        -------
        list
            For each seed, a tuple of symbols in the model's `encoding`. In its place is the text
            "long" if the sentence grew too long, or "failed" if the derivation failed.
        """
        raise MelogramError(f"{self.name} cannot draw samples")

    def switch_rows(self) -> dict[str, Any]:
        """Give what was learned, for `melogram.FittedModel.switches`.

        Returns
        -------
        dict
            The columns of a table, by name. By default there are none.
        """
        return {}

    def weight_rows(self) -> dict[str, Any]:
        """Give the weights of the model's features, for `melogram.FittedModel.weights`.

        Returns
        -------
        dict
            The columns ``feature``, ``value`` and ``weight`` of a table. By default they are empty.
        """
        return {"feature": [], "value": [], "weight": []}

    def stored(self) -> Stored:
        """Give all that is needed to rebuild this model. By default this raises an error.

        Returns
        -------
        Stored
            The contents of the model's file, which a function in the family's ``formats`` reads.
        """
        raise MelogramError(f"{self.name} cannot be saved")


class Model(ABC):
    """The base class of a model that has not yet been fitted. A subclass must define `fit`.

    Attributes
    ----------
    encoding
        The viewpoint in which the model reads a melody; by default, pitch. To name another, set it
        to ``melogram.models.encoding.Encoding.of("interval")`` or the like.

    Examples
    --------
    This model learns nothing: the 128 pitches and the end are equally likely.

    >>> import numpy as np
    >>> import melogram as mg
    >>> from melogram.models.base import CodeLength, Model, Profile, Trained, Training
    >>> from melogram.models.message import Message
    >>> class FittedUniform(Trained):
    ...     def __init__(self, message):
    ...         length = CodeLength(float(self.bits(message).sum()))
    ...         self.training = Training(message.unit, message.notes, length=length)
    ...
    ...     def information(self, message):
    ...         bits = [np.full(len(melody) + 1, np.log2(129)) for melody in message.melodies]
    ...         return [Profile(each, each[:-1]) for each in bits]
    >>> class Uniform(Model):
    ...     def fit(self, message):
    ...         return FittedUniform(message)
    >>> round(Uniform().code_length(Message.of(mg.load([60, 62, 64]))).bits, 1)
    28.0
    """

    encoding = Encoding.of("pitch")

    @property
    def name(self) -> str:
        """The name that error messages use for the model; by default, that of its class."""
        return type(self).__name__

    @property
    def coded(self) -> str:
        """What a receiver gets from the code, such as "pitch".

        Two models' bits can be compared only if this is the same for both.
        """
        return self.encoding.coded

    @property
    def given(self) -> frozenset[str]:
        """What the model reads and does not code: some of "rhythm" and "key"; by default, none."""
        return frozenset()

    @property
    def source(self) -> str:
        """The text of the model's grammar, or an empty string if it has none."""
        return ""

    @property
    def is_conditional(self) -> bool:
        """Whether the model is given the notes and learns from annotations; by default, False."""
        return False

    @property
    def finds_phrases(self) -> bool:
        """Whether the fitted model divides melodies into phrases; by default, False."""
        return False

    def pretrained(self) -> Trained | None:
        """Give the trained form that the model comes with.

        Returns
        -------
        Trained or None
            By default None, and the model is then trained on a corpus when it is needed.
        """
        return None

    def for_symbols(self) -> "Model":
        """Give the form of this model that codes sequences of symbols, which have no pitch.

        Returns
        -------
        Model
            By default, the model itself. If its viewpoint needs pitch or spelling,
            `melogram.MelogramError` is raised.
        """
        if self.encoding.link.needs & {"pitch", "spelling"}:
            raise MelogramError(
                f"{self.name} codes {self.coded}, which chord symbols do not have: use ppm, slg "
                "or a grammar of symbols, such as ngram:viewpoint=symbols"
            )
        return self

    @abstractmethod
    def fit(self, message: Message) -> Trained:
        """Learn from some melodies.

        Parameters
        ----------
        message
            The training melodies. If there are none, the model keeps its prior.

        Returns
        -------
        Trained
            The fitted model. This one must not change, since it may be fitted to several folds at
            once.
        """

    def code_length(self, message: Message) -> CodeLength:
        """Fit the model to some melodies, and give the length of the whole code for them.

        Parameters
        ----------
        message
            The melodies to code.

        Returns
        -------
        CodeLength
            The ``training.length`` of the fitted model. If it has none, `melogram.MelogramError` is
            raised.
        """
        return self._coding(message)[1]

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        """Give `code_length`, and divide its bits among the melodies.

        Parameters
        ----------
        message
            The melodies to code.

        Returns
        -------
        length : CodeLength
            The length of the whole code.
        shares : numpy.ndarray
            Each melody's `Trained.training_bits`, plus a part of the remaining bits in proportion
            to its number of notes.
        """
        fitted, length = self._coding(message)
        return length, topped_up(fitted.training_bits(message), length, message)

    def held_out(self, train: Message, test: Message) -> tuple[CodeLength, Floats]:
        """Fit the model to some melodies, and give the length of a code for others.

        Parameters
        ----------
        train
            The melodies to learn from, which the receiver already has.
        test
            The melodies to code.

        Returns
        -------
        length : CodeLength
            The length of the code for the test melodies.
        shares : numpy.ndarray
            Each test melody's share of those bits.
        """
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
