"""The values of ABC's K: and V: fields: key, clef and transposition."""

import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

from melogram.scores import pitch
from melogram.scores.readers.abc import tokens
from melogram.scores.readers.abc.tokens import PITCH
from melogram.scores.readers.notation import Transposition
from melogram.scores.score import ReadError

_SETTING = re.compile(r'(?<![^\s"])([A-Za-z]{2,}\s*|[mt])=\s*("[^"]*"|[^\s"]+)')
_NATURAL = re.compile(rf"[A-Ga-g](?:(?=[_^=]){PITCH})*")
# The settings whose value may look like a note. In "Dmix=c", by contrast, "=c" is a natural.
_LETTERED = {"clef", "middle", "m", "name", "nm", "snm", "sname", "subname"}
_INTERVALS = {"score", "sound", "shift", "instrument"}
_CLEF = re.compile(
    r"""(?<!\S)(?:(?i:treble|alto|tenor|bass|baritone|bari|soprano|mezzo(?:-?soprano)?
    |perc(?:ussion)?|drums?|auto|tab)\d?|(?<=\s)(?:none|[CFG][1-5]|P))(?:[-+^_](?:8|15))?(?!\S)""",
    re.VERBOSE,
)
_TONIC = re.compile(r"([A-Ga-g])([#b♯♭]?)([A-Za-z]*)")
_ACCIDENTAL = re.compile(rf"(?=[_^=]){PITCH}")
_OCTAVE_CLEFS = {"+8": 1, "-8": -1, "+15": 2, "-15": -2}


class Signature(NamedTuple):
    """How each letter from C to B is altered, the number of sharps, and the tonic in fifths."""

    alters: tuple[int, ...] = (0,) * 7
    sharps: int = 0
    tonic: int | None = None


@functools.lru_cache(maxsize=256)
def settings(value: str) -> tuple[str, Mapping[str, str]]:
    """Split a K: or V: field into its plain words and its settings. A bare clef is a setting."""
    found: dict[str, str] = {}

    def take(setting: re.Match[str]) -> str:
        name, text = setting[1].strip().lower(), setting[2].strip('"')
        is_natural = _NATURAL.fullmatch(text) and name not in _LETTERED | _INTERVALS
        if is_natural or re.fullmatch("[a-g].*(clef|octave|transpose)", name):
            return setting[0]
        found[name] = text
        return ""

    rest = _SETTING.sub(take, value)
    if clef := _CLEF.search(rest):
        found["clef"], rest = clef[0], _CLEF.sub("", rest)
    return rest.strip(), found


def _mode(word: str) -> int | None:
    """The sharps that a mode has beyond the major, or None if the word is not a mode."""
    return pitch.MODES.get("min" if word.lower() == "m" else word[:3].lower())


@functools.lru_cache(maxsize=256)
def key(words: str, current: Signature) -> tuple[Signature, tuple[str, ...]]:
    """The key that the plain words of a K: field name, and a warning for each that is not read.

    Accidentals with no tonic before them alter the `current` key.
    """
    accidentals = _ACCIDENTAL.findall(words)
    plain, explicit = re.subn(r"(?i)exp(licit)?\b", " ", _ACCIDENTAL.sub(" ", words))
    rest = plain.replace(",", " ").split()
    signature = _named_key(rest, words) if rest else current
    alters = [0] * 7 if explicit else list(signature.alters)
    warnings = [f"skipped {word!r} in K:{words}, which is no mode or clef" for word in rest]
    for accidental in accidentals:
        step, _, alter, _, microtone = tokens.note(accidental)
        alters[step % 7] = alter or 0
        if microtone:
            warnings.append(f"the microtone {accidental} was rounded to a semitone")
    return signature._replace(alters=tuple(alters)), tuple(warnings)


def _named_key(rest: list[str], words: str) -> Signature:
    """The key at the start of some words. Those that name it are taken out of the list."""
    first = rest.pop(0)
    if first.lower() == "none":
        return Signature()
    found = _TONIC.fullmatch("Amix" if first in ("HP", "Hp") else first)
    word = found[3] if found else ""
    if not word and rest and _mode(rest[0]) is not None:
        word = rest.pop(0)
    mode = _mode(word or "major")
    bears_on_pitch = (
        _mode(it) is not None or re.match("(?i)flat|sharp|[#♯♭]|b$", it) for it in rest
    )
    if not found or mode is None or any(bears_on_pitch):
        raise ReadError(f"K:{words[:40]} is not a key")
    tonic = pitch.fifths_of(found[1], (found[2] in ("#", "♯")) - (found[2] in ("b", "♭")))
    return Signature(tuple(pitch.signature(tonic + mode)), tonic + mode, tonic)


def integer(name: str, text: str) -> int:
    """The value of a setting such as transpose=-2."""
    if not re.fullmatch(r"[+-]?\d{1,3}", text):
        raise ReadError(f"{name} needs a whole number, not {text[:20]!r}")
    return int(text)


def interval(name: str, text: str) -> Transposition:
    """The interval from one note to another, as in sound=c_B."""
    found = re.fullmatch(rf"({PITCH})\s*({PITCH})[#b]?", text)
    if not found or re.search(r"[\d/]", text):
        raise ReadError(f"{name} needs two notes, such as c_B, not {text[:20]!r}")
    start, stop = tokens.note(found[1]), tokens.note(found[2])
    return Transposition(stop[1] + (stop[2] or 0) - start[1] - (start[2] or 0), stop[0] - start[0])


def transpositions(given: Mapping[str, str]) -> dict[str, Transposition]:
    """Return the transpositions that some settings give, by cause: clef, octave or sound.

    score= moves only the printed notes. instrument=x/y sounds as sound=cy, and y is x by default.
    """
    moves = {}
    for name, text in given.items():
        if name == "clef":
            octaves = next((n for end, n in _OCTAVE_CLEFS.items() if text.endswith(end)), 0)
            moves["clef"] = Transposition.of(12 * octaves)
        elif name == "octave":
            moves["octave"] = Transposition.of(12 * integer("octave=", text))
        elif name in ("transpose", "t"):
            moves["sound"] = Transposition.of(integer(f"{name}=", text))
        elif name in ("sound", "shift"):
            moves["sound"] = interval(f"{name}=", text)
        elif name == "instrument":
            found = re.fullmatch(rf"(?:{PITCH}/)?({PITCH})", text)
            if not found:
                raise ReadError(f"instrument= needs a note or two, as in _B/c, not {text[:20]!r}")
            moves["sound"] = interval("instrument=", "c" + found[1])
    return moves
