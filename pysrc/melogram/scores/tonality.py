"""The tonic and the spelling of notes, estimated where a score does not give them."""

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.scores import pitch as pitches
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


def _estimate(pitch: Ints, duration: Floats, sharps: int | None) -> tuple[int, int]:
    """The signature and tonic of the likeliest key, within one sharp of a known signature."""
    fit = np.log(_PROFILES) @ np.bincount(pitch % 12, duration + 1e-9, 12)
    if sharps is None:
        best = int(fit.argmax())
        return int(_SHARPS[best]), int(_TONICS[best])
    apart = (_SHARPS - sharps + 6) % 12 - 6
    best = int(np.where(np.abs(apart) <= 1, fit, -np.inf).argmax())
    return sharps + int(apart[best]), sharps + int(apart[best] + _TONICS[best] - _SHARPS[best])


def tonics_and_steps(
    keys: list[Key], onset: Floats, duration: Floats, pitch: Ints, step: Ints
) -> tuple[Ints, Ints]:
    """For notes in order of onset: the tonic in force, in fifths, and every note's spelling."""
    changes = sorted({key.onset: key for key in keys}.values(), key=lambda key: key.onset)
    changes = changes or [Key(0.0, None)]
    cuts = np.searchsorted(onset, [key.onset - 1e-6 for key in changes[1:]]).tolist()
    tonic, step = np.zeros(len(pitch), np.int64), step.copy()
    for key, start, stop in zip(changes, [0, *cuts], [*cuts, len(pitch)], strict=True):
        part = slice(start, stop)
        unspelled = step[part] == UNSPELLED
        sharps, estimate = key.sharps or 0, key.tonic or 0
        if key.tonic is None or unspelled.any():
            sharps, estimate = _estimate(pitch[part], duration[part], key.sharps)
        tonic[part] = estimate if key.tonic is None else key.tonic
        if unspelled.any():
            minor = estimate != sharps
            step[part] = np.where(unspelled, _spell(pitch[part], sharps + 2.0 + minor), step[part])
    return tonic, step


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
