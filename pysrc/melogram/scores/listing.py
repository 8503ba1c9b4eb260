"""The columns with which a note list gives back the rhythm, metre, key and spelling of a piece."""

import math
from typing import Any

from melogram.exceptions import ScoreError
from melogram.scores import pitch
from melogram.scores.piece import SIGNATURE, TONIC, Piece

_MODE_NAMES = ("lydian", "major", "mixolydian", "dorian", "minor", "phrygian", "locrian")
_MODES = {pitch.MODES[name[:3]]: name for name in _MODE_NAMES}
_TONICS = {
    pitch.fifths_of(letter, alter): letter + sign
    for letter in pitch.LETTERS
    for alter, sign in ((-1, "b"), (0, ""), (1, "#"))
}


def context_columns(piece: Piece) -> dict[str, list[Any]]:
    """Return the columns that the reader of note lists needs beside the pitches or the chords.

    Parameters
    ----------
    piece
        A piece of one voice, or a phrase of one.

    Returns
    -------
    dict
        A list with a value for each note under ``name`` (left out for chords), ``onset``,
        ``duration``, ``bar``, ``beat``, ``metre`` and ``key``. The beat and the metre are None
        where there is none, and the key is None where it was only estimated. Where the score has
        a key signature and names no tonic, the key is that signature, such as "3 flats".
    """
    if len(piece.voices) != 1:
        raise ScoreError(f"{piece.place} has {len(piece.voices)} voices: choose one to list")
    notes, columns = piece.notes, dict[str, list[Any]]()
    if piece.symbol_table is None:
        columns["name"] = [pitch.name(*note) for note in notes[["pitch", "step"]].tolist()]
    return columns | {
        **{field: notes[field].tolist() for field in ("onset", "duration", "bar")},
        "beat": [None if math.isnan(beat) else beat for beat in notes["beat"].tolist()],
        "metre": [f"{count}/{unit}" if unit else None for count, unit in notes["metre"].tolist()],
        "key": [_key(*key) for key in notes[["tonic", "sharps", "estimated"]].tolist()],
    }


def _key(tonic: int, sharps: int, estimated: int) -> str | None:
    """Write as much of a key as the score states."""
    signature = f"{abs(sharps)} {'flat' if sharps < 0 else 'sharp'}{'s' * (abs(sharps) != 1)}"
    if estimated & TONIC or tonic not in _TONICS:
        return None if estimated & SIGNATURE else signature
    return f"{_TONICS[tonic]} {_MODES.get(sharps - tonic, f'with {signature}')}"
