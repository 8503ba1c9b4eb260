"""Time in seconds, from a score's tempo map."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from melogram.arrays import Floats
from melogram.scores.score import NEAR, snapped

# The tempo of a MIDI file that gives none, in quarter notes a minute.
DEFAULT_TEMPO = 120.0


def tempo_map(tempi: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """Sort tempi by onset. The last one given at an onset counts, and a tempo of 0 is dropped."""
    return sorted({snapped(at): tempo for at, tempo in tempi if 0 < tempo < math.inf}.items())


def integral(rates: Sequence[tuple[float, float]], times: Floats) -> Floats:
    """Integrate a piecewise constant rate from time 0 to each of `times`.

    `rates` are pairs of a start time and a rate. The first rate also holds before it begins. Of two
    that begin together, the later in the list counts.
    """
    starts, values = np.array(sorted(dict(rates).items())).T
    totals = np.cumsum(np.append(starts[0] * values[0], np.diff(starts) * values[:-1]))
    step = np.maximum(np.searchsorted(starts, times, side="right") - 1, 0)
    return np.asarray(totals[step] + (times - starts[step]) * values[step])


def seconds_at(
    onsets: Floats, tempi: Sequence[tuple[float, float]], passages: Sequence[tuple[float, float]]
) -> Floats | float:
    """The time of some performed onsets in seconds, or NaN if there is no tempo.

    `passages` are the stretches of written time that are played, or none if the score is read as
    written. Each passage has the tempi that are written for it, however it is reached.
    """
    beat_seconds = [(onset, 60 / tempo) for onset, tempo in tempo_map(tempi)]
    if not beat_seconds:
        return math.nan
    if not passages:
        return integral(beat_seconds, onsets).round(9)
    written = np.array(passages)
    clock = integral(beat_seconds, written)
    begins, elapsed = (np.append(0, np.diff(it).cumsum()[:-1]) for it in (written, clock))
    at = np.maximum(np.searchsorted(begins, onsets + NEAR, side="right") - 1, 0)
    within = integral(beat_seconds, onsets - begins[at] + written[at, 0]) - clock[at, 0]
    return np.asarray((elapsed[at] + within).round(9))
