"""Pieces as MusicXML or MIDI files."""

import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from melogram import saving
from melogram.exceptions import MelogramError
from melogram.scores import pitch
from melogram.scores.metre import is_compound
from melogram.scores.piece import Piece

_TICKS = 5040
_VELOCITY = 80


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise MelogramError(f"{path}: a score is written as {', '.join(_WRITERS)}")


def paths_for(pieces: Sequence[Piece], path: Path) -> list[Path]:
    """The path itself for one piece; for several, each has its name added to the stem."""
    check_suffix(path)
    names = [re.sub(r"[^\w.-]", "_", piece.name) for piece in pieces]
    if len({name.lower() for name in names}) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    return [path] if len(pieces) == 1 else [path.with_stem(f"{path.stem}-{it}") for it in names]


def save(piece: Piece, path: Path) -> None:
    """Write a piece in the format that the path's suffix names."""
    saving.write(path, _WRITERS[path.suffix.lower()](piece))


def _beat_length(note: Any) -> float:
    count, unit = note["metre"].tolist()
    return float((12 if is_compound(count) else 4) / unit)


def _bar_start(note: Any) -> float:
    return float(
        note["onset"] - ((note["beat"] - 1) * _beat_length(note) if note["metre"][1] else 0)
    )


def _frame(piece: Piece) -> tuple[float, dict[float, tuple[int, int]], dict[float, int]]:
    """The time of the first bar line, and where from then on the metre and the key change."""
    notes = np.sort(piece.notes, order="onset", kind="stable")
    origin, metres, keys = _bar_start(notes[0]), {}, {}
    changed = np.append(True, np.diff(notes["metre"], axis=0).any(axis=1))
    for note in notes[changed & (notes["metre"][:, 1] > 0)]:
        metres[max(_bar_start(note) - origin, 0.0)] = tuple(note["metre"].tolist())
    for note in notes[np.append(True, np.diff(notes["sharps"]) != 0)]:
        keys[max(_bar_start(note) - origin, 0.0)] = int(np.clip(note["sharps"], -7, 7))
    return origin, metres, keys


def _midi(piece: Piece) -> bytes:
    import symusic

    (origin, metres, keys), score = _frame(piece), symusic.Score(_TICKS)
    for onset, (count, unit) in metres.items():
        score.time_signatures.append(symusic.TimeSignature(round(onset * _TICKS), count, unit))
    for onset, sharps in keys.items():
        score.key_signatures.append(symusic.KeySignature(round(onset * _TICKS), sharps, 0))
    for line in piece.lines:
        track = symusic.Track(line.voices[line.top])
        for onset, duration, midi in line.notes[["onset", "duration", "pitch"]].tolist():
            start, length = round((onset - origin) * _TICKS), max(round(duration * _TICKS), 1)
            track.notes.append(symusic.Note(start, length, midi, _VELOCITY))
        score.tracks.append(track)
    return bytes(score.dumps_midi())


def _notated(quarters: float) -> Fraction:
    """The nearest time that can be written: to a 128th note, or a triplet or quintuplet."""
    grids = (Fraction(round(quarters * grid), grid) for grid in (32, 24, 20))
    exact = next((time for time in grids if abs(time - quarters) < 1e-4), None)
    return Fraction(round(quarters * 8), 8) if exact is None else exact


def _musicxml(piece: Piece) -> bytes:
    import music21
    from music21.musicxml.m21ToXml import GeneralObjectExporter

    (origin, metres, keys), score = _frame(piece), music21.stream.Score()
    score.metadata = music21.metadata.Metadata(title=piece.title or piece.name, composer="")
    for line in piece.lines:
        part = music21.stream.Part()
        part.partName = line.voices[line.top]
        for onset, (count, unit) in metres.items():
            part.insert(_notated(onset), music21.meter.TimeSignature(f"{count}/{unit}"))
        for onset, sharps in keys.items():
            part.insert(_notated(onset), music21.key.KeySignature(sharps))
        rows = line.notes[["onset", "duration", "pitch", "step"]].tolist()
        onsets = [_notated(onset - origin) for onset, *_ in rows]
        for at, (onset, duration, midi, step) in enumerate(rows):
            end = max(_notated(onset + duration - origin), onsets[at] + Fraction(1, 32))
            if at + 1 < len(rows) and onsets[at + 1] > onsets[at]:
                end = min(end, onsets[at + 1])
            note = music21.note.Note(pitch.LETTERS[step % 7], quarterLength=end - onsets[at])
            note.pitch.octave = step // 7 - 1
            note.pitch.accidental = midi - pitch.natural(step) or None
            part.insert(onsets[at], note)
        score.insert(0, part)
    return bytes(GeneralObjectExporter(score).parse())


_WRITERS = {".musicxml": _musicxml, ".xml": _musicxml, ".mid": _midi, ".midi": _midi}
