"""Wrong notes: detectors, and the suspects that they name."""

import functools
import math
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
from melogram.tasks.errors import evidence, metrical
from melogram.tasks.errors.evidence import NAMING_BITS, STEPS, Corrections
from melogram.tasks.training import bundled_melodies

JOINT = "joint"
NO_TRAINING = "train is for a probabilistic model that is not yet fitted"
# What a model learns from by default: every so many pieces of each of these corpora.
_TRAINING = {"oneills": 8, "essen1000a": 1, "chorales185": 1}
COLUMNS = ["piece", "voice", "rank", "note", "bar", "beat", "pitch", "suggestion", "bits_saved"]
COLUMNS += ["name", "suggested_name"]

# What each kind of evidence is worth in bits: a model's bit, a grammar's symbol, a bit from like
# passages and one from harmony, and needing no accidental. docs/errors.md says how they were set.
_WEIGHTS = (0.68, 0.45, 0.72, 0.71, 2.0)
_BIAS = 1.75
# A wrong note makes so many on each side of it look wrong too.
_SHADOW = 2


class Detector(NamedTuple):
    """`savings` gives, for some voices of a piece, the bits that each correction saves.

    A suspect hides so many notes on each side of it, its `shadow`.
    """

    savings: Callable[[Piece, list[Piece]], list[Floats]]
    shadow: int


class Recipe(NamedTuple):
    """A detector as a user names it, before it is trained."""

    name: str
    model: Model | Search

    @classmethod
    def of(cls, given: str, settings: Settings) -> "Recipe":
        if (name := given.strip().lower()) in (*METHODS, "slg"):
            return cls(name, Search(DEFAULT if name == "slg" else name, seed=settings.seed))
        model = registry.resolve("ppm" if name == JOINT else given, settings)
        check_encoding(given, model.encoding)
        return cls(name, model)

    def melodies(self, train: Sequence[Piece] | None) -> Sequence[Piece]:
        """What it learns from, given what the user asked for."""
        if isinstance(self.model, Search) and train is not None:
            raise MelogramError(NO_TRAINING)
        if isinstance(self.model, Search) or train is not None:
            return train or ()
        return _default_training()

    def trained(self, melodies: Sequence[Piece]) -> Detector:
        if isinstance(self.model, Search):
            return compressor(self.model)
        message = Message.of(melodies)
        if self.name != JOINT:
            return predictor(self.model.fit(message))
        key = tuple(it.notes.tobytes() for it in message.melodies)
        if (detector := _last_joint.get(key)) is None:
            detector = joint(self.model.fit(message), metrical.learn(message.melodies))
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
    if not encoding.of_notes:
        raise MelogramError(f"{name} is a grammar of symbols, and cannot check notes")


def _erratum(line: Piece) -> Floats:
    """The bits that say which note was miswritten, and how."""
    return np.asarray(NAMING_BITS + math.log2(len(line)))


def compressor(search: Search) -> Detector:
    """The thesis's: any note is suspect if the piece compresses better with it moved by a step."""

    def detect(piece: Piece, lines: list[Piece]) -> list[Floats]:
        stepwise = np.abs(STEPS) == 1
        symbols, worth = evidence.by_compressor(search, piece, lines, STEPS[stepwise])
        # On the staff alone, a step has no size. Take the one that needs no accidental.
        plain = [Corrections.of(line).in_signature(line) for line in lines]
        return [
            np.where(stepwise, symbols[line.top] * worth - 1e-9 * (1 - fits), -np.inf)
            for line, fits in zip(lines, plain, strict=True)
        ]

    return Detector(detect, 0)


def predictor(model: Trained) -> Detector:
    """A note is suspect if the corrected voice and an erratum take fewer bits than the voice."""

    def detect(piece: Piece, lines: list[Piece]) -> list[Floats]:
        return [evidence.by_model(model, piece, line) - _erratum(line) for line in lines]

    return Detector(detect, _SHADOW)


def joint(model: Trained, learned: list[Floats]) -> Detector:
    """A probabilistic model, a straight-line grammar, like passages, harmony, key and metre."""

    def detect(piece: Piece, lines: list[Piece]) -> list[Floats]:
        symbols, found = evidence.by_compressor(Search("zz"), piece, lines, STEPS).symbols, []
        for line in lines:
            kinds = (
                evidence.by_model(model, piece, line),
                symbols[line.top],
                evidence.by_parallels(line),
                evidence.by_harmony(piece, line),
                Corrections.of(line).in_signature(line),
            )
            weighed = sum(weight * it for weight, it in zip(_WEIGHTS, kinds, strict=True))
            # Lower voices have other habits: they need not end on the tonic, for one.
            if line.top == piece.top:
                weighed += metrical.by_habits(learned, line)
            found.append(weighed + _BIAS - _erratum(line))
        return found

    return Detector(detect, _SHADOW)


def suspects(
    piece: Piece, lines: list[Piece], detector: Detector, top: int | None
) -> list[dict[str, Any]]:
    """A row for each note whose best correction saves bits; or for the `top` most suspect."""
    found: list[tuple[float, Piece, int, int, int]] = []
    for line, saved in zip(lines, detector.savings(piece, lines), strict=True):
        corrections = Corrections.of(line)
        saved = np.where(corrections.pitches >= 0, saved, -np.inf)
        best, column = saved.max(axis=1), saved.argmax(axis=1)
        free = best > (0 if top is None else -np.inf)
        for note in np.argsort(-best, kind="stable")[: free.sum()].tolist():
            if free[note]:
                free[max(note - detector.shadow, 0) : note + detector.shadow + 1] = False
                midi, step = (int(it[note, column[note]]) for it in corrections)
                found.append((float(best[note]), line, note, midi, step))
    found.sort(key=lambda suspect: -suspect[0])
    rows = []
    for rank, (bits, line, note, midi, step) in enumerate(found[:top], 1):
        bar, beat, own, own_step = line.notes[["bar", "beat", "pitch", "step"]][note].tolist()
        where = (piece.name, line.top, rank, note + 1, bar, beat)
        names = (pitch.name(own, own_step), pitch.name(midi, step))
        rows.append(dict(zip(COLUMNS, (*where, own, midi, round(bits, 6), *names), strict=True)))
    return rows
