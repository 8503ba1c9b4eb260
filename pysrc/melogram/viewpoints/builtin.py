"""The viewpoints that come with melogram. docs/viewpoints.md lists them."""

from collections import Counter
from collections.abc import Callable, Hashable
from itertools import pairwise

import numpy as np

from melogram.arrays import Ints
from melogram.scores import metre, pitch, tonality
from melogram.scores.piece import Notes
from melogram.viewpoints import chords, timing
from melogram.viewpoints.entry import (
    PITCHES,
    Formula,
    Frame,
    Function,
    Need,
    View,
    Viewpoint,
    before,
)

_SEMITONES = np.arange(1 - PITCHES, PITCHES)
_STEPS = np.array([pitch.steps_in(semitones) for semitones in _SEMITONES.tolist()])
_CONTOUR = Formula("pitch", lambda notes, own: np.sign(own - before(notes["pitch"])), of_moves=True)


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


def _by_metre(length: Callable[[int, int], float]) -> Function:
    """Give a length that follows from each note's metre, or 0 where there is none."""

    def lengths(notes: Notes) -> list[float]:
        return [length(count, unit) if unit else 0.0 for count, unit in notes["metre"].tolist()]

    return lengths


def _modes(notes: Notes) -> list[str]:
    """Call a key minor if its signature makes the third above the tonic minor."""
    return ["minor" if it else "major" for it in notes["tonic"] - notes["sharps"] >= 2]


def _of_chords(part: str) -> Function:
    def values(rows: Notes) -> list[Hashable]:
        return [getattr(chords.read(str(text), tonic), part) for text, tonic in rows.tolist()]

    return values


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
    _entry("running-tonic", lambda it: tonality.running_tonic(it["pitch"].astype(int)), "pitch"),
    _entry("pitch-class", Formula("pitch", lambda _, own: own % 12), "pitch", memory=0),
    _entry("contour", _CONTOUR, "pitch", memory=1),
    _entry("histogram", _histograms("pitch"), "pitch", "metre", ahead=True),
    _entry("diatonic-pitch", lambda notes: notes["step"], "spelling"),
    _entry("diatonic-interval", lambda notes: np.diff(notes["step"]), "spelling"),
    _entry("diatonic-pitch-class", lambda notes: notes["step"] % 7, "spelling"),
    _entry("diatonic-contour", lambda notes: np.sign(np.diff(notes["step"])), "spelling"),
    _entry("diatonic-histogram", _histograms("step"), "spelling", "metre", ahead=True),
    _entry("scale-degree", lambda it: (it["step"] - 4 * it["tonic"]) % 7 + 1, "spelling", "key"),
    _entry("duration", lambda notes: notes["duration"].round(6), "rhythm"),
    _entry("onset-interval", timing.ONSET_INTERVAL, "rhythm"),
    _entry("relative-length", _relative_lengths, "rhythm", ahead=True),
    _entry("notes-left", timing.notes_left, "rhythm", ahead=True),
    _entry("rhythm-ahead", timing.rhythm_ahead, "rhythm", ahead=True),
    _entry("bar-of-two", timing.bar_of(2), "metre"),
    _entry("bar-of-four", timing.bar_of(4), "metre"),
    _entry("beat-strength", lambda notes: np.nan_to_num(notes["strength"]), "metre"),
    _entry("metrical-level", metre.levels, "metre"),
    _entry("onset", lambda notes: notes["onset"].round(6), "rhythm"),
    _entry("beat", lambda notes: np.nan_to_num(notes["beat"]).round(6), "metre"),
    _entry("beat-length", _by_metre(metre.beat_length), "metre"),
    _entry("bar-length", _by_metre(lambda count, unit: 4 * count / unit), "metre"),
    _entry("tonic", lambda notes: 7 * notes["tonic"] % 12, "key"),
    _entry("mode", _modes, "key"),
    # `Viewpoint.view` gives these the symbols themselves, and not their numbers.
    _entry("symbols", lambda rows: rows["symbol"], "symbols"),
    _entry("chord-root", _of_chords("root"), "symbols"),
    _entry("chord-bass", _of_chords("bass"), "symbols"),
    _entry("chord-triad", _of_chords("triad"), "symbols"),
    _entry("chord-seventh", _of_chords("seventh"), "symbols"),
]
