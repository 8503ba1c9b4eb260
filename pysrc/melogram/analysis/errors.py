"""Wrong notes: detectors, and the suspects that they name."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from melogram.analysis import slips
from melogram.analysis.slips import NAMING_BITS, STEPS, Corrections
from melogram.arrays import Floats
from melogram.models.base import Trained
from melogram.scores import pitch
from melogram.scores.piece import Piece
from melogram.slg.methods import Search

# For each of some voices of a piece, the bits that each correction of each note saves.
Detector = Callable[[Piece, list[Piece]], list[Floats]]
COLUMNS = ["piece", "voice", "rank", "note", "bar", "beat", "pitch", "suggestion", "bits_saved"]
COLUMNS += ["name", "suggested_name"]

# What each kind of evidence is worth in bits: a model's bit, a grammar's symbol, a bit from like
# passages and one from harmony, and needing no accidental. docs/errors.md says how they were set.
_WEIGHTS = (0.68, 0.45, 0.72, 0.71, 2.0)
_BIAS = 2.0
# A wrong note makes so many on each side of it look wrong too.
_SHADOW = 2


def _erratum(line: Piece) -> Floats:
    """The bits that say which note was miswritten, and how."""
    return np.asarray(NAMING_BITS + math.log2(len(line)))


def compressor(search: Search) -> Detector:
    """The thesis's: any note is suspect if the piece compresses better with it moved by a step."""

    def detect(piece: Piece, lines: list[Piece]) -> list[Floats]:
        stepwise = np.abs(STEPS) == 1
        symbols, worth = slips.by_compressor(search, piece, lines, STEPS[stepwise])
        # On the staff alone, a step has no size. Take the one that needs no accidental.
        plain = [Corrections.of(line).in_signature(line) for line in lines]
        return [
            np.where(stepwise, symbols[line.top] * worth - 1e-9 * (1 - fits), -np.inf)
            for line, fits in zip(lines, plain, strict=True)
        ]

    return detect


def predictor(model: Trained) -> Detector:
    """A note is suspect if the corrected voice and an erratum take fewer bits than the voice."""
    return lambda piece, lines: [slips.by_model(model, piece, it) - _erratum(it) for it in lines]


def joint(model: Trained) -> Detector:
    """A probabilistic model, a straight-line grammar, like passages, harmony and the key."""

    def detect(piece: Piece, lines: list[Piece]) -> list[Floats]:
        symbols, found = slips.by_compressor(Search("zz"), piece, lines, STEPS).symbols, []
        for line in lines:
            evidence = (
                slips.by_model(model, piece, line),
                symbols[line.top],
                slips.by_parallels(line),
                slips.by_harmony(piece, line),
                Corrections.of(line).in_signature(line),
            )
            weighed = sum(weight * it for weight, it in zip(_WEIGHTS, evidence, strict=True))
            found.append(weighed + _BIAS - _erratum(line))
        return found

    return detect


def suspects(
    piece: Piece, lines: list[Piece], detector: Detector, top: int | None, *, shadow: bool
) -> list[dict[str, Any]]:
    """A row for each note whose best correction saves bits; or for the `top` most suspect.

    With `shadow`, a note is passed over if it is next to one that is more suspect.
    """
    found: list[tuple[float, Piece, int, int, int]] = []
    for line, saved in zip(lines, detector(piece, lines), strict=True):
        corrections = Corrections.of(line)
        saved = np.where(corrections.pitches >= 0, saved, -np.inf)
        best, column = saved.max(axis=1), saved.argmax(axis=1)
        free = best > (0 if top is None else -np.inf)
        for note in np.argsort(-best, kind="stable")[: free.sum()].tolist():
            if free[note]:
                free[max(note - _SHADOW, 0) : note + _SHADOW + 1] &= not shadow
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
