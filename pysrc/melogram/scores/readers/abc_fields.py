"""The values of the ABC fields that bear on notes."""

import re
from typing import NamedTuple

from melogram.scores import pitch
from melogram.scores.score import ReadError
from melogram.scores.unfolding import MAX_PASSAGES

ALTERS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
_SETTING = re.compile(r'([A-Za-z]+)\s*=\s*("[^"]*"|[^\s"]+)')
_CLEF = re.compile(r"(?:treble|alto|tenor|bass|baritone|perc)\d?(?:[+-]8)?(?!\S)", re.I)
_KEY = re.compile(r"(?:([A-Ga-g])([#b♯♭]?)\s*([A-Za-z]*))?((?:\s*(?:exp|[_=^]+[A-Ga-g]))*)")
_ACCIDENTAL = re.compile(r"(\^\^|__|[_=^])([A-Ga-g])")


class KeyField(NamedTuple):
    """How each letter from C to B is altered, the signature's sharps, and the tonic in fifths."""

    alters: list[int]
    sharps: int
    tonic: int | None


def settings(value: str) -> tuple[str, dict[str, str]]:
    """Part a K: or V: field into its plain words and its settings, with a bare clef among them."""
    found: dict[str, str] = {}

    def take(setting: re.Match[str]) -> str:
        name, text = setting[1].lower(), setting[2].strip('"')
        # In "Dmix=c", the "=c" is a natural.
        if re.fullmatch("[A-Ga-g]", text) and name not in ("middle", "m", "name", "nm", "snm"):
            return setting[0]
        found[name] = text
        return ""

    rest = _SETTING.sub(take, value)
    if clef := _CLEF.search(rest):
        found["clef"], rest = clef[0], _CLEF.sub("", rest)
    return rest.strip(), found


def key(words: str, current: KeyField) -> KeyField:
    """The key that the plain words of a K: field name. With no tonic, they alter `current`."""
    if words.lower() == "none" or words == "HP":
        return KeyField([0] * 7, 0, None) if words != "HP" else key("Amix", current)
    found = _KEY.fullmatch("Amix" if words == "Hp" else words)
    mode = (found[3] or "").lower() if found else ""
    named = {"": "maj", "m": "min", "exp": "maj"}.get(mode, mode[:3])
    if not found or named not in pitch.MODES:
        raise ReadError(f"K:{words} is not a key")
    alters, sharps, tonic = current
    if found[1]:
        tonic = pitch.fifths_of(found[1], (found[2] in ("#", "♯")) - (found[2] in ("b", "♭")))
        sharps = tonic + pitch.MODES[named]
        alters = pitch.signature(0 if "exp" in words else sharps)
    alters = list(alters)
    for sign, letter in _ACCIDENTAL.findall(found[4]):
        alters[pitch.LETTERS.index(letter.upper())] = ALTERS[sign]
    return KeyField(alters, sharps, tonic)


def metre(value: str) -> tuple[int, int]:
    """A numerator and a denominator; both are 0 for free metre."""
    if value.upper() in ("C", "C|"):
        return (4, 4) if value.upper() == "C" else (2, 2)
    found = re.match(r"\(?(\d[\d+ ]*)\)?\s*/\s*([1-9]\d*)", value)
    return (sum(map(int, re.findall(r"\d+", found[1]))), int(found[2])) if found else (0, 0)


def unit(value: str) -> float:
    """The length that an L: field gives, in quarter notes."""
    found = re.match(r"([1-9]\d*)\s*(?:/\s*([1-9]\d*))?", value)
    if not found:
        raise ReadError(f"L:{value} is not a note length, such as 1/8")
    return 4 * int(found[1]) / int(found[2] or 1)


def form(value: str) -> list[str]:
    """The order of parts that a header's P: field gives, as in A2(BC)3. Other text gives none."""
    value = re.sub(r"[.\s]", "", value)
    if not re.fullmatch(r"[A-Z()\d]+", value):
        return []
    while found := re.search(r"([A-Z])(\d+)|\(([A-Z]*)\)(\d*)", value):
        parts, times = found[1] or found[3], float(found[2] or found[4] or 1)
        if len(value) + max(len(parts), 1) * times > MAX_PASSAGES:
            raise ReadError(f"the P: field unfolds to over {MAX_PASSAGES:,} passages")
        value = value[: found.start()] + parts * int(times) + value[found.end() :]
    return list(value) if value.isalpha() else []


def integer(name: str, text: str) -> int:
    """A setting such as transpose=-2."""
    if not re.fullmatch(r"[+-]?\d{1,3}", text):
        raise ReadError(f"{name}={text} is not a whole number")
    return int(text)


def passes(text: str) -> tuple[int, ...]:
    """The passes on which an ending is played, from such as '1,3' or '1-3'."""
    spans = re.findall(r"(\d{1,2})(?:-(\d{1,2}))?", text)
    return tuple(turn for low, high in spans for turn in range(int(low), int(high or low) + 1))
