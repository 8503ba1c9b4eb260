"""Drawing melodies note by note, from any model that gives its predictive distributions.

All the melodies advance in lockstep, so that the model is asked once for each step. If it codes
onsets, a step draws the time to the next note or the end, and then that note's pitch.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import MelogramError
from melogram.models import onsets
from melogram.models.base import Trained
from melogram.models.message import Message, draw_opening
from melogram.scores import metre, tonality
from melogram.scores.assembly import assemble
from melogram.scores.piece import Piece
from melogram.scores.reading import Reading
from melogram.scores.score import NEAR, UNSPELLED, Event, Score
from melogram.tasks.extending import extended, has_metre, spell, written_length

_METRE = (4, 4)
_QUARTER = 1.0
# The end has the same column among the pitches as among the onsets.
_END = onsets.END
# The model returns every prediction of every melody, so memory limits how many go together.
_TOGETHER = 128


def draw(
    fitted: Trained, opening: Piece | None, seeds: list[int], longest: int
) -> Iterator[Piece | str]:
    """Yield a melody for each seed, or "long" if it grew past `longest` notes.

    A melody keeps its `opening` whole and adds one note or more. With none, it begins on a first
    pitch of the training.
    """
    if "rhythm" in fitted.given:
        raise MelogramError(
            f"{fitted.name} reads a rhythm, which the notes to come do not have: fit it with "
            "--target pitch+onset in place of --given rhythm"
        )
    if opening is not None and opening.symbol_table is not None:
        raise MelogramError(f"{opening.name} has chord symbols, and an opening must have notes")
    if opening is not None and len(opening) >= longest:
        raise MelogramError(
            f"the opening has {len(opening)} notes, so max_notes must be more than that"
        )
    with_onsets = fitted.codes_onsets
    if opening is not None and with_onsets and not has_metre(opening):
        opening = _barred(opening)
    for low in range(0, len(seeds), _TOGETHER):
        some = seeds[low : low + _TOGETHER]
        starts = [opening or _barred(_note(draw_opening(fitted.openings, it))) for it in some]
        kept = 0 if opening is None else len(opening)
        for melody in _grown(fitted, starts, some, kept, longest):
            yield melody if isinstance(melody, str) else _finished(melody, kept, with_onsets)


def _grown(
    fitted: Trained, starts: Sequence[Piece], seeds: list[int], kept: int, longest: int
) -> list[Piece | str]:
    """Add notes to each of `starts` until it ends. Its first `kept` notes are the user's."""
    randoms = [np.random.default_rng(seed) for seed in seeds]
    melodies, done, can_end = dict(enumerate(starts)), dict[int, Piece](), False
    while melodies:
        runtime.checkpoint()
        found = fitted.distributions(Message(tuple(melodies.values()), fitted.training.unit))
        going: dict[int, Piece] = {}
        for (at, melody), (pitch, onset) in zip(melodies.items(), found, strict=True):
            weights, last = (pitch if onset is None else onset)[-1].copy(), melody.notes[-1]
            can_end |= weights[_END] > 0
            weights[_END] *= len(melody) > kept
            if onset is not None:
                # A melody has no two notes at once, and OTHER names no time.
                least = last["duration"] - NEAR if len(melody) == kept else 0.0
                weights[: onsets.OTHER] *= (least <= onsets.INTERVALS) & (onsets.INTERVALS > 0)
                weights[onsets.OTHER] = 0.0
            outcome = _pick(weights, randoms[at], melody)
            if outcome == _END:
                done[at] = melody
            elif len(melody) < longest and onset is None:
                going[at] = extended(melody, written_length(melody), outcome, _QUARTER)
            elif len(melody) < longest:
                gap = float(onsets.INTERVALS[outcome])
                going[at] = extended(melody, gap, int(last["pitch"]), _QUARTER)
                if len(melody) > kept:
                    going[at].notes["duration"][-2] = gap
        if going and found[0].onset is not None:
            found = fitted.distributions(Message(tuple(going.values()), fitted.training.unit))
            for (at, melody), (pitch, _) in zip(going.items(), found, strict=True):
                melody.notes["pitch"][-1] = _pick(pitch[-2, :_END], randoms[at], melody)
                spell(melody.notes[-1:])
        melodies = going
    if not can_end:
        raise MelogramError(f"{fitted.name} can end no melody within {longest} notes")
    return [done.get(at, "long") for at in range(len(starts))]


def _pick(weights: Floats, random: np.random.Generator, melody: Piece) -> int:
    sums = weights.cumsum()
    if not sums[-1] > 0:
        raise MelogramError(f"the model lets no note follow note {len(melody)} of {melody.name}")
    return int(sums.searchsorted(random.random() * sums[-1], "right"))


def _note(pitch: int) -> Piece:
    return assemble(Score([""], [Event(0, 0, 0.0, _QUARTER, pitch)], name="sample"), Reading())


def _barred(melody: Piece) -> Piece:
    """Put a melody in the default metre, with its first note on a downbeat."""
    notes = melody.notes.copy()
    notes["onset"] -= notes["onset"][0]
    bars, beats = np.divmod(notes["onset"], _METRE[0])
    notes["metre"], notes["bar"], notes["beat"] = _METRE, bars + 1, beats + 1
    metre.follow_stated_beats(notes, notes["beat"].copy())
    return replace(melody, notes=notes)


def _finished(melody: Piece, kept: int, with_onsets: bool) -> Piece:
    """Spell the new notes together, and hold the last of a drawn rhythm to the end of its bar."""
    notes = melody.notes.copy()
    if with_onsets:
        count, unit = notes["metre"][-1].tolist()
        passed = (notes["beat"][-1] - 1) * metre.beat_length(count, unit)
        notes["duration"][-1] = 4 * count / unit - passed
    if kept:
        spell(notes[kept:])
    else:
        notes["step"] = UNSPELLED
        tonality.place_in_keys(notes, [], notes["onset"])
    return replace(melody, notes=notes, title="", label=None, part=None, chords=None)
