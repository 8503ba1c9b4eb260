"""`ppm`: variable-order Markov models of several viewpoints, with long- and short-term memory.

It is a one-pass code: each melody is sent with the counts and weights that the ones before it left.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.exceptions import LimitError, MelogramError
from melogram.inference.markov import contexts, mixture
from melogram.inference.markov.mixture import VALUES, Experts, String
from melogram.models import storage
from melogram.models.base import CodeLength, Model, Profile, Stored, Trained, Training, topped_up
from melogram.models.encoding import Encoding, vocabulary_bits
from melogram.models.family import choice, flag, number, read_options, several, write_options
from melogram.models.message import Message, draw_opening, opening_probabilities
from melogram.models.ppm.strings import Strings
from melogram.pdcg.program import Sentence
from melogram.saving import Fields
from melogram.scores.piece import Piece
from melogram.viewpoints import SYMBOLS

# Notes times experts times orders. Each takes about 16 bytes.
MAX_COUNTS = 1 << 27
# A changed note is judged by itself and so many more.
_REACH = 5


@dataclass(frozen=True)
class Options:
    """The options of `ppm`. docs/ppm.md describes them."""

    long: tuple[str, ...] = several(("pitch", "from-first", "from-key", "steps"), None)
    short: tuple[str, ...] = several(("pitch", "steps"), None)
    order: int = number(8, 0, 32)
    escape: str = choice("c", contexts.ESCAPES, "escape method")
    exclusion: bool = flag(False)
    ends: bool = flag(True)


class PpmModel(Model):
    """One expert for each viewpoint of the long-term memory, and each of the short-term one."""

    def __init__(self, options: Options) -> None:
        if not (names := options.long + options.short):
            raise MelogramError("long and short cannot both be none")
        self.options = options
        self.viewpoints = [Encoding.of(name).link.parts[0] for name in names]
        if all(viewpoint.name == SYMBOLS for viewpoint in self.viewpoints):
            self.encoding = Encoding.of(SYMBOLS)
            return
        for viewpoint in self.viewpoints:
            if needs := sorted(viewpoint.needs - {"pitch"}):
                raise MelogramError(
                    f"the viewpoint {viewpoint.name} needs the {' and the '.join(needs)}, and ppm "
                    "is given nothing but the pitches so far"
                )

    @property
    def name(self) -> str:
        return "ppm"

    @property
    def coded(self) -> str:
        return super().coded + ("" if self.options.ends else " with no ends")

    def for_symbols(self) -> Model:
        """A memory that has the default viewpoints then holds the symbols themselves."""
        given, usual = self.options, Options()
        long = (SYMBOLS,) if given.long == usual.long else given.long
        short = (SYMBOLS,) if given.short == usual.short else given.short
        if others := sorted({*long, *short} - {SYMBOLS}):
            raise MelogramError(f"ppm: chord symbols do not have the viewpoint {others[0]}")
        return PpmModel(replace(given, long=long, short=short))

    def fit(self, message: Message, vocabulary: Sequence[Hashable] = ()) -> "FittedPpm":
        """Code some melodies in turn. Symbols are spelled out, unless a `vocabulary` is given."""
        sentences = list(map(self.encoding.sentence, message.melodies))
        side = 0.0
        if not self.encoding.of_notes and not vocabulary:
            vocabulary = self.encoding.data(sentences).symbols
            side = vocabulary_bits(vocabulary)
        fitted = FittedPpm(self, sentences, vocabulary)
        opening = message.opening_bits
        length = CodeLength(opening + side + float(fitted.sent.sum()), opening, side)
        fitted.training = Training(
            message.unit, message.notes, length=length if sentences else None
        )
        return fitted

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        fitted = self.fit(message)
        length = fitted.training.length or CodeLength(0.0)
        return length, topped_up(fitted.sent + message.opening_shares, length, message)

    def held_out(self, train: Message, test: Message) -> tuple[CodeLength, Floats]:
        """For sequences of symbols, the receiver is given the vocabulary of both."""
        both = () if self.encoding.of_notes else train.melodies + test.melodies
        vocabulary = self.encoding.data(map(self.encoding.sentence, both)).symbols
        return self.fit(train, vocabulary).held_out(test)


class FittedPpm(Trained):
    """The long-term memory and the weights stay as training left them, for every new melody.

    Attributes
    ----------
    sent
        The bits that each training sentence took in the one pass, without its first pitch.
    """

    def __init__(
        self, model: PpmModel, sentences: list[Sentence], vocabulary: Sequence[Hashable]
    ) -> None:
        options, count = model.options, len(model.viewpoints)
        events = sum(map(len, sentences)) + len(sentences) * (not model.encoding.of_notes)
        if events * count * (options.order + 1) > MAX_COUNTS:
            raise LimitError(f"ppm: {events:,} notes are too many for this order: take a lower one")
        self.model, self.sentences, self.vocabulary = model, sentences, vocabulary
        self.strings = strings = Strings(model.viewpoints)
        self.experts = Experts(
            *(strings.anchor, strings.table, strings.classes),
            lasting=np.arange(count) < len(options.long),
            order=options.order,
            exclude=options.exclusion,
            smoothing=contexts.ESCAPES[options.escape],
        )
        self.memory = contexts.new_memory(count, events, options.order)
        self.weights = mixture.first_weights(self.experts)
        self.sent, work = np.zeros(len(sentences)), None
        for at, sentence in enumerate(sentences):
            (ending, going_on, _), work = self._read(sentence, work, learn=True)
            ending[:-1] = 1 - ending[:-1]
            self.sent[at] = -np.log2([ending, going_on][not options.ends :]).sum()

    @property
    def name(self) -> str:
        return "ppm"

    @property
    def encoding(self) -> Encoding:
        return self.model.encoding

    @cached_property
    def openings(self) -> Ints:
        firsts = [sentence[0] for sentence in self.sentences if self.encoding.of_notes]
        return np.bincount(np.array(firsts, np.int64), minlength=VALUES)

    def _read(
        self, sentence: Sequence[Hashable], work: mixture.Work | None, *, learn: bool = False
    ) -> tuple[Floats, mixture.Work]:
        """Give what `mixture.read` finds, and its arrays, which the next call can use again."""
        runtime.checkpoint()
        if self.encoding.of_notes:
            string = self.strings.of_pitches(np.array(sentence, np.int64))
        else:
            string = self.strings.of_symbols(sentence, self.vocabulary)
        found, work = np.ones((3, len(string.values))), self._room(string, work)
        mixture.read(self.experts, self.memory, self.weights, string, learn, work, found)
        return found, work

    def _room(self, string: String, work: mixture.Work | None) -> mixture.Work:
        length, symbols, choices = len(string.values), self.strings.symbols, string.choices[-1]
        if work is None or not mixture.has_room(work, length, symbols, choices):
            return mixture.new_work(self.experts, 2 * length, 2 * symbols, choices)
        return work

    def information(self, message: Message) -> list[Profile]:
        first, profiles, work = opening_probabilities(self.openings), [], None
        opening, ends = -np.log2(first), self.model.options.ends
        for melody in message.melodies:
            sentence = self.encoding.sentence(melody)
            (ending, probability, entropy), work = self._read(sentence, work)
            stop, end = ending[:-1] * ends, -math.log2(ending[-1]) if ends else 0.0
            going = 1 - stop
            bits = np.append(-np.log2(going * probability[:-1]), end)
            nats = going * (entropy[:-1] - np.log(going)) - stop * np.log(np.maximum(stop, 1e-300))
            entropies = nats / math.log(2)
            if self.encoding.of_notes:
                bits = np.append(opening[melody.pitches[0]], bits)
                entropies = np.append(first @ opening, entropies)
            profiles.append(Profile(bits, entropies))
        return profiles

    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        """The short-term memory holds all the piece but the passage that is being judged."""
        if self.strings.tabulated:
            return super().alternatives(piece, line, pitches, steps)
        experts, nats = self.experts, np.zeros(pitches.shape)
        work = mixture.new_work(experts, len(piece), 0, VALUES)
        for voice in piece.lines:
            mixture.hold(experts, self.strings.of_pitches(voice.pitches), work)
        own = self.strings.of_pitches(line.pitches)
        mixture.alternatives(experts, self.memory, self.weights, own, _REACH, pitches, work, nats)
        return nats / math.log(2)

    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        if not self.model.options.ends:
            raise MelogramError("ppm: with ends=false, no melody would ever end")
        words = range(VALUES) if self.encoding.of_notes else self.vocabulary
        if not words:
            raise MelogramError("ppm knows no symbol to draw until it is trained")

        def melody(seed: int) -> Sentence | str:
            random, work, drawn = np.random.default_rng(seed), None, list[Hashable]()
            if self.encoding.of_notes:
                drawn.append(draw_opening(self.openings, seed))
            while len(drawn) <= longest:
                found, work = self._read(drawn, work)
                if random.random() < found[0, -1]:
                    return tuple(drawn)
                drawn.append(words[random.choice(len(words), p=work.probabilities)])
            return "long"

        return [melody(seed) for seed in seeds]

    def switch_rows(self) -> dict[str, Any]:
        """Give each expert's weight in the mixture, by the longest context that matched."""
        count, depths = self.weights.value[0].shape
        return {
            "memory": np.repeat(np.where(self.experts.lasting, "long", "short"), depths),
            "viewpoint": np.repeat([it.name for it in self.model.viewpoints], depths),
            "order": np.tile(np.arange(depths) - 1, count),
            "weight": self.weights.value[0].ravel(),
        }

    def stored(self) -> Stored:
        """The counts are far larger than the melodies that they come from, so those are kept."""
        fields = {
            "options": write_options(self.model.options),
            "training": asdict(self.training),
            "weights": [table.tolist() for table in self.weights],
            "melodies": self.sentences,
        }
        return Stored("melogram ppm", 2, fields)


def restored(stored: Fields) -> FittedPpm:
    """Count the stored melodies again, and then take the stored weights."""
    model = PpmModel(read_options(Options, stored["options"]))
    if model.encoding.of_notes:
        sentences = [tuple(storage.pitches_from(it).tolist()) for it in stored["melodies"]]
    else:
        sentences = [tuple(map(storage.symbol_from, it)) for it in stored["melodies"]]
    fitted = FittedPpm(model, sentences, model.encoding.data(sentences).symbols)
    for table, values in zip(fitted.weights, stored["weights"], strict=True):
        table[:] = values
        if not np.all(np.abs(table[0]) < 1e3):
            raise ValueError("a weight is out of range")
    fitted.training = storage.training_from(stored["training"])
    return fitted
