"""`ppm`: variable-order Markov models of several viewpoints, with long- and short-term memory.

It is a one-pass code: each melody is sent with the counts and weights that the ones before it left.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.exceptions import LimitError, MelogramError, unknown
from melogram.inference.markov import contexts, mixture
from melogram.inference.markov.contexts import Memory
from melogram.inference.markov.mixture import MOVING, VALUES, Experts, Weights
from melogram.models.base import CodeLength, Model, Profile, Trained, Training
from melogram.models.message import Message, draw_opening, opening_chances
from melogram.models.sentences import Encoding
from melogram.pdcg.program import Sentence
from melogram.scores import pitch, tonality
from melogram.scores.piece import Piece

MAX_ORDER = 32
# Notes times experts times orders. Each takes about 16 bytes.
MAX_COUNTS = 1 << 27
_DIFFERENCES = np.arange(1 - VALUES, VALUES)
# What a pitch is measured from (a row of `_anchors`, or the note before), and how finely.
VIEWPOINTS = {
    "pitch": (0, _DIFFERENCES),
    "from-first": (1, _DIFFERENCES),
    "from-key": (2, _DIFFERENCES),
    "interval": (MOVING, _DIFFERENCES),
    "steps": (MOVING, np.array([pitch.steps_in(it) for it in _DIFFERENCES.tolist()])),
}
OPTIONS = {
    "long": "pitch+from-first+from-key+steps",
    "short": "pitch+steps",
    "order": "8",
    "escape": "c",
    "exclusion": "false",
    "ends": "true",
}
# A changed note is judged by itself and so many more.
_REACH = 5


def _anchors(pitches: Ints) -> Ints:
    """After each note: 0, the first pitch, and the tonic of the major scale that fits so far."""
    fixed = np.zeros_like(pitches)
    return np.array([fixed, fixed + pitches[0], tonality.running_tonic(pitches)])


def _names(joined: str) -> list[str]:
    return [] if joined == "none" else list(dict.fromkeys(joined.split("+")))


class PpmModel(Model):
    """`options` are texts, as a user writes them. docs/ppm.md describes them."""

    encoding = Encoding.of("pitch")

    def __init__(self, options: Mapping[str, str]) -> None:
        self.options = chosen = {key: it.lower() for key, it in {**OPTIONS, **options}.items()}
        long, short = (_names(chosen[it]) for it in ("long", "short"))
        checks: list[tuple[str, str, Any]] = [("viewpoint", it, VIEWPOINTS) for it in long + short]
        checks += [("escape method", chosen["escape"], contexts.ESCAPES)]
        checks += [
            (f"value for {it}", chosen[it], ("true", "false")) for it in ("exclusion", "ends")
        ]
        for kind, value, known in checks:
            if value not in known:
                raise MelogramError(f"ppm: {unknown(kind, value, known)}")
        if not re.fullmatch(r"[0-9]{1,2}", chosen["order"]) or int(chosen["order"]) > MAX_ORDER:
            raise MelogramError(
                f"ppm: order must be from 0 to {MAX_ORDER}, not {chosen['order']!r}"
            )
        if not long + short:
            raise MelogramError("ppm: long and short cannot both be none")
        self.names = long + short
        self.ends = chosen["ends"] == "true"
        self.experts = Experts(
            anchor=np.array([VIEWPOINTS[name][0] for name in self.names]),
            classes=np.array([VIEWPOINTS[name][1] for name in self.names]),
            lasting=np.arange(len(self.names)) < len(long),
            order=int(chosen["order"]),
            exclude=chosen["exclusion"] == "true",
            smoothing=contexts.ESCAPES[chosen["escape"]],
        )

    @property
    def coded(self) -> str:
        return "pitch" if self.ends else "pitch with no ends"

    def fit(self, message: Message) -> "FittedPpm":
        melodies = [melody.pitches for melody in message.pieces]
        return self.learn(melodies, Training(message.unit, message.notes), message.opening_bits)

    def learn(self, melodies: list[Ints], training: Training, opening: float) -> "FittedPpm":
        """Code some melodies in turn, whose first pitches take `opening` bits."""
        experts, notes = self.experts, sum(map(len, melodies))
        if notes * len(self.names) * (experts.order + 1) > MAX_COUNTS:
            raise LimitError(f"ppm: {notes:,} notes are too many for this order: take a lower one")
        memory = contexts.new_memory(len(self.names), notes, experts.order)
        weights = mixture.first_weights(experts)
        work, bits = self.work(melodies), np.zeros(len(melodies))
        for at, pitches in enumerate(melodies):
            runtime.checkpoint()
            own = np.ones((3, len(pitches)))
            mixture.read(experts, memory, weights, pitches, _anchors(pitches), True, work, own)
            own[0, :-1] = 1 - own[0, :-1]
            bits[at] = -np.log2(own[1 - self.ends : 2]).sum()
        length = CodeLength(opening + float(bits.sum()), opening)
        training = Training(training.unit, notes, length=length if notes else None)
        return FittedPpm(self, melodies, memory, weights, training, bits)

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        fitted = self.fit(message)
        length = fitted.training.length
        assert length is not None
        return length, fitted.sent + message.opening_shares

    def work(self, melodies: Sequence[Ints]) -> mixture.Work:
        return mixture.new_work(self.experts, max(map(len, melodies), default=0))


@dataclass(frozen=True, eq=False)
class FittedPpm(Trained):
    """The long-term memory and the weights stay as training left them, for every new melody.

    `sent` is the bits that each of `melodies` took in the one pass, without its first pitch.
    """

    model: PpmModel
    melodies: list[Ints]
    memory: Memory
    weights: Weights
    training: Training
    sent: Floats

    @property
    def encoding(self) -> Encoding:
        return self.model.encoding

    @cached_property
    def openings(self) -> Ints:
        firsts = np.array([melody[0] for melody in self.melodies], np.int64)
        return np.bincount(firsts, minlength=VALUES)

    def _read(self, pitches: Ints, work: mixture.Work) -> Floats:
        runtime.checkpoint()
        found, anchors = np.ones((3, len(pitches))), _anchors(pitches)
        experts = self.model.experts
        mixture.read(experts, self.memory, self.weights, pitches, anchors, False, work, found)
        found[0] *= self.model.ends
        return found

    def information(self, message: Message) -> list[Profile]:
        melodies = [melody.pitches for melody in message.pieces]
        work, first, profiles = self.model.work(melodies), opening_chances(self.openings), []
        opening = -np.log2(first)
        doubt = first @ opening
        for pitches in melodies:
            ending, chance, entropy = self._read(pitches, work)
            stop, going = ending[:-1], 1 - ending[:-1]
            end = -math.log2(ending[-1]) if self.model.ends else 0.0
            bits = np.concatenate([opening[pitches[:1]], -np.log2(going * chance[:-1]), [end]])
            nats = going * (entropy[:-1] - np.log(going)) - stop * np.log(np.maximum(stop, 1e-300))
            profiles.append(Profile(bits, np.append(doubt, nats / math.log(2))))
        return profiles

    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        """The short-term memory holds all the piece but the passage that is being judged."""
        experts, nats = self.model.experts, np.zeros(pitches.shape)
        work, own = mixture.new_work(experts, len(piece)), line.pitches
        for voice in piece.lines:
            mixture.hold(experts, voice.pitches, _anchors(voice.pitches), work)
        mixture.alternatives(
            experts, self.memory, self.weights, own, _anchors(own), _REACH, pitches, work, nats
        )
        return nats / math.log(2)

    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        if not self.model.ends:
            raise MelogramError("ppm: with ends=false, no melody would ever end")
        work = mixture.new_work(self.model.experts, longest)

        def melody(seed: int) -> Sentence | str:
            random, pitches = np.random.default_rng(seed), [draw_opening(self.openings, seed)]
            while len(pitches) <= longest:
                if random.random() < self._read(np.array(pitches), work)[0, -1]:
                    return tuple(pitches)
                pitches.append(int(random.choice(VALUES, p=work.chances)))
            return "long"

        return [melody(seed) for seed in seeds]

    def switch_rows(self) -> dict[str, Any]:
        """Each expert's weight in the mixture, by the longest context that matched."""
        experts, (count, depths) = self.model.experts, self.weights.value[0].shape
        return {
            "memory": np.repeat(np.where(experts.lasting, "long", "short"), depths),
            "viewpoint": np.repeat(self.model.names, depths),
            "order": np.tile(np.arange(depths) - 1, count),
            "weight": self.weights.value[0].ravel(),
        }
