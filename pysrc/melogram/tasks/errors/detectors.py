"""The detectors of wrong notes, and the ranking of the notes that they suspect."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from melogram.arrays import Floats
from melogram.exceptions import MelogramError
from melogram.models import registry
from melogram.models.base import Model, Trained
from melogram.models.encoding import Encoding
from melogram.models.family import Settings
from melogram.models.message import Message
from melogram.scores import pitch
from melogram.scores.piece import Piece
from melogram.slg.methods import DEFAULT, METHODS, Search
from melogram.tasks.comparing.comparison import check_comparable
from melogram.tasks.errors import evidence, joint
from melogram.tasks.errors.error_model import STEPS, STEPWISE, Corrections, erratum_bits
from melogram.tasks.training import bundled_melodies

JOINT = "joint"
NO_TRAINING = "train is for a probabilistic model that is not yet fitted"
# By default, a model learns from every nth piece of each of these corpora.
_TRAINING = {"oneills": 8, "essen1000a": 1, "chorales185": 1}
COLUMNS = ["piece", "voice", "rank", "note", "bar", "beat", "pitch", "suggestion", "bits_saved"]
COLUMNS += ["name", "suggested_name"]

# A wrong note makes this many notes on each side of it look wrong too.
SHADOW = 2


class Detector(NamedTuple):
    """A trained detector.

    Attributes
    ----------
    savings
        From a piece and some of its voices, it gives an array of shape (notes, 12) for each voice:
        the bits that each correction of each note saves.
    shadow
        How many notes on each side of a suspect are not reported.
    """

    savings: Callable[[Piece, list[Piece]], list[Floats]]
    shadow: int


class Recipe(NamedTuple):
    """A detector as a user names it, before it is trained."""

    name: str
    model: Model | Search

    @classmethod
    def of(cls, text: str, settings: Settings) -> "Recipe":
        """Look up joint, a method of compression, or a probabilistic model with its options."""
        if (name := text.strip().lower()) in (*METHODS, "slg"):
            return cls(name, Search(DEFAULT if name == "slg" else name, seed=settings.seed))
        model = registry.resolve("ppm" if name == JOINT else text, settings)
        check_comparable({text: model})
        check_encoding(text, model.encoding)
        return cls(name, model)

    def melodies(self, train: Sequence[Piece] | None) -> Sequence[Piece]:
        """Give the melodies to learn from: `train`, or the default ones. A compressor has none."""
        if isinstance(self.model, Search) and train is not None:
            raise MelogramError(NO_TRAINING)
        if isinstance(self.model, Search) or train is not None:
            return train or ()
        return _default_training()

    def trained(self, melodies: Sequence[Piece]) -> Detector:
        """Train the detector on some melodies."""
        if isinstance(self.model, Search):
            return compressor(self.model)
        message = Message.of(melodies)
        if self.name != JOINT:
            return predictor(self.model.fit(message))
        key = tuple(it.notes.tobytes() for it in message.melodies)
        if (detector := _last_joint.get(key)) is None:
            detector = weighted(joint.Models.fit(self.model, message), joint.stored_weights())
            _last_joint.clear()
            _last_joint[key] = detector
        return detector


# A script that checks one piece at a time would spend nearly all its time in reading and training.
# The last detector is kept under the notes that it learned from, since a user may change those.
_last_joint: dict[tuple[bytes, ...], Detector] = {}


@functools.cache
def _default_training() -> tuple[Piece, ...]:
    return tuple(it for name, step in _TRAINING.items() for it in bundled_melodies(name)[::step])


def check_encoding(name: str, encoding: Encoding) -> None:
    """Refuse a model that is not one of notes."""
    if not encoding.of_notes:
        raise MelogramError(f"{name} is a grammar of symbols, and cannot check notes")


def compressor(search: Search) -> Detector:
    """Make Humphreys's detector: a note is suspect if moving it a step improves compression."""

    def detect(piece: Piece, lines: list[Piece]) -> list[Floats]:
        symbols, worth = evidence.by_compressor(search, piece, lines, STEPS[STEPWISE])
        # Diatonic intervals do not tell a tone from a semitone, so the key signature breaks ties.
        plain = map(evidence.by_signature, lines)
        return [
            np.where(STEPWISE, symbols[line.top] * worth - 1e-9 * (1 - fits), -np.inf)
            for line, fits in zip(lines, plain, strict=True)
        ]

    return Detector(detect, 0)


def predictor(model: Trained) -> Detector:
    """Make a detector that suspects a note if its correction saves more than an erratum costs."""

    def detect(piece: Piece, lines: list[Piece]) -> list[Floats]:
        return [evidence.by_model(model, piece, line) - erratum_bits(line) for line in lines]

    return Detector(detect, SHADOW)


def weighted(models: joint.Models, weights: joint.Weights) -> Detector:
    """Make the default detector, which suspects a note if the weighted evidence is great enough."""

    def detect(piece: Piece, lines: list[Piece]) -> list[Floats]:
        return list(map(weights.savings, models.evidence(piece, lines), lines))

    return Detector(detect, SHADOW)


def suspects(
    piece: Piece, lines: list[Piece], detector: Detector, top: int | None
) -> list[dict[str, Any]]:
    """Rank the notes of `lines` whose best correction saves bits, as rows with the keys COLUMNS.

    With `top`, give that many of the most suspect notes, whether or not they save bits.
    """
    ranked: list[tuple[float, Piece, int, int, int]] = []
    for line, saved in zip(lines, detector.savings(piece, lines), strict=True):
        corrections = Corrections.of(line)
        saved = np.where(corrections.pitches >= 0, saved, -np.inf)
        best, column = saved.max(axis=1), saved.argmax(axis=1)
        free = best > (0 if top is None else -np.inf)
        for note in np.argsort(-best, kind="stable")[: free.sum()].tolist():
            if free[note]:
                free[max(note - detector.shadow, 0) : note + detector.shadow + 1] = False
                midi, step = (int(it[note, column[note]]) for it in corrections)
                ranked.append((float(best[note]), line, note, midi, step))
    ranked.sort(key=lambda suspect: -suspect[0])
    rows = []
    for rank, (bits, line, note, midi, step) in enumerate(ranked[:top], 1):
        bar, beat, own, own_step = line.notes[["bar", "beat", "pitch", "step"]][note].tolist()
        where = (piece.name, line.top, rank, note + 1, bar, beat)
        names = (pitch.name(own, own_step), pitch.name(midi, step))
        rows.append(dict(zip(COLUMNS, (*where, own, midi, round(bits, 6), *names), strict=True)))
    return rows
