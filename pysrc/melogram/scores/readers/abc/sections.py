"""Joining the voices of an ABC tune, which are timed separately, into one score."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

from melogram.scores.readers import chord_symbols, notation
from melogram.scores.readers.abc import repeats
from melogram.scores.score import NEAR, REST, TICKS, TIE_START, Score, snapped, ticks

# A voice's music, and the times that bound its bars.
Part = tuple[Score, list[float]]


class Section(NamedTuple):
    """A passage in which all the voices begin together. `common` has the fields for them all."""

    common: Score
    parts: dict[str, Part]


class _Bar(NamedTuple):
    """One voice's bar: its length, the end of its last note or 0, and its metre's length."""

    length: Fraction
    notes_end: float
    full: Fraction


def join(score: Score, names: dict[str, str], sections: list[Section]) -> None:
    """Fill a score with the sections in turn. `names` has the voices from the top down."""
    score.staves = list(names.values())
    start = 0.0
    for common, parts in sections:
        staves = {staff: parts[voice] for staff, voice in enumerate(names) if voice in parts}
        _keep_in_step(list(staves.values()))
        for staff, (part, _) in staves.items():
            if staff:
                for event in part.events:
                    event.staff = staff
        if start:
            for part, edges in [(common, [0.0]), *staves.values()]:
                _retime(part, edges, [edge + start for edge in edges])
        _add(score, common, list(staves.values()))
        start = max((edges[-1] for _, edges in staves.values()), default=start)
    score.signs += list(repeats.implied_starts(score.signs))
    score.chords = chord_symbols.sequence((snapped(onset), text) for onset, text in score.chords)


def _add(score: Score, common: Score, parts: list[Part]) -> None:
    """Add a section. Its bars, metres and keys are those of the top voice that is still going."""
    score.tempi += common.tempi
    score.sections += common.sections
    covered, leader = -1.0, None
    for part, edges in parts:
        score.events += part.events
        score.tempi += part.tempi
        score.chords += part.chords
        score.sections += part.sections
        if not part.events:
            continue
        leader = leader or (part, edges)
        if leader[0] is part or _agree(leader[1], edges):
            score.signs += part.signs
        elif leader[0].metres[-1][1:] == part.metres[-1][1:]:
            score.warnings.append(
                f"voices of {len(leader[1]) - 1} and {len(edges) - 1} bars have their bar lines "
                "in different places, and were left out of step"
            )
        if edges[-1] > covered + NEAR:
            since = covered - NEAR
            score.bars += [bar for bar in part.bars if bar[0] > since]
            score.metres += [metre for metre in part.metres if metre[0] > since]
            score.keys += [key for key in part.keys if key.onset > since]
            covered = edges[-1]


def _agree(one: list[float], other: list[float]) -> bool:
    """Whether one voice's bar lines are all among the other's, until the shorter voice ends."""
    end = min(one[-1], other[-1]) - NEAR
    ours, theirs = ({ticks(edge) for edge in edges if edge < end} for edges in (one, other))
    return ours <= theirs or theirs <= ours


def _keep_in_step(parts: list[Part]) -> None:
    """Give the same bar lines to parts that have as many bars as each other."""
    groups = defaultdict(list)
    for part, edges in parts:
        groups[len(edges)].append((part, edges))
    for group in groups.values():
        if len(group) > 1:
            columns = zip(*(_bars(*each) for each in group), strict=True)
            shared = list(accumulate(map(_shared_length, columns), initial=0.0))
            for part, edges in group:
                _retime(part, edges, shared)


def _shared_length(bars: Sequence[_Bar]) -> float:
    """Return the length of one bar of all the voices, ignoring those that only rest in it."""
    playing = [bar for bar in bars if bar.notes_end] or bars
    lengths, notes_ends, fulls = zip(*playing, strict=True)
    return float(notation.bar_length(lengths, fulls[0], max(notes_ends)))


def _bars(part: Score, edges: list[float]) -> list[_Bar]:
    notes_ends = [0.0] * len(edges)
    for event in part.events:
        if event.pitch != REST:
            bar = _bar_at(edges, event.onset)
            notes_ends[bar] = max(notes_ends[bar], event.onset + event.duration - edges[bar])
    metres = sorted(part.metres, key=lambda metre: metre[0])
    changes, bars = [metre[0] for metre in metres], []
    for (start, stop), notes_end in zip(pairwise(edges), notes_ends, strict=False):
        _, count, beat = metres[_bar_at(changes, start)]
        bars.append(
            _Bar(Fraction(ticks(stop - start), TICKS), notes_end, Fraction(4 * count, beat or 1))
        )
    return bars


def _bar_at(edges: list[float], time: float) -> int:
    return max(bisect.bisect(edges, time + NEAR) - 1, 0)


def _retime(part: Score, edges: list[float], new: list[float]) -> None:
    """Move a part's bar lines from `edges`, which is updated, to `new`, and its music with them.

    A rest is cut short at the new bar line, and a note that is tied over it is held until then.
    """
    last = len(edges) - 1

    def moved(time: float) -> float:
        bar = _bar_at(edges, time)
        return min(new[bar] + time - edges[bar], new[min(bar + 1, last)])

    for event in part.events:
        following = min(_bar_at(edges, event.onset) + 1, last)
        reaches_line = abs(event.onset + event.duration - edges[following]) < NEAR
        event.onset = moved(event.onset)
        room = new[following] - event.onset
        if event.pitch == REST:
            event.duration = min(event.duration, room)
        elif reaches_line and event.marks & TIE_START:
            event.duration = max(event.duration, room)
    _move_marks(part, moved)
    edges[:] = new


def _move_marks(part: Score, moved: Callable[[float], float]) -> None:
    part.bars = [(moved(onset), number) for onset, number in part.bars]
    part.metres = [(moved(onset), count, beat) for onset, count, beat in part.metres]
    part.keys = [key._replace(onset=moved(key.onset)) for key in part.keys]
    part.signs = [sign._replace(onset=moved(sign.onset)) for sign in part.signs]
    part.tempi = [(moved(onset), tempo) for onset, tempo in part.tempi]
    part.chords = [(moved(onset), text) for onset, text in part.chords]
    part.sections = [(moved(onset), label) for onset, label in part.sections]
