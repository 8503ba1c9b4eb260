"""Estimating the key and the pitch spelling where a score does not state them."""

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.scores import pitch as pitches
from melogram.scores.piece import CHORD, SIGNATURE, SPELLING, TONIC, Notes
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
_LOG_PROFILES = np.log(_PROFILES)
# The log odds that a key has the stated signature, and not a neighbouring one. It steadies the
# estimate over the first few notes.
_SIGNATURE_PRIOR = 3.0
_WINDOW = 40
# What each pitch class says for each major scale. Whole numbers, so that ties are exact.
_SCALES = np.array([np.roll([40, 0, 30, 0, 35, 27, 3, 40, 2, 30, 3, 27], it) for it in range(12)]).T


def _likeliest(fit: Floats, sharps: int | None, prior: float = 0.0) -> tuple[Ints, Ints]:
    """The signature and tonic of the best key, given the fit of all 24 along the last axis.

    With a known signature, the key is within one sharp of it, and `prior` is added to the fit of
    the two keys that have exactly that signature.
    """
    if sharps is None:
        best = fit.argmax(axis=-1)
        return _SHARPS[best], _TONICS[best]
    apart = (_SHARPS - sharps + 6) % 12 - 6
    best = np.where(np.abs(apart) <= 1, fit + prior * (apart == 0), -np.inf).argmax(axis=-1)
    return sharps + apart[best], sharps + apart[best] + _TONICS[best] - _SHARPS[best]


def running_tonic(pitch: Ints) -> Ints:
    """After each note, the tonic of the major scale that best fits the notes so far.

    It is a MIDI pitch, in the octave that reaches a tone above their mean.
    """
    key = _SCALES[pitch % 12].cumsum(axis=0).argmax(axis=1)
    top = pitch.cumsum() // np.arange(1, len(pitch) + 1) + 2
    return np.asarray(np.minimum(np.maximum(top - (top - key) % 12, 0), 127))


def _under_each(keys: list[Key], onsets: Floats) -> list[tuple[Key, Ints]]:
    """Return each key in order of time, with the indices of the onsets that it applies to."""
    changes = sorted({key.onset: key for key in keys}.values(), key=lambda key: key.onset)
    changes, order = changes or [Key(0.0, None)], np.argsort(onsets, kind="stable")
    if len(changes) == 1:
        return [(changes[0], order)]
    cuts = np.searchsorted(onsets[order], [key.onset - 1e-6 for key in changes[1:]])
    return list(zip(changes, np.split(order, cuts), strict=True))


def _unstated(key: Key) -> int:
    return TONIC * (key.tonic is None) + SIGNATURE * (key.sharps is None)


def place_chords_in_keys(chords: Notes, keys: list[Key], onsets: Floats) -> None:
    """Fill in each chord's tonic and signature. With no tonic stated, the key is major."""
    for key, part in _under_each(keys, onsets):
        chords["sharps"][part] = key.sharps or 0
        chords["tonic"][part] = (key.sharps or 0) if key.tonic is None else key.tonic
        chords["estimated"][part] = _unstated(key)


def place_in_keys(notes: Notes, keys: list[Key], onsets: Floats) -> None:
    """Fill in each note's tonic and signature, and its spelling if it has none."""
    for key, part in _under_each(keys, onsets):
        pitch, step = notes["pitch"][part], notes["step"][part]
        unspelled = step == UNSPELLED
        sharps: Ints | int = key.sharps or 0
        tonic: Ints | int = key.tonic or 0
        if None in key or unspelled.any():
            heard = np.bincount(pitch % 12, notes["duration"][part] + 1e-9, 12)
            sharps, tonic = _likeliest(_LOG_PROFILES @ heard, key.sharps)
            notes["estimated"][part] = _unstated(key) + SPELLING * unspelled
        notes["tonic"][part] = tonic if key.tonic is None else key.tonic
        notes["sharps"][part] = sharps if key.sharps is None else key.sharps
        if unspelled.any():
            notes["step"][part] = np.where(unspelled, _spell(pitch, sharps, tonic, _WINDOW), step)


def as_heard(notes: Notes) -> Notes:
    """A copy of one voice's notes, in which nothing that was estimated depends on a later note.

    Each estimated tonic, signature and step is estimated again from the pitches of that note and
    the earlier ones, back to the last change of the stated key. What the score states is kept.
    """
    heard = notes.copy()
    if notes.dtype == CHORD or not notes["estimated"].any():
        return heard
    fields = {"tonic": TONIC, "sharps": SIGNATURE, "step": SPELLING}
    stated = [
        np.where(notes["estimated"] & fields[it], UNSPELLED, notes[it])
        for it in ("tonic", "sharps")
    ]
    for part in np.split(heard, np.flatnonzero(np.diff(stated).any(axis=0)) + 1):
        signature = None if part["estimated"][0] & SIGNATURE else int(part["sharps"][0])
        fit = _LOG_PROFILES.T[part["pitch"] % 12].cumsum(axis=0)
        sharps, tonic = _likeliest(fit, signature, _SIGNATURE_PRIOR)
        step = _spell(part["pitch"], sharps, tonic, ahead=1)
        for (field, bit), estimate in zip(fields.items(), (tonic, sharps, step), strict=True):
            part[field] = np.where(part["estimated"] & bit, estimate, part[field])
    return heard


def _spell(pitch: Ints, sharps: Ints | int, tonic: Ints | int, ahead: int) -> Ints:
    """Spell each note close, on the line of fifths, to the key and to the neighbouring notes.

    The neighbours are a window that ends `ahead` notes later. With 1, no later note is used.
    """
    centre = sharps + 2.0 + (tonic != sharps)
    pitch, centres = pitch.astype(np.int64), np.full(len(pitch), centre)
    low = np.maximum(np.arange(len(pitch)) - _WINDOW, 0)
    high = np.minimum(np.arange(len(pitch)) + ahead, len(pitch))
    for _ in range(3):
        # Sharps lead upwards, so a raised note is likelier than a lowered one as far away.
        flattest = np.rint(centres - 5.1).astype(np.int64)
        places = (7 * pitch - flattest) % 12 + flattest
        sums = np.append(0, np.cumsum(places))
        centres = (sums[high] - sums[low] + 10 * centre) / (high - low + 10) + 0.5
    return pitches.step_at(pitch, places)
