"""Finding a piece's bars, and rounding its times to values that notation can express."""

import math
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Floats
from melogram.exceptions import LimitError
from melogram.scores.metre import beat_length
from melogram.scores.piece import Piece

MAX_BARS = 100_000
# The subdivisions of a quarter note that a notated time may fall on, tuplets included.
_GRIDS = (64, 48, 40, 28, 36, 44, 52)
_NEAR = 1e-3


class Bar(NamedTuple):
    """One bar, with its times in quarter notes. `metre` is (0, 0) if it has no time signature."""

    start: Fraction
    end: Fraction
    number: int
    metre: tuple[int, int]
    sharps: int

    @property
    def full(self) -> Fraction:
        """The length of a complete bar of this metre in quarter notes, or 4 with no metre."""
        return Fraction(4 * self.metre[0], self.metre[1]) if self.metre[1] else Fraction(4)


def _written(time: float) -> Fraction | None:
    """Return a time as a fraction that can be notated, or None if it is close to none."""
    if abs((exact := Fraction(time).limit_denominator(128)) - time) < 1e-9:
        return exact
    grid = next((it for it in _GRIDS if abs(round(time * it) / it - time) < _NEAR), None)
    return Fraction(round(time * grid), grid) if grid else None


def written_times(piece: Piece) -> tuple[list[Fraction], list[Fraction]]:
    """Return the onset and the end of each note, as fractions of a quarter note.

    If any onset cannot be notated, the piece is treated as a performance and all its onsets are
    quantised. A duration that is performed or cannot be notated is rounded to sixteenth notes, and
    is cut short at the next onset in its voice.
    """
    onsets, voices = piece.notes["onset"], piece.notes["voice"]
    ends = onsets + piece.notes["duration"]
    exact = {time: _written(time) for time in np.unique([onsets, ends]).tolist()}
    starts = [exact[time] for time in onsets.tolist()]
    if performed := None in starts:
        grid = _coarsest_grid(onsets, (np.diff(onsets) > 0) & (np.diff(voices) == 0))
        starts = [Fraction(round(time * grid), grid) for time in onsets.tolist()]
    begins = [start or Fraction(0) for start in starts]
    finest = math.lcm(4, *{start.denominator for start in begins})
    stops, following = [], None
    for at, (start, end) in reversed(list(enumerate(zip(begins, ends.tolist(), strict=True)))):
        if at + 1 == len(begins) or voices[at + 1] != voices[at]:
            following = None
        elif begins[at + 1] > start:
            following = begins[at + 1]
        stop = exact[end]
        if performed or stop is None or 48 * finest % stop.denominator or stop <= start:
            stop = start + Fraction(max(math.ceil((end - start) * 4 - 0.3), 1), 4)
            stop = stop if following is None else min(stop, following)
        stops.append(stop)
    return begins, stops[::-1]


def _coarsest_grid(onsets: Floats, apart: Bools) -> int:
    """Return the fewest subdivisions of a quarter note that keep successive onsets distinct.

    `apart[i]` is true if notes `i` and `i + 1` must not be rounded to the same time.
    """
    return next((it for it in (4, 8, 16, 32) if np.diff(np.rint(onsets * it))[apart].all()), 64)


def bars_of(piece: Piece, end: Fraction) -> list[Bar]:
    """Reconstruct a piece's bars up to the time `end`, from its notes' bar numbers and beats.

    The bars of a whole piece begin at time 0, and those of a phrase at its first note.
    """
    notes = np.sort(piece.notes, order="onset", kind="stable")
    marked: dict[Fraction, Bar] = {}
    new = np.diff(notes["bar"], prepend=notes["bar"][0] - 1) != 0
    for note in notes[new | (np.diff(notes["beat"], prepend=0) < 0)]:
        metre = tuple(note["metre"].tolist())
        time = float(note["onset"] - (note["beat"] - 1) * beat_length(*metre) if metre[1] else 0.0)
        time = float(note["onset"]) if not metre[1] and notes["bar"].any() else time
        start = _written(time) or Fraction(round(time * 4), 4)
        sharps = int(np.clip(note["sharps"], -7, 7))
        marked.setdefault(start, Bar(start, start, int(note["bar"]), metre, sharps))
    known = [marked[start] for start in sorted(marked)]
    onset = Fraction(math.floor(notes["onset"][0] * 4), 4)
    begin = onset if piece.part is not None else min(onset, Fraction(0))
    if (end - begin) / min(bar.full for bar in known) > MAX_BARS:
        raise LimitError(f"{piece.place} is too long to write as a score: over {MAX_BARS:,} bars")
    first = known[0]
    if (before := math.ceil((first.start - begin) / first.full)) > 0:
        known.insert(0, first._replace(start=first.start - before * first.full))
        known[0] = known[0]._replace(number=first.number - before)
    bars = []
    for bar, later in pairwise([*known, known[-1]._replace(start=end, number=1 << 60)]):
        # Where no note begins, a bar is known only from the numbers on each side.
        count = math.ceil((later.start - bar.start) / bar.full)
        count = min(count, max(later.number - bar.number, 1))
        starts = [bar.start + at * bar.full for at in range(count)]
        bars += [
            bar._replace(start=max(start, begin), end=stop, number=max(bar.number + at, 0))
            for at, (start, stop) in enumerate(pairwise([*starts, later.start]))
            if stop > begin
        ]
    return bars if notes["bar"].any() else [it._replace(number=n) for n, it in enumerate(bars, 1)]
