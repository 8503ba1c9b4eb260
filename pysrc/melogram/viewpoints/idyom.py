"""IDyOM's names for viewpoints (Pearce, 2005). docs/idyom.md lists them.

A name whose viewpoint is built in is an alias. Times are in quarter notes, and not in ticks.
"""

from collections.abc import Callable

import numpy as np

from melogram.arrays import Bools, Floats, Ints
from melogram.scores.piece import Notes
from melogram.viewpoints.entry import Formula, Function, Need, Viewpoint, before, onset_intervals
from melogram.viewpoints.timing import place_in_bar

ALIASES = {
    "cpitch": "pitch",
    "cpint": "interval",
    "cpitch-class": "pitch-class",
    "mpitch": "diatonic-pitch",
    "mpitch-class": "diatonic-pitch-class",
    "dur": "duration",
    "ioi": "onset-interval",
    "barlength": "bar-length",
    "referent": "tonic",
}
# Within these pitches lie the notes of chorale melodies that are near their mean.
_MIDDLE_RANGE = 66, 74
Test = Callable[[Notes], Bools]
Values = Callable[[Notes, Floats], Floats]


def _first_in_piece(notes: Notes) -> Bools:
    return np.asarray(np.arange(len(notes)) == 0)


def _first_in_bar(notes: Notes) -> Bools:
    return np.asarray(notes["beat"] == 1)


def _first_in_phrase(notes: Notes) -> Bools:
    return np.asarray(np.diff(notes["phrase"], prepend=np.nan) != 0)


def _last_in_phrase(notes: Notes) -> Bools:
    return np.asarray(np.diff(notes["phrase"], append=np.nan) != 0)


def _is_whole(numbers: Floats) -> Bools:
    return np.asarray(np.abs(numbers - np.rint(numbers)) < 1e-4)


def _on_tactus(notes: Notes) -> Bools:
    """The pulse is the metre's lower figure, so 6/8 has six."""
    unit = notes["metre"][:, 1]
    return np.asarray(_is_whole(place_in_bar(notes) * unit / 4) & (unit > 0))


def _on_crotchet(notes: Notes) -> Bools:
    return _is_whole(notes["onset"] - notes["onset"][:1])


def _from_latest(test: Test, *, threaded: bool) -> Formula:
    """Measure from the latest earlier note that passes a test.

    A threaded viewpoint is defined at the notes that pass it, and any other at those that do not.
    """

    def values(notes: Notes, own: Floats) -> Floats:
        passes = test(notes)
        latest = np.maximum.accumulate(np.where(passes, np.arange(len(notes)), -1))
        origins = before(np.where(latest < 0, np.nan, notes["pitch"][latest]))
        return np.where((passes == threaded)[:, None], own - origins, np.nan)

    return Formula("pitch", values)


def _of_interval(function: Callable[[Floats], Floats]) -> Formula:
    return Formula("pitch", lambda it, own: function(own - before(it["pitch"])), of_moves=True)


def _same_contour(notes: Notes, own: Floats) -> Floats:
    last = before(notes["pitch"])
    earlier = np.sign(last - before(last))
    return np.where(np.isnan(earlier), np.nan, np.sign(own - last) == earlier)


def _tessitura(_: Notes, own: Floats) -> Floats:
    return np.asarray(1.0 * (own >= _MIDDLE_RANGE[0]) + (own > _MIDDLE_RANGE[1]))


def _from_tonic(notes: Notes, own: Floats) -> Floats:
    return np.asarray((own - 7 * notes["tonic"][:, None]) % 12)


def _in_scale(notes: Notes, own: Floats) -> Floats:
    """A signature's scale is seven places in a row on the circle of fifths."""
    return np.asarray(1.0 * ((7 * own - notes["sharps"][:, None] + 1) % 12 < 7))


def _ratio(later: Floats, earlier: Floats) -> Floats:
    return np.asarray((later / np.where(earlier > 0, earlier, np.nan)).round(4))


def _bioi_ratio(notes: Notes, own: Floats) -> Floats:
    return _ratio(own, before(onset_intervals(notes)))


