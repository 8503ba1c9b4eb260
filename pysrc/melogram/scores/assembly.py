"""Turning a score of any format into a piece, by the policy that docs/scores.md describes."""

import bisect
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats
from melogram.scores import lines, melody, metre, phrasing, tempo, tonality, unfolding
from melogram.scores.annotating import annotations
from melogram.scores.lines import Note
from melogram.scores.piece import NOTE, Notes, Piece, chord_rows
from melogram.scores.reading import Reading
from melogram.scores.score import (
    MAX_QUARTERS,
    NEAR,
    REST,
    TICKS,
    Event,
    ReadError,
    Score,
    end_of,
    ticks,
)
from melogram.scores.symbols import piece_of_symbols

MAX_NOTES = 2_000_000
# A line with less than this share of another's notes is an occasional one beside it.
_SUBSTANTIAL = 0.25

Passages = list[tuple[float, float]]


class _Voice(NamedTuple):
    staff: int
    name: str
    notes: list[Note]


def assemble(score: Score, reading: Reading) -> Piece:
    """Turn a score into a piece under the reading options. The piece keeps the score's name."""
    if score.symbols:
        return piece_of_symbols(score.name, score.symbols)
    end = _checked_end(score)
    unfold = reading.repeats == "unfold" and bool(score.signs or score.form)
    passages = unfolding.passages(score, end) if unfold else []
    staves = _perform(score.events, len(score.staves), passages)
    cuts = phrasing.marked_cuts(staves, by_lines=reading.phrases == "lines")
    if reading.ties == "merge":
        staves = [lines.merge_ties(notes) for notes in staves]
    voices = _voices(score, staves, spell=reading.chords == "spell")
    if not voices:
        if chords := _chords(score, end, passages, cuts[0] if cuts else [], alone=True):
            return chords
        raise ReadError("it has no pitched note")
    numbers, top = _numbers(score, voices), _melody(voices, staves)
    ordered = sorted(zip(numbers, voices, strict=True))
    notes = np.zeros(sum(len(voice.notes) for voice in voices), NOTE)
    every = [note for _, voice in ordered for note in voice.notes]
    notes["pitch"], notes["step"] = [it.pitch for it in every], [it.step for it in every]
    written = _fill(notes, score, ordered, cuts, end, passages)
    tonality.place_in_keys(notes, score.keys, written)
    return Piece(
        name=score.name,
        notes=notes,
        voices={number: voice.name for number, voice in ordered},
        top=numbers[top],
        marked=frozenset(number for number, voice in ordered if cuts[voice.staff]),
        title=score.title,
        chords=_chords(score, end, passages, cuts[voices[top].staff], alone=False),
        trees=annotations(score, [(number, it.staff, it.notes) for number, it in ordered]),
    )


def _chords(
    score: Score, end: float, passages: Passages, cuts: list[int], *, alone: bool
) -> Piece | None:
    """Return a score's chord symbols as a piece, or None if it has none.

    Each chord lasts until the next. Of two that begin together, the first in the list counts. If
    the chords are `alone`, with no notes beside them, the score's trees are theirs.
    """
    if not score.chords:
        return None
    texts = dict({ticks(chord[0]): chord for chord in reversed(score.chords)}.values())
    (played,) = _perform([Event(0, 0, onset, 0.0) for onset in texts], 1, passages)
    if not played:
        return None
    last = ticks(sum(stop - start for start, stop in passages) if passages else end)
    for chord, stop in zip(played, [*(it.onset for it in played[1:]), last], strict=True):
        chord.end = max(stop, chord.onset)
    rows = chord_rows(len(played))
    written = _fill(rows, score, [(1, _Voice(0, "", played))], [cuts], end, passages)
    tonality.place_chords_in_keys(rows, score.keys, written)
    table = tuple(texts[chord.written] for chord in played)
    marked = frozenset([1] if cuts else [])
    trees = annotations(score, [(1, 0, played)]) if alone else {}
    return Piece(
        score.name, rows, {1: "chords"}, 1, marked, score.title, symbol_table=table, trees=trees
    )


def _checked_end(score: Score) -> float:
    for event in score.events:
        if not (abs(event.onset) < MAX_QUARTERS and 0 <= event.duration < MAX_QUARTERS):
            raise ReadError(f"a note at {event.onset:g} lasts {event.duration:g} quarter notes")
        if event.pitch != REST and not 0 <= event.pitch <= 127:
            raise ReadError(f"the pitch {event.pitch}, at {event.onset:g}, is not from 0 to 127")
    return end_of(score.events)


