"""The symbols of a line of ABC music, and the pitch and length that a note is written with."""

import functools
import re

from melogram.scores import pitch
from melogram.scores.score import ReadError

PITCH = r"(?:[_^=]{1,3}[\d/]*)?[A-Ga-g][,']*"
_LENGTH = r"\d*/*\d*"
_PASSES = r"\d+(?:[,-]\d+)*"
# A decoration has no space in it by the standard, but people write directions in words.
_WORDS = r"!(?:[Dd]\.?[CcSs]\.?\s?al\s[A-Za-z]+|(?=[A-Za-z. ]*[ilmnoprst]{2})[A-Za-z][a-z. ]+)!"
TOKEN = re.compile(
    rf"""\s*(?:(?P<note>{PITCH}{_LENGTH})
    |(?P<bar>(?:\[\|\]?|:*\|[\]|]*|::+)[:|]*(?:(?<=\|)\]|:+)?(?:{_PASSES})?)
    |(?P<rest>[zx]{_LENGTH})
    |(?P<overlay>\(&|&\)|&+)
    |(?P<space>[\s`)$\\*#;?@]+|y\d*|\((?!\d)|\.(?=[-|(])|\[(?="[Cc]oda"))
    |(?P<named_ending>\[(?="[^"]*"[^\]|]*\|))
    |(?P<field>\[[A-Za-z]:[^\]]*\])
    |(?P<ending>\[{_PASSES})
    |(?P<tie>-)
    |(?P<broken>>+|<+)
    |(?P<text>"(?:\\"[aeiouAOU]|[^"])*")
    |(?P<plus_chord>\+(?!f+\+)(?:{PITCH}[\d/]*-?\ ?){{2,}}\+{_LENGTH})
    |(?P<decoration>![^!|\[\]\s]*!|{_WORDS}|\+[^+|\s]*\+|[~.H-WYh-w])
    |(?P<tuplet>\(\d+(?::\d*){{0,2}})
    |(?P<open>\[)|(?P<close>\]{_LENGTH})|(?P<grace>\{{/?)|(?P<graced>\}})
    |(?P<bars>[ZX]\d*)
    |(?P<linebreak>!)
    |(?P<stray>\d+|.))""",
    re.VERBOSE,
)
_NOTE = re.compile(r"([_^=]*)([\d/]*)([A-Ga-g])([,']*)(.*)")
_PROSE = re.compile(r"[h-tw]{2}|[A-Za-z]{3}[h-tw]\b")
_MOST_DIGITS = 12


def is_music(line: str) -> bool:
    """Whether a line is music and not free text: it has a bar line, and no stray signs or words."""
    if "|" not in line:
        return False
    plain = ""
    for token in TOKEN.finditer(line):
        text = token[0].lstrip()
        plain += " " * (text != token[0])
        plain += "?" if token.lastgroup == "stray" else " " if len(text) > 1 else text
    return "?" not in plain and not _PROSE.search(plain)


def with_bracketed_chords(line: str) -> str:
    """A line with each chord in the old spelling, +CEG+, written as [CEG]."""

    def bracketed(token: re.Match[str]) -> str:
        old = token["plus_chord"]
        return "[" + old[1:].replace("+", "]") if old else token[0]

    return TOKEN.sub(bracketed, line) if "+" in line else line


@functools.lru_cache(maxsize=1024)
def length(text: str) -> float:
    """A length such as 3/2 or //, as a multiple of the unit note length."""
    found = re.fullmatch(r"(\d*)(/*)(\d*)", text) if len(text) <= _MOST_DIGITS else None
    if not found or not int(found[1] or 1) or not int(found[3] or 1):
        raise ReadError(f"{text[:20]!r} is not a note length")
    halves = len(found[2]) - bool(found[3])
    return float(int(found[1] or 1) / (int(found[3] or 1) * 2**halves))


@functools.lru_cache(maxsize=4096)
def note(text: str) -> tuple[int, int, int | None, float, bool]:
    """A note's step, its pitch as a natural, its accidental and length, and if it is microtonal."""
    found = _NOTE.fullmatch(text)
    assert found is not None
    sign, fraction, letter, octaves, units = found.groups()
    step = pitch.step_of(letter, 4 + letter.islower() + octaves.count("'") - octaves.count(","))
    alter = sign.count("^") - sign.count("_") if sign else None
    if alter and fraction:
        alter = round(alter * length(fraction))
    return step, pitch.natural(step), alter, length(units), bool(fraction)
