"""Note lists: a row for each note, with a pitch and perhaps a piece, voice, phrase and times."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from melogram.scores.readers import cells, text_of
from melogram.scores.score import PHRASE_START, Event, ReadError, Score

# The names that each column goes by, the best first.
_COLUMNS = {
    "pitch": ("pitch", "midi", "midi pitch", "midi note", "pitches", "note name", "note", "notes"),
    "onset": ("onset", "onsets", "ontime", "onset time", "start", "start time", "time"),
    "duration": ("duration", "durations", "dur", "length"),
    "voice": ("voice", "voices", "part", "staff", "track"),
    "phrase": ("phrase", "phrases", "phrase id"),
    "piece": ("piece", "pieces", "piece id", "tune", "song", "melody"),
    "name": ("name", "spelling"),
}
_SEPARATORS = "\t;,| "
_HEADER_WITHIN = 50

Row = tuple[int, list[str]]


class _Note(NamedTuple):
    pitch: int
    step: int
    onset: float | None
    duration: float | None
    phrase: str


def read(data: bytes) -> list[Score]:
    """One score for each value in the piece column, in order of first appearance."""
    columns, rows = _table(text_of(data))
    lines = [line for line, _ in rows]
    if not rows:
        raise ReadError("it has a header but no notes")

    def column(name: str) -> list[tuple[int, str]]:
        found = [(line, row[columns[name]]) for line, row in rows] if name in columns else []
        if empty := [line for line, text in found if not text]:
            if len(empty) < len(found) or name == "pitch":
                hint = " (for a rest, write 'rest')" * (name == "pitch")
                raise ReadError(f"line {empty[0]}: the {name} is empty{hint}")
            return []
        return found

    names = [row[columns["name"]] if "name" in columns else "" for _, row in rows]
    pitches = [cells.pitch(*cell, name) for cell, name in zip(column("pitch"), names, strict=True)]
    onsets = cells.numbers("onset", column("onset")) or [None] * len(lines)
    durations = cells.numbers("duration", column("duration")) or [None] * len(lines)
    piece, voice, phrase = (
        [cells.label(text) for _, text in column(name)] or [""] * len(lines)
        for name in ("piece", "voice", "phrase")
    )
    pieces = defaultdict[str, dict[str, list[_Note]]](lambda: defaultdict(list))
    for index, (midi, step) in enumerate(pitches):
        note = _Note(midi, step, onsets[index], durations[index], phrase[index])
        pieces[piece[index]][voice[index].lower()].append(note)
    return [_score(name, voices) for name, voices in pieces.items()]


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            row = [cell.strip() for cell in row]
            if any(row) and not row[0].startswith("# "):
                yield reader.line_num, row
    except csv.Error as error:
        raise ReadError(f"line {reader.line_num}: {error}") from None


def _columns(row: list[str]) -> dict[str, int]:
    plain = [" ".join(re.sub(r"[(\[].*|[\W_]", " ", cell.lower()).split()) for cell in row]
    columns = {}
    for name, spellings in _COLUMNS.items():
        if spelling := next((each for each in spellings if each in plain), None):
            columns[name] = plain.index(spelling)
            if plain.count(spelling) > 1:
                raise ReadError(f"the header has two columns named {spelling!r}")
    return columns if "pitch" in columns else {}


def _table(text: str) -> tuple[dict[str, int], list[Row]]:
    """Find the header: the row that names most columns, under the separator that parts it best."""
    best: tuple[tuple[int, int], int, str, list[str]] = ((0, 0), 0, ",", [])
    for separator in _SEPARATORS:
        for line, row in islice(_rows(text, separator), _HEADER_WITHIN):
            if (named := len(_columns(row))) and (merit := (named, line)) > best[0]:
                best = (merit, line, separator, row)
    _, header_line, separator, header = best
    if not header:
        return {"pitch": 0}, _bare_pitches(text)
    rows = []
    for line, row in _rows(text, separator):
        if line > header_line and row != header:
            if any(row[len(header) :]):
                raise ReadError(
                    f"line {line}: {len(row)} values under {len(header)} headings. "
                    "If numbers have decimal commas, quote them or separate with semicolons"
                )
            rows.append((line, row + [""] * (len(header) - len(row))))
    return _columns(header), rows


def _bare_pitches(text: str) -> list[Row]:
    """With no header, only one column or one row of pitches is plain enough to read."""
    rows = [(line, row) for line, row in _rows(re.sub(r"[\t;,]", " ", text), " ")]
    values = [(line, [cell]) for line, row in rows for cell in row if cell]
    if not (values and len(rows) in (1, len(values)) and cells.is_pitch(values[0][1][0])):
        raise ReadError(
            "found no header row with a 'pitch' column "
            "(the others may be onset, duration, voice, phrase and piece)"
        )
    return values


def _score(name: str, voices: dict[str, list[_Note]]) -> Score:
    score = Score(name=name, engraved=False, staves=list(voices))
    numbers = [int(voice) for voice in voices if re.fullmatch(r"\d{1,9}", voice)]
    if len(set(numbers)) == len(voices):
        score.numbers, score.staves = numbers, [""] * len(voices)
    for staff, notes in enumerate(voices.values()):
        notes.sort(key=lambda note: note.onset or 0.0)
        onsets = sorted({note.onset for note in notes if note.onset is not None})
        gaps = {one: later - one for one, later in pairwise(onsets)}
        now, phrase = 0.0, ""
        for note in notes:
            onset = now if note.onset is None else note.onset
            duration = gaps.get(onset, 1.0) if note.duration is None else note.duration
            marks = PHRASE_START * (note.phrase != phrase)
            now, phrase = onset + duration, note.phrase
            if note.duration != 0:
                score.events.append(Event(staff, 0, onset, duration, note.pitch, note.step, marks))
            else:
                score.events.append(Event(staff, 0, onset, 0.0, marks=marks))
                score.warnings = ["notes of duration 0 were left out, as grace notes"]
    return score
