"""Writing pieces as MusicXML or MIDI files."""

import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np

from melogram import saving
from melogram.drawing.bars import bars_of
from melogram.drawing.musicxml import musicxml
from melogram.scores.piece import Piece

NOTATED, PLAYED = (".musicxml", ".xml"), (".mid", ".midi")
_TICKS = 5040
_VELOCITY = 80


def check_suffix(path: Path, suffixes: Sequence[str] = NOTATED + PLAYED) -> None:
    """Refuse a path whose suffix is not one of the given score formats."""
    saving.check_suffix(path, suffixes, "this score")


def paths_for(pieces: Sequence[Piece], path: Path) -> list[Path]:
    """Return an output path for each piece. With several, each one's name is added to the stem."""
    check_suffix(path)
    names = [re.sub(r"[^\w.-]", "_", piece.name) for piece in pieces]
    if len({name.lower() for name in names}) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    return [path] if len(pieces) == 1 else [path.with_stem(f"{path.stem}-{it}") for it in names]


def save(piece: Piece, path: Path, colours: Mapping[int, str] | None = None) -> None:
    """Write a piece in the format that the path's suffix names."""
    saving.write(path, musicxml(piece, colours) if path.suffix.lower() in NOTATED else _midi(piece))


def _tempi(piece: Piece) -> list[tuple[float, float]]:
    """Infer (onset, quarter notes per minute) at each tempo change, from the notes' seconds.

    Tempi below 4 are skipped, because MIDI cannot store them.
    """
    onsets, first = np.unique(piece.notes["onset"], return_index=True)
    tempi: list[tuple[float, float]] = []
    gaps = np.diff(piece.notes["seconds"][first])
    for onset, quarters, seconds in zip(onsets, np.diff(onsets), gaps, strict=False):
        tempo = 60 * quarters / seconds if seconds > 0 else 0
        if 4 <= tempo < 1e6 and not (tempi and math.isclose(tempo, tempi[-1][1], rel_tol=1e-6)):
            tempi.append((float(onset), float(tempo)))
    return tempi


def _midi(piece: Piece) -> bytes:
    """Return a piece as a MIDI file, with one track for each voice.

    MIDI has no pickups, so a bar of irregular length gets a time signature of its own.
    """
    import symusic

    bars = bars_of(piece, Fraction((piece.notes["onset"] + piece.notes["duration"]).max()))
    score, origin, metre, sharps = symusic.Score(_TICKS), float(bars[0].start), (0, 0), None
    for bar in bars:
        time, length = round((bar.start - origin) * _TICKS), (bar.end - bar.start) / 4
        irregular = bar is not bars[-1] and 4 * length != bar.full
        unit = max(length.denominator, bar.metre[1])
        wanted = (int(length * unit), unit) if irregular else bar.metre
        if wanted != metre and 0 < wanted[0] < 256 and wanted[1] in (1, 2, 4, 8, 16, 32, 64):
            score.time_signatures.append(symusic.TimeSignature(time, *(metre := wanted)))
        if bar.sharps != sharps:
            score.key_signatures.append(symusic.KeySignature(time, sharps := bar.sharps, 0))
    for onset, tempo in _tempi(piece):
        time = round((onset - origin) * _TICKS) if len(score.tempos) else 0
        score.tempos.append(symusic.Tempo(time, tempo))
    for line in piece.lines:
        track = symusic.Track(line.voices[line.top])
        for onset, duration, midi in line.notes[["onset", "duration", "pitch"]].tolist():
            start, ticks = round((onset - origin) * _TICKS), max(round(duration * _TICKS), 1)
            track.notes.append(symusic.Note(start, ticks, midi, _VELOCITY))
        score.tracks.append(track)
    return bytes(score.dumps_midi())
