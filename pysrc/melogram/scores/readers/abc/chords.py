"""Chord symbols among the quoted texts of an ABC tune."""

import functools
import re

from melogram.scores.readers import chord_symbols

_QUALITY = r"(?:[Mm]aj|MAJ|[Mm]in|ma|mi|[Dd]im|[Aa]ug|sus|add|alt|omit|no|[-+mMo°øΔ∆^#b,]|/?\d)"
_SYMBOL = re.compile(
    rf"""(?P<root>[A-G](?:\#\#?|bb?)?)=?
    (?P<quality>(?:[da](?=[\d/]|$))?(?:{_QUALITY}|\({_QUALITY}+\))*)
    (?:/(?P<bass>[A-Ga-g](?:[+-]|\#\#?|bb?)?)=?)?
    (?:\([A-G].*\))?""",
    re.VERBOSE,
)
_SIGNS = str.maketrans({"♯": "#", "♭": "b", "♮": "", " ": ""})
_LONGEST = 40


@functools.lru_cache(maxsize=1024)
def chord_symbol(text: str, fifths: int = 0) -> str | None:
    """A chord symbol as a lead sheet writes it, moved by some fifths; None for any other text.

    An alternative, in brackets or after a semicolon, is left out. The Nottingham collection's
    spellings are read too: Gd is Gdim, Ea is Eaug, and D/f+ is D/F#.
    """
    first = re.split(r";|\\n", text)[0].replace("\\#", "#").replace("\\b", "b").translate(_SIGNS)
    if first.replace(".", "").upper() == "NC":
        return chord_symbols.NO_CHORD
    found = _SYMBOL.fullmatch(first) if len(first) <= _LONGEST else None
    if not found:
        return None
    quality = re.sub(
        r"^[da](?![a-z])", lambda it: {"d": "dim", "a": "aug"}[it[0]], found["quality"]
    )
    bass = "/" + found["bass"].replace("+", "#").replace("-", "b") if found["bass"] else ""
    return chord_symbols.text_of(found["root"] + quality + bass, fifths)
