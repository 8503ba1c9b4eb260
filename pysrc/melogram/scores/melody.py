"""Choosing the staff or track that has the melody.

A name such as "Melody" or "Vocals" decides. Otherwise it is the top staff, unless that is nearly
silent, or is a fill or an accompaniment above a tune. A voice that enters late or has one long
rest, as in a fugue or a motet, can still be the melody.
"""

import re
from collections.abc import Sequence
from statistics import median

import numpy as np

from melogram.arrays import Bools, Floats
from melogram.scores.lines import Note
from melogram.scores.score import TICKS

# Names for the melody, the surest first.
_NAMES = [
    re.compile(pattern)
    for pattern in (
        r"\b(mel|melo|m[eé]lod(y|ie|ia|ía|i)|tune)\b|旋律|メロディ|멜로디|мелодия",
        r"\blead (vocals?|vox|voice)\b",
        r"\b(vocals?|vox|voc|voice|voix|voce|voz|singer|gesang|singstimme)\b(?! [2-9])",
        r"\blead\b(?! (\d|guitar|gtr|gt\b))",
    )
]
_SUBORDINATE = re.compile(
    r"\b(back\w*|bg\w*|bv\w*|harm\w*|counter|contre|sub|second|2 nd|echo|choir|chorus|synth"
    r"|[oa]+hs?|alto|tenor|baritone|bass)\b|副"
)
_NEARLY_SILENT = 0.1
_BASS_BELOW = 55
# The shortest introduction, in quarter notes.
_INTRODUCTION = 8


class Staff:
    """The features of one staff or track, measured on its top line, by which the melody is chosen.

    Attributes
    ----------
    first
        Whether the file puts it first.
    single
        The share of the staff's notes that are in the line: 1 if it has no chord or further layer.
    starts, stops
        When each note is active. That is for at least a quarter note, unless the next note comes
        sooner, so that staccato does not count as silence.
    continuity
        The share of the time from its entry to its end in which it is active, its longest rest
        apart.
    leap
        The mean size of its melodic intervals, in semitones.
    """

    def __init__(self, name: str, line: list[Note], notes: int, *, first: bool) -> None:
        tops = {note.onset: (note.onset / TICKS, note.end / TICKS, note.pitch) for note in line}
        self.starts, ends, pitches = np.array(list(tops.values())).T
        self.stops = np.maximum(ends, self.starts + 1)
        self.stops[:-1] = np.minimum(self.stops[:-1], self.starts[1:])
        rests = self.starts[1:] - self.stops[:-1]
        self.name, self.first, self.count = name, first, len(tops)
        self.single = self.count / notes
        self.time = float((self.stops - self.starts).sum())
        self.continuity = self.time / (self.time + rests.sum() - rests.max(initial=0))
        self.height = float(pitches.mean())
        self.leap = float(np.abs(np.diff(pitches)).sum()) / max(self.count - 1, 1)

    @property
    def is_tune(self) -> bool:
        """Whether it is a single line, above the bass, that does not move mainly by leap."""
        return self.single >= 0.8 and self.height >= _BASS_BELOW and self.leap <= 4.5

    def is_active(self, times: Floats) -> Bools:
        latest = np.searchsorted(self.starts, times, side="right") - 1
        return np.asarray((latest >= 0) & (times < self.stops[latest]))


def choose(staves: Sequence[Staff]) -> int:
    """Return the index of the melody among some staves, which are in order from the top down."""
    present = _present(staves)
    candidates = present
    for rank, pattern in enumerate(_NAMES):
        eligible = present if rank else staves
        if named := [staff for staff in eligible if _is_named(staff.name, pattern)]:
            candidates = [staff for staff in named if staff in present] or named
            break
    best, tunes = candidates[0], [staff for staff in candidates[1:] if staff.is_tune]
    for tune in tunes:
        if _accompanies(best, tune, [other for other in tunes if other is not best]):
            best = tune
    return staves.index(best)


def _is_named(name: str, pattern: re.Pattern[str]) -> bool:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", parted))
    return bool(pattern.search(words)) and not _SUBORDINATE.search(words)


def _present(staves: Sequence[Staff]) -> list[Staff]:
    """Return the staves that are not nearly silent.

    Sounding time weighs more than the count of notes, so that a cantus firmus is kept.
    """
    longest = max(staff.time for staff in staves)
    usual = median(staff.count for staff in staves if 2 * staff.time >= longest)
    return [
        staff
        for staff in staves
        if staff.time / longest * min(staff.count / usual, 1) ** 0.5 >= _NEARLY_SILENT
    ]


def _plays_interludes(staff: Staff, tune: Staff) -> bool:
    """Whether a staff plays an introduction and an ending to a tune, and fewer notes beside it."""
    return bool(
        staff.starts[0] + _INTRODUCTION <= tune.starts[0]
        and staff.starts[-1] > tune.stops[-1]
        and tune.is_active(staff.starts).sum() < 0.75 * tune.count
    )


def _accompanies(upper: Staff, lower: Staff, tunes: list[Staff]) -> bool:
    """Whether the upper staff is a fill or an accompaniment to the lower one.

    It is strong evidence that one of the two plays the introduction and the ending around the
    other. Weaker signs are that the upper staff plays while the `tunes` rest, in short bursts, in
    chords or by leaps. The weakest are that it plays for less time, and that it is not first in the
    file.
    """
    if 2 * lower.time < upper.time:
        return False
    together = np.any([tune.is_active(upper.starts) for tune in tunes], axis=0)
    signs = [
        (3, _plays_interludes(upper, lower)),
        (-3, _plays_interludes(lower, upper)),
        (2, together.mean() < 0.7),
        (2, upper.continuity < min(0.5, lower.continuity)),
        (2, upper.continuity < min(0.35, lower.continuity)),
        (2, upper.single < 0.85 * lower.single),
        (2, upper.leap > max(4, 1.5 * lower.leap)),
        (1, upper.time < 0.75 * lower.time),
        (1, lower.first),
        (-2, upper.first),
    ]
    return sum(weight for weight, holds in signs if holds) >= 3
