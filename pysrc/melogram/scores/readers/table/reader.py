"""Note lists: a row for each note or chord symbol, perhaps with its piece, voice and times."""

import functools
import math
import re
from dataclasses import replace
from itertools import pairwise

from melogram.scores import pitch as pitches
from melogram.scores import score as marks
from melogram.scores import symbols
from melogram.scores.readers import cells, text_of
from melogram.scores.readers.table import columns, dialects, parents
from melogram.scores.readers.table.columns import Table
from melogram.scores.readers.table.context import Context
from melogram.scores.readers.table.groups import grouped, labels_in, refuse_unknown_groups
from melogram.scores.readers.table.times import exact, times_of
from melogram.scores.score import (
    MAX_QUARTERS,
    NEAR,
    NO_LENGTH,
    REST,
    UNSPELLED,
    Event,
    ReadError,
    Score,
)

_FALSE = {"", "0", "false", "no", "none", "nan", "na"}
# The numbers are those of ms3.
_TIE_NAMES = {"1": "start", "0": "continue", "-1": "stop", "end": "stop"}
_PITCH_CLASS = re.compile(r"\d|1[01]")
_WHOLE = re.compile(r"\d{1,9}")
_THREE_DECIMALS = 6e-4
# Morphetic pitch numbers count letter names with middle C at 60.
_MORPHETIC_SHIFT = 60 - pitches.step_of("C", 4)


def read(data: bytes) -> list[Score]:
    """One score for each value in the piece column, in order of first appearance."""
    text = text_of(data)
    if (table := columns.table_in(text)) is None:
        table = columns.bare_pitches(text)
        table.warnings += symbols.ambiguity_warnings(table.columns["pitch"])
    parents.settle_headings(table)
    parents.refuse_several_ranks(table)
    _leave_out_unsounded(table)
    dialects.translate(table)
    _complete_pitches(table)
    rows = _Rows(table)
    names = [" ".join(label) for label in labels_in(table, ["piece"], "collection")]
    pieces = {it: rows.staves(own) for it, own in grouped(range(len(names)), names).items()}
    voices = [
        voice
        for staves in pieces.values()
        for staff in staves.values()
        for voice in grouped(staff, rows.layers).values()
    ]
    refuse_unknown_groups(table, voices, rows.onsets, rows.durations)
    scores = [rows.score(name, staves) for name, staves in pieces.items()]
    for score in scores:
        score.warnings[:0] = table.warnings
    return scores


def _leave_out_unsounded(table: Table) -> None:
    """Drop the rows of grace notes and percussion."""
    for heading in table.headings("silent"):
        flags = enumerate(table.columns[heading])
        kept = [row for row, flag in flags if not _is_true(flag)]
        if len(kept) < len(table.lines) and table.has("parent") and not table.headings("number"):
            raise ReadError(
                "it is not clear whether 'parent' counts the grace notes and percussion: remove "
                "their rows, or number the notes in a column 'note'"
            )
        table.keep(kept)
    if not table.lines:
        raise ReadError("it has no pitched note")


def _complete_pitches(table: Table) -> None:
    """Add to the pitch column what other columns say of it: its octave, or that it is a rest."""
    for heading in table.headings("pitch")[:1]:
        names = table.columns[heading]
        for row, (octave, rest) in enumerate(
            zip(*map(table.cells, ("octave", "rest")), strict=True)
        ):
            if _is_true(rest):
                names[row] = "rest"
            elif not octave.isdigit():
                continue
            elif _PITCH_CLASS.fullmatch(names[row]):
                raise ReadError(
                    f"line {table.lines[row]}: the pitch {names[row]} seems to be a pitch class in "
                    f"octave {octave}: give MIDI numbers or names"
                )
            elif not re.search(r"\d", names[row]) and cells.is_pitch(names[row] + octave):
                names[row] += octave


def _is_true(cell: str) -> bool:
    return cells.label(cell.lower()) not in _FALSE