def _ioi_ratio(notes: Notes, own: Floats) -> Floats:
    return np.where(np.arange(len(notes))[:, None] < 2, np.nan, _bioi_ratio(notes, own))


def _contour_of(ratio: Values) -> Formula:
    return Formula("ioi", lambda notes, own: np.sign(ratio(notes, own) - 1), of_moves=True)


def _duration_ratios(notes: Notes) -> list[float | None]:
    ratios = _ratio(notes["duration"][1:], notes["duration"][:-1])
    return [None if np.isnan(it) else it for it in ratios.tolist()]


def _rests_before(notes: Notes) -> Floats:
    rests = np.diff(notes["onset"]) - notes["duration"][:-1]
    return np.append(0.0, np.maximum(rests, 0).round(6))


def _flag(test: Test) -> Function:
    return lambda notes: test(notes).astype(np.int64)


def _phrase_marks(notes: Notes) -> Ints:
    return np.where(_first_in_phrase(notes), 1, -1 * _last_in_phrase(notes))


_DEFINITIONS: dict[str, tuple[Function, set[Need]]] = {
    "cpint-size": (_of_interval(np.abs), {"pitch"}),
    "cpcint": (_of_interval(lambda it: np.fmod(it, 12)), {"pitch"}),
    "cpcint-size": (_of_interval(lambda it: np.abs(it) % 12), {"pitch"}),
    "newcontour": (Formula("pitch", _same_contour, of_moves=True), {"pitch"}),
    "tessitura": (Formula("pitch", _tessitura), {"pitch"}),
    "cpintfip": (_from_latest(_first_in_piece, threaded=False), {"pitch"}),
    "cpintfib": (_from_latest(_first_in_bar, threaded=False), {"pitch", "metre"}),
    "cpintfiph": (_from_latest(_first_in_phrase, threaded=False), {"pitch", "phrases"}),
    "cpintfref": (Formula("pitch", _from_tonic), {"pitch", "key"}),
    "inscale": (Formula("pitch", _in_scale), {"pitch", "key"}),
    "thrbar": (_from_latest(_first_in_bar, threaded=True), {"pitch", "metre"}),
    "thrtactus": (_from_latest(_on_tactus, threaded=True), {"pitch", "metre"}),
    "thrqu": (_from_latest(_on_crotchet, threaded=True), {"pitch", "rhythm"}),
    "thrfiph": (_from_latest(_first_in_phrase, threaded=True), {"pitch", "phrases"}),
    "thrliph": (_from_latest(_last_in_phrase, threaded=True), {"pitch", "phrases"}),
    "dur-ratio": (_duration_ratios, {"rhythm"}),
    "deltast": (_rests_before, {"rhythm"}),
    "bioi": (Formula("ioi", lambda _, own: own, whole=False), {"rhythm"}),
    "bioi-ratio": (Formula("ioi", _bioi_ratio, of_moves=True, whole=False), {"rhythm"}),
    "bioi-contour": (_contour_of(_bioi_ratio), {"rhythm"}),
    "ioi-ratio": (Formula("ioi", _ioi_ratio, of_moves=True, whole=False), {"rhythm"}),
    "ioi-contour": (_contour_of(_ioi_ratio), {"rhythm"}),
    "crotchet": (_flag(_on_crotchet), {"rhythm"}),
    "posinbar": (place_in_bar, {"metre"}),
    "fib": (_flag(_first_in_bar), {"metre"}),
    "tactus": (_flag(_on_tactus), {"metre"}),
    "pulses": (lambda notes: notes["metre"][:, 0], {"metre"}),
    "keysig": (lambda notes: notes["sharps"], {"key"}),
    "phrase": (_phrase_marks, {"phrases"}),
    "fiph": (_flag(_first_in_phrase), {"phrases"}),
    "liph": (_flag(_last_in_phrase), {"phrases"}),
}
VIEWPOINTS = [
    Viewpoint(name, function, frozenset(needs)) for name, (function, needs) in _DEFINITIONS.items()
]
