"""The values in a note list's cells, as people and spreadsheets write them."""

import functools
import re
from itertools import pairwise

from melogram.scores import pitch as pitches
from melogram.scores.score import REST, UNSPELLED, Key, ReadError

_NAME = re.compile(r"([a-g])([#♯sx]*|[b♭f-]*|[n♮]) ?(\d)")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?", re.IGNORECASE)
_FRACTION = re.compile(r"(?:(\d{1,9}) )?(-?\d{1,9})/([1-9]\d{0,8})")
_KEY = re.compile(r"([A-Ga-g])[ -]?([#♯]|sharp|[b♭]|flat|)[ :_-]*([a-z]*)", re.IGNORECASE)
_SIGNATURE = re.compile(r"(?:([A-G][#♯b♭]?) with )?([0-9]{1,2}) (sharp|flat)s?", re.IGNORECASE)
_DATE = re.compile(r"\d+[-. ]+[^\W\d]{3,}\.?|[^\W\d]{3,}[-. ]+\d+|\d+[-/.]\d+[-/.]\d+.*")
_METRE = re.compile(r"([1-9]\d{0,2}(?:\+[1-9]\d?)*) ?/ ?(1|2|4|8|16|32|64)")
_METRE_SIGNS = {"c": (4, 4), "c|": (2, 2)}
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


@functools.lru_cache(maxsize=4096)
def _pitch(text: str) -> tuple[int, int] | None:
    text = text.lower()
    if text in ("r", "rest"):
        return REST, UNSPELLED
    if found := re.fullmatch(r"\+?(\d{1,3})(?:[.,]0*)?", text):
        return (int(found[1]), UNSPELLED) if int(found[1]) <= 127 else None
    if found := _NAME.fullmatch(text):
        letter, signs, octave = found.groups()
        alter = sum(2 if sign == "x" else (sign in "#♯s") - (sign in "b♭f-") for sign in signs)
        step = pitches.step_of(letter, int(octave))
        midi = pitches.natural(step) + alter
        return (midi, step) if midi <= 127 else None
    return None


def is_pitch(text: str) -> bool:
    return _pitch(text) is not None


def pitch(line: int, text: str, name: str = "") -> tuple[int, int]:
    """Parse a cell into a MIDI pitch and a diatonic pitch.

    A MIDI number is unspelled, unless `name` is a note name for the same pitch.
    """
    if (found := _pitch(text)) is None:
        raise ReadError(
            f"line {line}: the pitch {text!r} is neither a MIDI number from 0 to 127 "
            "nor a name with an octave, such as F#4 or Bb3"
        )
    named = _pitch(name)
    return named if named and named[0] == found[0] and found[1] == UNSPELLED else found


def label(text: str) -> str:
    """Normalise the name of a piece, voice or phrase, which a spreadsheet may write as 1.00."""
    text = text.replace("\N{MINUS SIGN}", "-")
    found = re.fullmatch(r"(-?\d+)[.,]0+", text)
    return found[1] if found else text


def key(line: int, text: str) -> Key:
    """A key such as 'Eb major', 'F#m' or 'D dorian'. With no mode, a small letter is minor.

    It may also be a signature, alone or after a tonic: '3 flats', or 'D with 2 flats'.
    """
    if found := _SIGNATURE.fullmatch(" ".join(text.split())):
        sharps = int(found[2]) * (1 if found[3].lower() == "sharp" else -1)
        return Key(0.0, sharps, key(line, found[1]).tonic if found[1] else None)
    if found := _KEY.fullmatch(re.sub(r"(?<=^[A-Ga-g])-(?=$| )", "b", " ".join(text.split()))):
        letter, sign, word = found[1], found[2].lower(), found[3]
        short = {"": "min" if letter.islower() else "maj", "m": "min", "M": "maj"}
        if (mode := short.get(word, word[:3].lower())) in pitches.MODES:
            alter = 1 if sign in ("#", "♯", "sharp") else -bool(sign)
            tonic = pitches.fifths_of(letter, alter)
            return Key(0.0, tonic + pitches.MODES[mode], tonic)
    raise ReadError(f"line {line}: the key {text!r} is not one such as 'Eb major' or 'F# minor'")


def metre(line: int, text: str) -> tuple[int, int]:
    """The upper and lower figures of a time signature."""
    if found := _METRE.fullmatch(text):
        return sum(map(int, found[1].split("+"))), int(found[2])
    if text.lower() not in _METRE_SIGNS:
        hint = ": a spreadsheet has made a date of it, so import that column as text"
        raise ReadError(
            f"line {line}: the metre {text!r} is not a time signature such as 3/4"
            + hint * bool(_DATE.fullmatch(text))
        )
    return _METRE_SIGNS[text.lower()]


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text) or _FRACTION.fullmatch(text))


def numbers(name: str, column: list[tuple[int, str]]) -> list[float]:
    """A column of times: decimals with a point or a comma, or fractions."""
    values = [_number(name, line, text) for line, text in column]
    pointed, commas = ([cell for cell in column if sign in cell[1]] for sign in ".,")
    if pointed and commas:
        line, text = max(pointed[0], commas[0])
        raise ReadError(
            f"line {line}: the {name} {text!r} has another decimal sign than those above"
        )
    if (marked := pointed or commas) and all(_GROUPED.fullmatch(text) for _, text in marked):
        grouped = [_number(name, line, re.sub("[.,]", "", text)) for line, text in column]
        if name == "onset" and _descents(grouped) < _descents(values):
            line, text = marked[0]
            raise ReadError(f"line {line}: write the onset {text!r} with no thousands separator")
    return values


def _descents(values: list[float]) -> int:
    return sum(later < earlier for earlier, later in pairwise(values))


def _number(name: str, line: int, text: str) -> float:
    text = text.replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(text):
        value = float(text.replace(",", "."))
    elif found := _FRACTION.fullmatch(text):
        value = int(found[1] or 0) + int(found[2]) / int(found[3])
    else:
        raise ReadError(f"line {line}: the {name} {text!r} is not a number of quarter notes")
    if value < 0 and name == "duration":
        raise ReadError(f"line {line}: the duration {text!r} is negative")
    return value