class _Rows:
    """The columns of a table, read once for all its pieces."""

    def __init__(self, table: Table) -> None:
        self.table, self.context = table, Context(table)
        self.onsets, self.durations, self.seconds = times_of(table)
        self.pitches, self.chords = table.cells("pitch"), table.cells("chord")
        self.ties = _ties(table)
        self.parents = parents.Parents(table) if table.has("parent") else None
        self.spellings = [table.cells(it) for it in ("name", "fifths", "morphetic", "letter")]
        self.phrases = labels_in(table, ["phrase"])
        # Where staves and voices are both numbered, a voice is a layer of its staff.
        staves, voices = (list(map(cells.label, table.cells(it))) for it in ("staff", "voice"))
        self.engraved = all(map(_WHOLE.fullmatch, {*staves, *voices}))
        self.layers = [int(voice) if self.engraved else 0 for voice in voices]
        roles = ["part", "staff"] if self.engraved else ["voice", "part", "staff"]
        labels = labels_in(table, roles, "instrument")
        self.staff_names = [" ".join(label).lower() for label in labels]
        self.staff_numbers = staves
        # The layers of a staff must align, and a treebank has often been through a spreadsheet.
        if self.engraved or self.parents:
            within = _THREE_DECIMALS if self.engraved else NEAR
            self.onsets, self.durations = (
                [exact(time, within) for time in it] for it in (self.onsets, self.durations)
            )

    def _are_chords(self, rows: list[int]) -> bool:
        return not any(self.pitches[row] for row in rows) and any(self.chords[row] for row in rows)

    def staves(self, rows: list[int]) -> dict[str, list[int]]:
        """The rows of each staff of one piece. A piece with no pitch has one staff, of chords."""
        if self._are_chords(rows):
            return {"": rows}
        staves = grouped(rows, self.staff_names)
        if not self.engraved:
            return staves
        parts = list(dict.fromkeys(map(self.table.cells("part").__getitem__, rows)))

        def place(staff: tuple[str, list[int]]) -> tuple[float, int]:
            part = self.table.cells("part")[row := staff[1][0]]
            rank = int(part) if _WHOLE.fullmatch(part) else parts.index(part)
            return rank, int(self.staff_numbers[row])

        return dict(sorted(staves.items(), key=place))

    def score(self, name: str, staves: dict[str, list[int]]) -> Score:
        """One piece, from the rows of its staves."""
        score = Score(name=name, engraved=self.engraved, staves=list(staves))
        numbers = [int(staff) for staff in staves if _WHOLE.fullmatch(staff)]
        if len(set(numbers)) == len(staves):
            score.numbers, score.staves = [] if self.engraved else numbers, [""] * len(staves)
        every = [row for rows in staves.values() for row in rows]
        pitched = not self._are_chords(every)
        events: dict[int, Event] = {}
        for staff, rows in enumerate(staves.values()):
            for voice in grouped(rows, self.layers).values() if pitched else [rows]:
                own = self._events(staff, voice, pitched=pitched)
                self._add_tree(score, own, pitched=pitched)
                events |= own
        score.events = list(events.values())
        for event in score.events:
            if not event.duration and event.pitch != REST:
                event.pitch, event.step, score.warnings = REST, UNSPELLED, [NO_LENGTH]
        onsets = {row: event.onset for row, event in events.items()}
        end = max(event.onset + event.duration for event in score.events)
        if not -MAX_QUARTERS < min(onsets.values()) <= end < MAX_QUARTERS:
            return score
        in_order = [sorted(rows, key=onsets.__getitem__) for rows in staves.values()]
        score.keys = self.context.keys(in_order, onsets)
        placed = self.context.add_bars(score, onsets, end)
        chords = self._chord_rows(sorted(every, key=onsets.__getitem__), onsets, pitched=pitched)
        score.chords = [(onsets[row], self.chords[row]) for row in chords]

        places = [(row, (it.staff, it.onset, it.pitch)) for row, it in events.items()]
        places += [(row, (0, onsets[row], REST)) for row in chords]
        stated = {"seconds": self.seconds, "duration": [] if pitched else self.durations}
        if placed or not score.metres:
            stated |= {"bar": self.context.bars, "beat": self.context.beats}
        for field, values in stated.items():
            if known := [it for it in places if values and not math.isnan(values[it[0]])]:
                score.stated[field] = {at: values[row] for row, at in known}
        if placed:
            score.stated["metre"] = {at: placed[row] for row, at in places}
        return score

    def _events(self, staff: int, rows: list[int], *, pitched: bool) -> dict[int, Event]:
        """Make an event of each row of one voice.

        With no onsets, the rows follow one another. With no durations, each lasts until the next.
        """
        gaps = {}
        if self.onsets:
            rows = sorted(rows, key=self.onsets.__getitem__)
            gaps = {a: b - a for a, b in pairwise(sorted({self.onsets[row] for row in rows}))}
        events, now, phrase = {}, 0.0, tuple[str, ...]()
        for row in rows:
            onset = self.onsets[row] if self.onsets else now
            duration = self.durations[row] if self.durations else gaps.get(onset, 1.0)
            pitch, step = self._pitch(row) if pitched else (REST, UNSPELLED)
            flags = self.ties[row] | marks.PHRASE_START * (self.phrases[row] != phrase)
            events[row] = Event(staff, self.layers[row], onset, duration, pitch, step, flags)
            now, phrase = onset + duration, self.phrases[row]
        return events

    def _add_tree(self, score: Score, events: dict[int, Event], *, pitched: bool) -> None:
        """Give a score the tree of one voice, if it has one. `events` are by row."""
        if self.parents is None:
            return
        notes, rests = list[int](), list[int]()
        for row, event in events.items():
            sounds = event.pitch != REST if pitched else self.chords[row]
            (notes if sounds else rests).append(row)
        if tree := self.parents.tree(score.name, notes, rests):
            counted = [events[row] for row in notes]
            score.trees.append(
                (counted if pitched else [replace(it, layer=0) for it in counted], tree)
            )

    def _pitch(self, row: int) -> tuple[int, int]:
        line, (name, fifths, morphetic, letter) = self.table.lines[row], self.spellings
        if not self.pitches[row]:
            raise ReadError(f"line {line}: the pitch is empty (for a rest, write 'rest')")
        pitch, step = cells.pitch(line, self.pitches[row], name[row])
        if step == UNSPELLED and pitch != REST:
            step = _spelled(pitch, fifths[row], morphetic[row], letter[row])
        return pitch, step

    def _chord_rows(self, rows: list[int], onsets: dict[int, float], *, pitched: bool) -> list[int]:
        """The rows, in order of time, at which a chord begins."""
        given = [row for row in rows if self.chords[row]]
        if not pitched:
            for one, other in pairwise(given):
                if onsets[one] == onsets[other]:
                    lines = f"lines {self.table.lines[one]} and {self.table.lines[other]}"
                    raise ReadError(f"{lines}: two chords of one piece begin at {onsets[one]:g}")
            return given
        # Beside pitches, numbers and truth values only say which notes sound together.
        texts = {self.chords[row].lower() for row in given}
        if all(cells.is_number(text) or text in ("true", "false") for text in texts):
            return []
        if len(given) < len(rows):
            return given
        return given[:1] + [b for a, b in pairwise(given) if self.chords[a] != self.chords[b]]


