"""Conventions of staff notation that several formats share."""

import math
import re
from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple

from melogram.scores import pitch
from melogram.scores.score import NEAR, Key, Kind, Metre

MICROTONES = "microtones were rounded to semitones"
DOUBLING = "a doubling at the octave was left out"

_JUMPS = {
    r"(m[ei]nuet+o?|scherzo)?(dc(al.*|senza.*|con.*|e.*)?|dacapo.*)": Kind.DA_CAPO,
    r"d[s\U0001d10b]+(al.*|senza.*|con.*|e.*)?|dalsegno.*": Kind.DAL_SEGNO,
    r"fine": Kind.FINE,
    r"(to|al|alla)(coda|\U0001d10c)+": Kind.TO_CODA,
    r"(coda|\U0001d10c)+": Kind.CODA,
    r"segno|\U0001d10b": Kind.SEGNO,
}
# SMuFL's signs for jumps and for the notes of metronome marks, and Unicode's for the former.
_GLYPHS = str.maketrans(
    dict.fromkeys("\ue045\U0001d109", "ds")
    | dict.fromkeys("\ue046\U0001d10a", "dc")
    | {"\ue047": "\U0001d10b", "\ue048": "\U0001d10c", "\uecb7": ".", "\ue1e7": "."}
)
_BEATS = {
    **dict.fromkeys("\U0001d15d\ueca2\ue1d2", 4.0),
    **dict.fromkeys("\U0001d15e\ueca3\ue1d3", 2.0),
    **dict.fromkeys("♩\U0001d15f\ueca5\ue1d5", 1.0),
    **dict.fromkeys("♪\U0001d160\ueca7\ue1d7", 0.5),
    **dict.fromkeys("\U0001d161\ueca9\ue1d9", 0.25),
}
_METRONOME = re.compile(rf"([{''.join(_BEATS)}])\s*(\.*)\s*=[\sca.]*(\d+(?:\.\d+)?)")


class Transposition(NamedTuple):
    """The interval from written to sounding pitch, in semitones and in letter names."""

    semitones: int = 0
    steps: int = 0

    @classmethod
    def of(cls, semitones: int, steps: int | None = None) -> "Transposition":
        """Make an interval whose diatonic steps may be missing, or may leave out the octaves."""
        plainest = pitch.steps_in(semitones)
        steps = plainest if steps is None else steps
        return cls(semitones, steps + 7 * round((plainest - steps) / 7))

    @property
    def fifths(self) -> int:
        """How many sharps it adds to a key."""
        return 7 * self.semitones - 12 * self.steps

    def key(self, onset: float, sharps: int | None, tonic: int | None) -> Key:
        """The sounding key of a written signature and tonic."""
        return Key(onset, *(None if it is None else it + self.fifths for it in (sharps, tonic)))


def dotted(length: Fraction, dots: int) -> Fraction:
    """A note value with some augmentation dots."""
    return length * (2 - Fraction(1, 2**dots)) if dots else length


def bar_length(lengths: Collection[Fraction], full: Fraction, last_end: float) -> Fraction:
    """Return the length of a bar whose parts have these `lengths`.

    It is the longest of them, unless some part has the metre's length, `full`, and the last note
    ends within that, at `last_end`.
    """
    return full if full in lengths and last_end < full + NEAR else max(lengths)


def jump_in(words: str) -> Kind | None:
    """The jump, or the place to jump to, that some words over the staff name."""
    text = re.sub(r"[\s.,()\[\]]", "", words.translate(_GLYPHS).lower())
    return next((kind for pattern, kind in _JUMPS.items() if re.fullmatch(pattern, text)), None)


def passes_in(text: str) -> tuple[int, ...]:
    """The passes through a repeat that a text such as '1.-3.' or '1, 2' lists."""
    runs = re.findall(r"(\d\d?)(?:\.?\s*[-\u2013]\s*(\d\d?))?", text)
    return tuple(turn for low, high in runs for turn in range(int(low), int(high or low) + 1))


def tempo_in(words: str) -> float | None:
    """The quarter notes a minute of a metronome mark that is written as text."""
    if mark := _METRONOME.search(words.translate(_GLYPHS)):
        return float(mark[3]) * _BEATS[mark[1]] * (2 - 0.5 ** len(mark[2]))
    return None


def summed_metre(metres: Collection[Metre]) -> Metre:
    """The metre of a bar that is made of several, such as 2/4 + 3/8."""
    shortest = math.lcm(*(unit for _, unit in metres))
    return sum(count * shortest // unit for count, unit in metres), shortest
