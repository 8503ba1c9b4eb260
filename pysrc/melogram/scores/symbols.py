"""Reading sequences of symbols, such as chord names, and telling them from lists of pitches."""

import re
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from melogram.scores.piece import SIGNATURE, TONIC, Piece, chord_rows
from melogram.scores.readers import cells

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?")
_PITCH_OR_CHORD = re.compile(r"[A-G][#♯b♭]?[5679]")
_QUALITY = re.compile(r"maj(or)?|min(or)?|dim|aug|sus|add|alt|dom|omit", re.IGNORECASE)


def words_in(text: str) -> list[str]:
    """Split a text into symbols at spaces, commas and semicolons."""
    return re.findall(r"[^\s,;]+", text)


def sequences_in(text: str) -> dict[int, list[Hashable]]:
    """Return the symbols on each line that has any, by line number.

    Numerals in digits become numbers.
    """
    lines = enumerate(map(words_in, text.splitlines()), 1)
    return {number: list(map(_symbol, words)) for number, words in lines if words}


def _symbol(word: str) -> Hashable:
    if _NUMBER.fullmatch(word):
        return float(word) if "." in word else int(word)
    return word


def piece_of_symbols(name: str, symbols: Iterable[Hashable]) -> Piece:
    """Make a piece of one phrase, in which each symbol lasts a quarter note."""
    table = tuple(symbols)
    rows = chord_rows(len(table))
    rows["onset"], rows["duration"], rows["estimated"] = np.arange(len(table)), 1, TONIC | SIGNATURE
    return Piece(name, rows, {1: "chords"}, 1, frozenset({1}), symbol_table=table)


def are_meant_as_pitches(words: Sequence[str]) -> bool:
    """Whether half the words or more can only be pitches or numbers.

    Such a list is refused if it has a mistake, and is never read as symbols instead.
    """
    plain = [
        cells.is_number(word) or (cells.is_pitch(word) and not _PITCH_OR_CHORD.fullmatch(word))
        for word in words
    ]
    return 2 * sum(plain) >= len(words)


def ambiguity_warnings(pitches: Sequence[str]) -> list[str]:
    """Return a warning if a list of pitches, such as C7 F7 G7, may be meant as chords.

    A list such as C5 D5 E6 is taken to be a melody, and gets no warning.
    """
    if not all(map(_PITCH_OR_CHORD.fullmatch, pitches)):
        return []
    figures = {pitch[-1] for pitch in pitches}
    if "5" in figures and not figures & {"7", "9"}:
        return []
    return [
        f"{' '.join(pitches[:3])} is read as pitches with their octaves. If these are chords, "
        "put them in a column headed 'chord'; if not, in one headed 'pitch'"
    ]


def look_like_chords(texts: Sequence[str]) -> bool:
    """Whether some texts are chord symbols or numerals, and not the names of files or corpora."""
    words = [word for text in texts for word in words_in(text)]
    rest = (re.sub("[IViv]+", " ", _QUALITY.sub(" ", word)) for word in words)
    name = re.compile(r"[^\W\d_]{4}|[*?\\]|^[.~]*/|/$")
    suffix = re.compile(r"\.(?![IViv]+\b)[A-Za-z]{2,}$")
    return not (
        any(map(name.search, rest)) or any(map(suffix.search, words)) or are_meant_as_pitches(words)
    )


def are_lines(texts: Sequence[str]) -> bool:
    """Whether each text is a sequence, such as 'I IV V', and not one symbol, such as 'C minor'."""
    later = [word for text in texts for word in text.split()[1:]]
    return bool(later) and not any(map(_QUALITY.match, later))
