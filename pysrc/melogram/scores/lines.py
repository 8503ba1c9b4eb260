"""Merging the ties of one staff, and separating its notes into melodic lines."""

import bisect
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean, median

from melogram.scores.score import REST, TICKS, TIE_START, TIE_STOP

# Played notes are a chord if they begin within this time, and sound together for most of theirs.
_SPREAD = TICKS // 16
_LEGATO = TICKS // 8
_FIFTH = 7
_TIE_GAP = 2 * TICKS


@dataclass(slots=True)
class Note:
    """A note or rest in performed time, in ticks. `written` is its onset in the score."""

    onset: int
    end: int
    pitch: int
    step: int
    layer: int
    marks: int
    written: float


def merge_ties(notes: list[Note]) -> list[Note]:
    """Join each tied note to the one before it, which must have its pitch and end where it begins.

    A tie may cross layers if both its ends are marked. Within a layer, one mark is enough. If both
    are marked there may also be a short gap, as where an arpeggio is tied into a chord.
    """
    if not any(note.marks & (TIE_START | TIE_STOP) for note in notes):
        return notes
    kept, ending = [], defaultdict[tuple[int, int], list[Note]](list)
    latest: dict[int, Note] = {}
    for note in sorted(notes, key=lambda note: (note.onset, not note.marks & TIE_STOP)):
        earlier = ending.get((note.pitch, note.onset))
        if not earlier and (held := latest.get(note.pitch)) and _bridges_gap(held, note):
            earlier = ending[note.pitch, held.end]
        first = max(earlier, key=lambda other: _tie_evidence(other, note)) if earlier else None
        if earlier and first and note.pitch != REST and _tie_evidence(first, note) >= 3:
            earlier.remove(first)
            first.end, first.marks = note.end, note.marks
            note = first
        else:
            kept.append(note)
        ending[note.pitch, note.end].append(note)
        latest[note.pitch] = note
    return kept


def _bridges_gap(first: Note, second: Note) -> bool:
    """Whether a tie that is marked at both ends bridges the short gap between two notes."""
    marked = first.marks & TIE_START and second.marks & TIE_STOP
    return bool(marked) and 0 < second.onset - first.end < _TIE_GAP


def _tie_evidence(first: Note, second: Note) -> int:
    """Score the evidence for a tie: 2 for each end that is marked, and 1 for sharing a layer."""
    marked = bool(first.marks & TIE_START) + bool(second.marks & TIE_STOP)
    return 2 * marked + (first.layer == second.layer)


def engraved_lines(notes: list[Note]) -> list[list[Note]]:
    """Return a staff's lines from the top down, given notes that have layers.

    Layers are ranked by pitch. A note moves to a higher line while that line has no note or rest.
    """
    if len({note.layer for note in notes}) == 1:
        return [[note for note in notes if note.end > note.onset and note.pitch != REST]]
    layers = defaultdict(list)
    for note in notes:
        if note.end > note.onset:
            layers[note.layer].append(note)
    order = sorted(layers)
    for index in range(1, len(order)):
        while index and _lies_above(layers[order[index]], layers[order[index - 1]]):
            order[index - 1], order[index] = order[index], order[index - 1]
            index -= 1
    lines: list[list[Note]] = []
    for layer in order:
        occupied = [_Occupancy(line) for line in lines]
        lines.append([])
        for note in layers[layer]:
            rank = len(occupied)
            while rank and not occupied[rank - 1].overlaps(note):
                rank -= 1
            lines[rank].append(note)
    return [[note for note in line if note.pitch != REST] for line in lines]


class _Occupancy:
    """The time that some notes and rests occupy, indexed for tests of overlap."""

    def __init__(self, notes: list[Note]) -> None:
        notes = sorted(notes, key=lambda note: note.onset)
        self._onsets = [note.onset for note in notes]
        self._ends = [-(1 << 90), *accumulate((note.end for note in notes), max)]

    def overlaps(self, note: Note) -> bool:
        return self._ends[bisect.bisect_left(self._onsets, note.end)] > note.onset


def _lies_above(one: list[Note], other: list[Note]) -> bool:
    """Whether a layer is the higher of two, on average, while both have notes."""
    one, other = ([note for note in layer if note.pitch != REST] for layer in (one, other))
    ours, theirs = (
        list(filter(_Occupancy(other).overlaps, one)),
        filter(_Occupancy(one).overlaps, other),
    )
    return bool(ours) and fmean(n.pitch for n in ours) > fmean(n.pitch for n in theirs)


def played_lines(notes: list[Note]) -> list[list[Note]]:
    """Separate notes that have no layers into lines, from the top down.

    Notes that begin almost together are a chord. A lower note that begins under a held one goes to
    a lower line, unless the overlap is legato.
    """
    chords: list[list[Note]] = []
    for note in sorted(notes, key=lambda note: note.onset):
        if note.pitch == REST:
            continue
        first = chords[-1][0] if chords else None
        if first and note.onset - first.onset <= min(_SPREAD, _shorter(first, note) // 4):
            note.onset = first.onset
            chords[-1].append(note)
        else:
            chords.append([note])
    tops = [max(chord, key=lambda note: note.pitch) for chord in chords]
    if 20 * (sum(map(len, chords)) - len(chords)) <= len(chords) and _is_one_line(tops):
        return [[note for chord in chords for note in chord]]
    lines: list[list[Note]] = []
    latest: list[Note] = []
    for chord, top in zip(chords, tops, strict=True):
        rank = next((rank for rank, held in enumerate(latest) if _follows(held, top)), len(latest))
        if rank == len(latest):
            lines.append([])
        lines[rank] += chord
        latest[rank : rank + 1] = [top]
    return lines


def _is_one_line(notes: list[Note]) -> bool:
    """Whether some notes are one melody, however long each is held into the next.

    Nearly every note then outlasts the one before, and notes that overlap lie close in pitch.
    """
    overlapping = [(held, note) for held, note in pairwise(notes) if held.end > note.onset]
    covered = [held.pitch - note.pitch for held, note in overlapping if note.end <= held.end]
    leaps = [abs(held.pitch - note.pitch) for held, note in overlapping]
    return (
        10 * len(covered) <= len(notes)
        and max(covered, default=0) <= _FIFTH
        and median(leaps or [0]) < _FIFTH
    )


def _shorter(one: Note, other: Note) -> int:
    return min(one.end - one.onset, other.end - other.onset)


def _follows(held: Note, note: Note) -> bool:
    """Whether a note continues the line of a held one: it is no lower, or the overlap is legato."""
    overlap = held.end - note.onset
    slight = 2 * overlap < _shorter(held, note) or (overlap <= _LEGATO and held.end < note.end)
    # A near note may overlap for longer, if the held one is mostly over and it clearly outlasts it.
    near = held.pitch - note.pitch <= _FIFTH and overlap < note.onset - held.onset
    taken_over = near and 3 * (note.end - held.end) >= overlap
    return note.pitch >= held.pitch or overlap <= 0 or slight or taken_over