def _perform(events: list[Event], count: int, passages: Passages) -> list[list[Note]]:
    """Return the notes of each of `count` staves in performed time.

    With no passages, performed time is the same as written time.
    """
    events = sorted(events, key=attrgetter("onset"))
    stretches = [(0, len(events), 0.0)]
    if passages:
        onsets, now, stretches = [event.onset + NEAR for event in events], 0.0, []
        for start, stop in passages:
            low, high = bisect.bisect_left(onsets, start), bisect.bisect_left(onsets, stop)
            stretches.append((low, high, now - start))
            now += stop - start
    if sum(high - low for low, high, _ in stretches) > MAX_NOTES:
        raise ReadError(f"it has more than {MAX_NOTES:,} notes and rests")
    staves: list[list[Note]] = [[] for _ in range(count)]
    for low, high, shift in stretches:
        for event in events[low:high]:
            onset, stop = ticks(event.onset + shift), ticks(event.onset + event.duration + shift)
            note = Note(onset, stop, event.pitch, event.step, event.layer, event.marks, event.onset)
            staves[event.staff].append(note)
    return staves


def _voices(score: Score, staves: list[list[Note]], *, spell: bool) -> list[_Voice]:
    """Return the voices from the top down, with sparse layers such as a brief divisi last."""
    split = lines.engraved_lines if score.engraved else lines.played_lines
    groups = []
    for staff, notes in enumerate(staves):
        found = [_line(line, spell=spell) for line in split(notes) if line]
        names = [score.staves[staff] + f"/{rank + 1}" * bool(rank) for rank in range(len(found))]
        if found:
            groups.append([_Voice(staff, *each) for each in zip(names, found, strict=True)])
    if not score.engraved and len(groups) > 1:
        least = _SUBSTANTIAL * float(np.median([len(group[0].notes) for group in groups]))
        groups.sort(key=lambda group: -fmean(note.pitch for note in group[0].notes))
        groups.sort(key=lambda group: len(group[0].notes) < least)
    ranked = [
        (len(voice.notes) < _SUBSTANTIAL * len(group[0].notes), voice)
        for group in groups
        for voice in group
    ]
    return [voice for _, voice in sorted(ranked, key=lambda each: each[0])]


def _line(notes: list[Note], *, spell: bool) -> list[Note]:
    notes = sorted(notes, key=attrgetter("onset", "pitch"))
    return notes if spell else list({note.onset: note for note in notes}.values())


def _numbers(score: Score, voices: list[_Voice]) -> list[int]:
    """Number the voices from 1. If the file numbers its own, further lines follow its highest."""
    if not score.numbers:
        return list(range(1, len(voices) + 1))
    given, spare = dict(enumerate(score.numbers)), max(score.numbers)
    return [
        given.pop(voice.staff) if voice.staff in given else (spare := spare + 1) for voice in voices
    ]


def _melody(voices: list[_Voice], staves: list[list[Note]]) -> int:
    """The index of the voice that has the melody. It is the first line of some staff."""
    if len(voices) == 1:
        return 0
    leading: dict[int, int] = {}
    for index, voice in enumerate(voices):
        leading.setdefault(voice.staff, index)
    candidates = [
        melody.Staff(
            voices[index].name,
            voices[index].notes,
            sum(note.pitch != REST for note in staves[staff]),
            first=staff == min(leading),
        )
        for staff, index in leading.items()
    ]
    return list(leading.values())[melody.choose(candidates)]


def _fill(
    rows: Notes,
    score: Score,
    voices: list[tuple[int, _Voice]],
    cuts: list[list[int]],
    end: float,
    passages: Passages,
) -> Floats:
    """Fill in the voice, phrase and time fields of `rows`, and return each row's written onset."""
    written, at = np.empty(len(rows)), 0
    for number, (staff, _, notes) in voices:
        span = slice(at, at := at + len(notes))
        own, written[span] = rows[span], [note.written for note in notes]
        own["voice"], own["phrase"] = number, 1
        own["onset"] = [note.onset / TICKS for note in notes]
        own["duration"] = [(note.end - note.onset) / TICKS for note in notes]
        if cuts[staff]:
            passed = np.array([bisect.bisect_right(cuts[staff], note.onset) for note in notes])
            own["phrase"][1:] += np.cumsum(passed[1:] != passed[:-1])
    metre.place_in_bars(rows, score, written, end)
    rows["seconds"] = tempo.seconds_at(rows["onset"], score.tempi, passages)
    counted = rows["beat"].copy()
    for field, values in score.stated.items():
        places = [(it.staff, note.written, note.pitch) for _, it in voices for note in it.notes]
        rows[field] = list(map(values.get, places, rows[field].tolist()))
    if "metre" in score.stated:
        metre.follow_stated_beats(rows, counted)
    return written
