"""The root and the quality of a chord, from the text of its symbol or its Roman numeral."""

import functools
import re
from typing import NamedTuple

from melogram.scores import pitch
from melogram.scores.readers import chord_symbols

_NOTE = r"[A-G](?:bb?|##?)?"
_SYMBOL = re.compile(rf"({_NOTE})(.*?)(?:/({_NOTE}))?")
_NUMERAL = re.compile(
    r"([b#]*)(VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)(?![IViv])([^/]*)(?:/(.+))?"
)
_DEGREES = {"i": 0, "ii": 2, "iii": 4, "iv": 5, "v": 7, "vi": 9, "vii": 11}
_SEVENTH = r"(?<!add)(?<!add[b#])(7|9|11|13)"


class Chord(NamedTuple):
    """What the viewpoints of chords tell. Every part is None for a text that is no chord.

    Attributes
    ----------
    root, bass
        Pitch classes, with C at 0. A numeral's inversion is not read.
    triad
        "major", "minor", "diminished", "augmented" or "suspended".
    seventh
        "major", "minor" or "diminished"; "sixth" for an added sixth; or "none".
    """

    root: int | None = None
    bass: int | None = None
    triad: str | None = None
    seventh: str | None = None


@functools.lru_cache(maxsize=4096)
def read(written: str, tonic: int) -> Chord:
    """Read a chord. A numeral counts along the major scale from `tonic`, in fifths above C."""
    # Lead sheets in plain text write ^ alone for a major triad, and % for half-diminished.
    text = chord_symbols.text_of(re.sub(r"\^(?!\d)", "", written).replace("%", "ø"))
    if symbol := _SYMBOL.fullmatch(text):
        root, bass = (_pitch_class(it) for it in (symbol[1], symbol[3] or symbol[1]))
        return Chord(root, bass, *_quality(symbol[2]))
    if not (numeral := _NUMERAL.fullmatch(text)):
        return Chord()
    signs, degree, figures, applied_to = numeral.groups()
    origin = read(applied_to, tonic).root if applied_to else 7 * tonic
    if origin is None:
        return Chord()
    root = (origin + _DEGREES[degree.lower()] + signs.count("#") - signs.count("b")) % 12
    marks = re.match(r"[o+ø]?", figures)
    triad = {"o": "dim", "+": "aug", "ø": "mb5"}.get(
        marks[0] if marks else "", "m" * degree.islower()
    )
    seventh = "maj" * bool(re.search("maj|M|Δ", figures)) + "7"
    return Chord(root, root, *_quality(triad + seventh * bool(re.search("7|65|43|42|9", figures))))


def _pitch_class(name: str) -> int:
    return 7 * pitch.fifths_of(name[0], name.count("#") - name[1:].count("b")) % 12


def _quality(text: str) -> tuple[str, str]:
    """Give the triad and the seventh of a quality in the standard form of `chord_symbols`."""
    triads = {
        "dim|m(?!aj).*b5": "diminished",
        "m(?!aj)": "minor",
        "aug": "augmented",
        ".*sus": "suspended",
    }
    sevenths = {"6": "sixth", "[Mm]aj": "major", "dim7": "diminished", _SEVENTH: "minor"}
    return (
        next((name for form, name in triads.items() if re.match(form, text)), "major"),
        next((name for form, name in sevenths.items() if re.search(form, text)), "none"),
    )
