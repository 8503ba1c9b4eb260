"""The one policy that turns a score of any format into a piece. docs/scores.md describes it."""

import bisect
from statistics import fmean
from typing import NamedTuple

import numpy as np

from melogram.scores import lines, metre, phrasing, tonality, unfolding
from melogram.scores.lines import Note
from melogram.scores.piece import NOTE, Notes, Piece
from melogram.scores.reading import Reading
from melogram.scores.score import MAX_QUARTERS, REST, TICKS, ReadError, Score, ticks

MAX_NOTES = 2_000_000
# A line with less than this share of another's notes is an occasional one beside it.
_SUBSTANTIAL = 0.25


class _Voice(NamedTuple):
    staff: int
    name: str
    notes: list[Note]


def assemble(score: Score, reading: Reading) -> Piece:
    """Apply the policy. The piece has the score's own name, if it has one."""
    end = _checked_end(score)
    staves = _perform(score, end, unfold=reading.repeats == "unfold")
    cuts = phrasing.marked_cuts(staves, by_lines=reading.phrases == "lines")
    if reading.ties == "merge":
        staves = [lines.merge_ties(notes) for notes in staves]
    voices = _voices(score, staves, spell=reading.chords == "spell")
    if not voices:
        raise ReadError("it has no pitched note")
    numbers = _numbers(score, voices)
    rows = [
        (
            number,
            bisect.bisect_right(cuts[voice.staff], note.onset),
            note.pitch,
            note.step,
            note.onset / TICKS,
            (note.end - note.onset) / TICKS,
            note.written,
        )
        for number, voice in sorted(zip(numbers, voices, strict=True))
        for note in voice.notes
    ]
    return Piece(
        name=score.name,
        notes=_note_array(score, np.array(rows), end),
        voices=dict(sorted(zip(numbers, (voice.name for voice in voices), strict=True))),
        top=numbers[0],
        marked=frozenset(n for n, voice in zip(numbers, voices, strict=True) if cuts[voice.staff]),
        title=score.title,
    )


def _checked_end(score: Score) -> float:
    end = 0.0
    for event in score.events:
        if not (abs(event.onset) < MAX_QUARTERS and 0 <= event.duration < MAX_QUARTERS):
            raise ReadError(f"a note at {event.onset:g} lasts {event.duration:g} quarter notes")
        if event.pitch != REST and not 0 <= event.pitch <= 127:
            raise ReadError(f"the pitch {event.pitch}, at {event.onset:g}, is not from 0 to 127")
        end = max(end, event.onset + event.duration)
    return end


def _perform(score: Score, end: float, *, unfold: bool) -> list[list[Note]]:
    """Each staff's events in performed time."""
    events = sorted(score.events, key=lambda event: event.onset)
    stretches = [(0, len(events), 0.0)]
    if unfold and (score.signs or score.form):
        onsets, now, stretches = [event.onset + 1e-6 for event in events], 0.0, []
        for start, stop in unfolding.passages(score, end):
            low, high = bisect.bisect_left(onsets, start), bisect.bisect_left(onsets, stop)
            stretches.append((low, high, now - start))
            now += stop - start
    if sum(high - low for low, high, _ in stretches) > MAX_NOTES:
        raise ReadError(f"it has more than {MAX_NOTES:,} notes and rests")
    staves: list[list[Note]] = [[] for _ in score.staves]
    for low, high, shift in stretches:
        for event in events[low:high]:
            onset, stop = ticks(event.onset + shift), ticks(event.onset + event.duration + shift)
            note = Note(onset, stop, event.pitch, event.step, event.layer, event.marks, event.onset)
            staves[event.staff].append(note)
    return staves


def _voices(score: Score, staves: list[list[Note]], *, spell: bool) -> list[_Voice]:
    """The voices from the top down, and after them the occasional ones."""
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
    notes = sorted(notes, key=lambda note: (note.onset, note.pitch))
    return notes if spell else list({note.onset: note for note in notes}.values())


def _numbers(score: Score, voices: list[_Voice]) -> list[int]:
    """Count from 1, unless the file numbers its voices; further lines then come after its own."""
    if not score.numbers:
        return list(range(1, len(voices) + 1))
    given, spare = dict(enumerate(score.numbers)), max(score.numbers)
    return [
        given.pop(voice.staff) if voice.staff in given else (spare := spare + 1) for voice in voices
    ]


def _note_array(score: Score, rows: np.ndarray, end: float) -> Notes:
    notes = np.zeros(len(rows), NOTE)
    for column, name in enumerate(("voice", "phrase", "pitch", "step", "onset", "duration")):
        notes[name] = rows[:, column]
    new_voice = np.append(True, np.diff(notes["voice"]) != 0)
    running = np.cumsum(new_voice | np.append(True, np.diff(notes["phrase"]) != 0))
    notes["phrase"] = 1 + running - np.maximum.accumulate(running * new_voice)
    metre.place_in_bars(notes, score, rows[:, -1], end)
    tonality.place_in_keys(notes, score.keys, rows[:, -1])
    return notes
