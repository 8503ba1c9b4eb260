"""The viewpoints that come with melogram. docs/viewpoints.md lists them."""

from collections import Counter
from itertools import pairwise

import numpy as np

from melogram.arrays import Ints
from melogram.scores import metre, pitch, tonality
from melogram.scores.piece import Notes
from melogram.viewpoints.entry import PITCHES, Frame, Function, Need, View, Viewpoint

_SEMITONES = np.arange(1 - PITCHES, PITCHES)
_STEPS = np.array([pitch.steps_in(semitones) for semitones in _SEMITONES.tolist()])


def _first_pitch(pitches: Ints) -> Ints:
    return np.full_like(pitches, pitches[0])


def _histograms(field: str) -> Function:
    """Count each value in each bar, or in each four quarter notes where there are no bars."""

    def histograms(notes: Notes) -> View:
        bars = notes["bar"] if notes["bar"].any() else notes["onset"] // 4
        cuts = np.concatenate([[0], np.flatnonzero(np.diff(bars)) + 1, [len(notes)]])
        values = notes[field].tolist()
        counts = (Counter(values[low:high]) for low, high in pairwise(cuts))
        return View([tuple(sorted(each.items())) for each in counts], cuts[:-1], cuts[1:] - 1)

    return histograms


def _relative_lengths(notes: Notes) -> Ints:
    """Give the time to the next note over the median of those times, as a rounded power of 2."""
    spans = np.append(np.diff(notes["onset"]), notes["duration"][-1]) + 1e-9
    return np.asarray(np.rint(np.log2(spans / np.sort(spans)[len(spans) // 2])), np.int64)


def _entry(
    name: str, function: Function, *needs: Need, ahead: bool = False, memory: int | None = None
) -> Viewpoint:
    return Viewpoint(name, function, frozenset(needs), ahead, memory)


VIEWPOINTS = [
    _entry("pitch", Frame(np.zeros_like, _SEMITONES), "pitch", memory=0),
    _entry("interval", Frame(None, _SEMITONES), "pitch", memory=1),
    _entry("steps", Frame(None, _STEPS), "pitch", memory=1),
    _entry("from-first", Frame(_first_pitch, _SEMITONES), "pitch"),
    _entry("from-key", Frame(tonality.running_tonic, _SEMITONES), "pitch"),
    _entry("pitch-class", lambda notes: notes["pitch"] % 12, "pitch", memory=0),
    _entry("contour", lambda notes: np.sign(np.diff(notes["pitch"])), "pitch", memory=1),
    _entry("histogram", _histograms("pitch"), "pitch", "metre", ahead=True),
    _entry("diatonic-pitch", lambda notes: notes["step"], "spelling"),
    _entry("diatonic-interval", lambda notes: np.diff(notes["step"]), "spelling"),
    _entry("diatonic-pitch-class", lambda notes: notes["step"] % 7, "spelling"),
    _entry("diatonic-contour", lambda notes: np.sign(np.diff(notes["step"])), "spelling"),
    _entry("diatonic-histogram", _histograms("step"), "spelling", "metre", ahead=True),
    _entry("scale-degree", lambda it: (it["step"] - 4 * it["tonic"]) % 7 + 1, "spelling", "key"),
    _entry("duration", lambda notes: notes["duration"].round(6), "rhythm"),
    _entry("onset-interval", lambda notes: np.diff(notes["onset"]).round(6), "rhythm"),
    _entry("relative-length", _relative_lengths, "rhythm", ahead=True),
    _entry("beat-strength", lambda notes: np.nan_to_num(notes["strength"]), "metre"),
    _entry("metrical-level", metre.levels, "metre"),
    # The rows hold only each symbol's number, so `Viewpoint.view` takes the text from the piece.
    _entry("symbols", lambda rows: rows["symbol"], "symbols"),
]
