"""The tonic and the spelling of notes, estimated where a score does not give them."""

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.scores import pitch as pitches
from melogram.scores.piece import Notes
from melogram.scores.score import UNSPELLED, Key

# How much of a major and of a minor piece each pitch class fills (Albrecht and Shanahan, 2013).
_MAJOR = [0.238, 0.006, 0.111, 0.006, 0.137, 0.094, 0.016, 0.214, 0.009, 0.080, 0.008, 0.081]
_MINOR = [0.220, 0.006, 0.104, 0.123, 0.019, 0.103, 0.012, 0.214, 0.062, 0.022, 0.061, 0.052]
_PROFILES = np.array(
    [np.roll(profile, tonic) for profile in (_MAJOR, _MINOR) for tonic in range(12)]
)
# Each of those keys' signature, from five flats to six sharps, and its tonic in fifths.
_SHARPS = (7 * np.arange(24) - 3 * (np.arange(24) // 12) + 5) % 12 - 5
_TONICS = _SHARPS + 3 * (np.arange(24) // 12)
_WINDOW = 40
# What each pitch class says for each major scale. Whole numbers, so that ties are exact.
_SCALES = np.array([np.roll([40, 0, 30, 0, 35, 27, 3, 40, 2, 30, 3, 27], it) for it in range(12)]).T


def _estimate(pitch: Ints, duration: Floats, sharps: int | None) -> tuple[int, int]:
    """The signature and tonic of the likeliest key, within one sharp of a known signature."""
    fit = np.log(_PROFILES) @ np.bincount(pitch % 12, duration + 1e-9, 12)
    if sharps is None:
        best = int(fit.argmax())
        return int(_SHARPS[best]), int(_TONICS[best])
    apart = (_SHARPS - sharps + 6) % 12 - 6
    best = int(np.where(np.abs(apart) <= 1, fit, -np.inf).argmax())
    return sharps + int(apart[best]), sharps + int(apart[best] + _TONICS[best] - _SHARPS[best])


def running_tonic(pitch: Ints) -> Ints:
    """After each note, the tonic of the major scale that best fits the notes so far.

    It is a MIDI pitch, in the octave that reaches a tone above their mean.
    """
    key = _SCALES[pitch % 12].cumsum(axis=0).argmax(axis=1)
    top = pitch.cumsum() // np.arange(1, len(pitch) + 1) + 2
    return np.asarray(np.minimum(np.maximum(top - (top - key) % 12, 0), 127))


def place_in_keys(notes: Notes, keys: list[Key], onsets: Floats) -> None:
    """Fill in each note's tonic and signature, and its spelling if it has none."""
    changes = sorted({key.onset: key for key in keys}.values(), key=lambda key: key.onset)
    changes, order = changes or [Key(0.0, None)], np.argsort(onsets, kind="stable")
    cuts = np.searchsorted(onsets[order], [key.onset - 1e-6 for key in changes[1:]])
    for key, part in zip(changes, np.split(order, cuts), strict=True):
        pitch, step = notes["pitch"][part], notes["step"][part]
        unspelled = step == UNSPELLED
        sharps, tonic = key.sharps or 0, key.tonic or 0
        if None in key or unspelled.any():
            sharps, tonic = _estimate(pitch, notes["duration"][part], key.sharps)
        notes["tonic"][part] = tonic if key.tonic is None else key.tonic
        notes["sharps"][part] = sharps if key.sharps is None else key.sharps
        if unspelled.any():
            centre = sharps + 2.0 + (tonic != sharps)
            notes["step"][part] = np.where(unspelled, _spell(pitch, centre), step)


def _spell(pitch: Ints, centre: float) -> Ints:
    """Spell each note as near on the line of fifths as can be to the key and the notes around."""
    pitch, centres = pitch.astype(np.int64), np.full(len(pitch), centre)
    low = np.maximum(np.arange(len(pitch)) - _WINDOW, 0)
    high = np.minimum(np.arange(len(pitch)) + _WINDOW, len(pitch))
    for _ in range(3):
        # Sharps lead upwards, so a raised note is likelier than a lowered one as far away.
        flattest = np.rint(centres - 5.1).astype(np.int64)
        places = (7 * pitch - flattest) % 12 + flattest
        sums = np.append(0, np.cumsum(places))
        centres = (sums[high] - sums[low] + 10 * centre) / (high - low + 10) + 0.5
    return pitches.step_at(pitch, places)
