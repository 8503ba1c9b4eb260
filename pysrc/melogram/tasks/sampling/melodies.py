"""New melodies from a model."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from melogram import runtime
from melogram.exceptions import GrammarError, MelogramError, MelogramWarning
from melogram.models.base import Trained
from melogram.models.encoding import END
from melogram.models.message import draw_opening
from melogram.pdcg.program import Sentence
from melogram.scores.assembly import assemble
from melogram.scores.piece import Piece
from melogram.scores.reading import Reading
from melogram.scores.score import Event, ReadError, Score
from melogram.scores.symbols import piece_of_symbols
from melogram.tasks.sampling import continuations

MAX_COUNT, MAX_NOTES = 1_000_000, 100_000
_PATIENCE = 1000
_REASONS = {
    "long": "passed {longest} notes, or never ended",
    "failed": "failed",
    "unplayable": "had no note, or left the range of MIDI",
}


def sample(
    fitted: Trained, count: int, seed: int, longest: int, opening: Piece | None = None
) -> list[Piece]:
    """Draw `count` melodies of at most `longest` notes from a fitted model, after any `opening`.

    A derivation that gives no melody is rejected and drawn again. A warning counts the rejections.
    """
    if not (1 <= count <= MAX_COUNT and 1 <= longest <= MAX_NOTES and seed >= 0):
        raise MelogramError(
            f"count must be from 1 to {MAX_COUNT:,}, max_notes from 1 to {MAX_NOTES:,} "
            "and seed 0 or more"
        )
    note_by_note = opening is not None or fitted.codes_onsets

    def draw(seeds: list[int]) -> Iterable[Piece | str]:
        if note_by_note:
            return continuations.draw(fitted, opening, seeds, longest)
        pairs = zip(fitted.draw(seeds, longest), seeds, strict=True)
        return (it if isinstance(it, str) else _melody(fitted, it, each) for it, each in pairs)

    melodies: list[Piece] = []
    cut, in_a_row = Counter[str](), 0
    for made in _derivations(draw, count, seed):
        if isinstance(made, str):
            cut[made], in_a_row = cut[made] + 1, in_a_row + 1
        else:
            melodies.append(replace(made, name=f"sample-{len(melodies) + 1}"))
            in_a_row = 0
        if len(melodies) == count or in_a_row == _PATIENCE:
            break
    reasons = "; ".join(f"{n} {_REASONS[why].format(longest=longest)}" for why, n in cut.items())
    if len(melodies) < count:
        raise GrammarError(f"{_PATIENCE} derivations in a row gave no melody: {reasons}")
    if cut:
        message = f"cut {cut.total()} of {cut.total() + count} derivations: {reasons}"
        warnings.warn(message, MelogramWarning, stacklevel=3)
    return melodies


def _derivations(
    draw: Callable[[list[int]], Iterable[Piece | str]], count: int, seed: int
) -> Iterator[Piece | str]:
    """Yield melodies without end, or in place of one the reason that it failed.

    Each draw has its own seed, so the first melodies do not depend on how many are asked for.
    """
    random = np.random.default_rng(seed)
    while True:
        runtime.checkpoint()
        seeds = random.integers(1 << 63, size=min(count + count // 8 + 2, 5000)).tolist()
        yield from draw(seeds)


def _melody(fitted: Trained, sentence: Sentence, seed: int) -> Piece | str:
    """Turn a sentence into a piece, or return the key in `_REASONS` for why that is impossible.

    The piece has notes if the viewpoint determines pitches, and otherwise holds the symbols.
    """
    names = fitted.encoding.names
    if not {"pitch", "interval"} & set(names):
        return piece_of_symbols("sample", sentence)
    try:
        parts: Any = zip(*sentence, strict=True) if len(names) > 1 else [sentence]
        columns = dict(zip(names, parts, strict=True))
        if "pitch" in columns:
            pitches = list(columns["pitch"])
        elif columns["interval"][-1] == END:
            first = draw_opening(fitted.openings, seed)
            pitches = list(accumulate(columns["interval"][:-1], initial=first))
        else:
            return "failed"
        durations = [float(it) for it in columns.get("duration", [1] * len(pitches))]
        onsets = accumulate(durations, initial=0.0)
        events = [
            Event(0, 0, *each) for each in zip(onsets, durations, map(int, pitches), strict=False)
        ]
        return assemble(Score([""], events, name="sample"), Reading())
    except (ReadError, TypeError, ValueError, IndexError):
        return "unplayable"