def _ties(table: Table) -> list[int]:
    values = [cells.label(cell.lower()) for cell in table.cells("tie")]
    # Among zeros and ones alone, 0 is no tie, and 1 does not say which way the tie goes.
    numbered = "-1" in values or "" in values
    names = [_TIE_NAMES.get(it, it) if numbered or it.isalpha() else it for it in values]
    for line, name in zip(table.lines, names, strict=True):
        if name not in marks.TIES and name not in _FALSE:
            raise ReadError(f"line {line}: write the tie {name!r} as start, continue or stop")
    return [marks.TIES.get(name, 0) for name in names]


@functools.lru_cache(maxsize=4096)
def _spelled(pitch: int, fifths: str, morphetic: str, letter: str) -> int:
    """Return a pitch's diatonic step from the first of these cells that fits it, or UNSPELLED.

    They are its place on the line of fifths, its morphetic pitch and its letter.
    """
    steps = []
    fifths = cells.label(fifths)
    if re.fullmatch(r"-?\d\d?", fifths) and (7 * int(fifths) - pitch) % 12 == 0:
        steps.append(pitches.step_at(pitch, int(fifths)))
    if _WHOLE.fullmatch(morphetic := cells.label(morphetic)):
        steps.append(int(morphetic) - _MORPHETIC_SHIFT)
    if len(letter) == 1 and letter.upper() in pitches.LETTERS:
        steps += [pitches.step_of(letter, pitch // 12 - octaves) for octaves in range(3)]
    return next((step for step in steps if abs(pitch - pitches.natural(step)) <= 2), UNSPELLED)
