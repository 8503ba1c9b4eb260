"""Motifs: a rule's notes, with their ends moved to where most is saved, and all their variants."""

from typing import Any

import numpy as np

from melogram.arrays import Bools, Floats, Ints
from melogram.tasks.patterns.surface import NO_MOVE, Candidate, Occurrence, Surface

# In moves from note to note.
SHORTEST, LONGEST, _GROWTH = 3, 40, 12
# A variant is upright or inverted, and as fast, half as fast or twice as fast.
_FORMS = [(way, scale) for scale in (1.0, 2.0, 0.5) for way in (1, -1)]
# The bits lost on a move that is a step out, as in a tonal answer; on any other; and on a rhythm.
_NEAR_MISS, _MISS, _OFF_BEAT = 1.0, 4.0, 2.0
_FORM_BITS, _ENTRY_BITS = 6.0, 5.0
# A variant must save this share of what an exact copy would.
_LIKENESS = 0.55
_SUBJECT_SHARES = (0.6, 1.01)
_MOST_VARIANTS = 200


def _scores(surface: Surface, own: Ints, places: Ints, way: Ints, scale: Floats) -> Floats:
    """The bits that each of the moves at `places` saves as a copy of those at `own`."""
    moves, gaps = (it.take(places, mode="wrap") for it in (surface.moves, surface.gaps))
    apart = np.abs(moves - way * surface.moves[own])
    bits = np.where(apart == 0, surface.move_bits[own], np.where(apart == 1, -_NEAR_MISS, -_MISS))
    timely = np.abs(gaps - scale * surface.gaps[own]) <= 0.02 * gaps
    bits += np.where(timely, surface.gap_bits[own], -_OFF_BEAT)
    return np.where(moves == NO_MOVE, -1e3, bits)


def _variants(surface: Surface, low: int, high: int, likeness: float) -> tuple[Ints, Ints, Floats]:
    """Where the moves `low:high` recur, best first and none overlapping; and in which form."""
    own, size = np.arange(low, high), len(surface.moves)
    whole = (surface.move_bits[own] + surface.gap_bits[own]).sum()
    found: list[tuple[Any, ...]] = []
    for way, scale in _FORMS:
        starts = np.arange(size - len(own))
        # Most places fail within a few moves.
        for count in sorted({min(6, len(own)), len(own)}):
            places = starts[:, None] + np.arange(count)
            saved = _scores(surface, own[:count], places, np.array(way), np.array(scale)).sum(
                axis=1
            )
            saved -= _FORM_BITS * ((way < 0) + (scale != 1))
            hopeful = saved >= (likeness * whole if count == len(own) else -_MISS)
            starts, saved = starts[hopeful], saved[hopeful]
        found += [
            (-bits, start != low, start, way, scale)
            for bits, start in zip(saved, starts, strict=True)
        ]
    taken, kept = np.zeros(size, np.bool_), []
    for *_, start, way, scale in sorted([*found, (-np.inf, False, low, 1, 1.0)]):
        if not taken[start : start + len(own)].any():
            taken[start : start + len(own)] = True
            kept.append((start, way, scale))
    firsts, ways, scales = zip(*kept, strict=True)
    return np.array(firsts), np.array(ways), np.array(scales)


def _best_extent(
    surface: Surface, low: int, high: int, fresh: Bools, last: int | None = None
) -> tuple[int, int]:
    """The moves, round some given ones, whose recurrences save most. Only `fresh` ones count.

    If `last` is given, the moves may only grow, and as far as that.
    """
    starts, ways, scales = _variants(surface, low, high, _LIKENESS)
    counted = np.flatnonzero(fresh[starts])[:_MOST_VARIANTS]
    ends = np.flatnonzero(surface.moves == NO_MOVE)
    voice = np.searchsorted(ends, low)
    first = max(low - _GROWTH, ends[voice - 1] + 1 if voice else 0)
    own = np.arange(first, min(high + _GROWTH, ends[voice]))
    places = (starts[counted] - low)[:, None] + own
    bits = _scores(surface, own, places, ways[counted, None], scales[counted, None])
    sums = np.pad(bits.cumsum(axis=1), ((0, 0), (1, 0)))
    whole = np.append(0, np.cumsum(surface.move_bits[own] + surface.gap_bits[own]))
    begin, end = np.triu_indices(len(whole), SHORTEST)
    saved, whole = sums[:, end] - sums[:, begin], whole[end] - whole[begin]
    entries = _ENTRY_BITS * surface.entry.take(places, mode="wrap")[:, begin]
    gains = np.where(saved >= _LIKENESS * whole, saved + entries - surface.pointer_bits, 0.0)
    total = np.maximum(gains, 0).sum(axis=0) - whole
    allowed = end - begin <= LONGEST
    if last is not None:
        allowed = (own[0] + begin == low) & (high <= own[0] + end) & (own[0] + end <= last)
    best = int(np.where(allowed, total, -np.inf).argmax())
    return int(own[0] + begin[best]), int(own[0] + end[best])


def motif(surface: Surface, rule: str, low: int, high: int, fresh: Bools) -> Candidate:
    """The motif that grows from the moves `low:high`."""
    return _candidate(surface, "motif", rule, *_best_extent(surface, low, high, fresh))


def subject(surface: Surface, fresh: Bools) -> Candidate | None:
    """What one voice plays alone at the start, if the next to enter answers it.

    It fills most of the time until then, and may end just after.
    """
    firsts = np.append(0, np.flatnonzero(surface.moves[:-1] == NO_MOVE) + 1)
    if len(firsts) < 2:
        return None
    low, answer = firsts[np.argsort(surface.times[firsts], kind="stable")[:2]].tolist()
    times = surface.times[low : low + int((surface.moves[low:] == NO_MOVE).argmax()) + 1]
    wait = surface.times[answer] - times[0]
    least, most = np.searchsorted(times, times[0] + wait * np.array(_SUBJECT_SHARES)).tolist()
    if not SHORTEST <= least < min(len(times), 2 * LONGEST):
        return None
    extent = _best_extent(surface, low, low + least, fresh, low + most)
    found = _candidate(surface, "subject", "", *extent)
    return found if any(abs(it.notes[0] - answer) < 2 for it in found.occurrences) else None


def _candidate(surface: Surface, kind: str, rule: str, low: int, high: int) -> Candidate:
    own, occurrences = np.arange(low, high), []
    for start, way, scale in zip(*_variants(surface, low, high, _LIKENESS), strict=True):
        places = start + np.arange(len(own))
        bits = _scores(surface, own, places, way, scale)
        first = _ENTRY_BITS * surface.entry[start] - _FORM_BITS * ((way < 0) * 1 + (scale != 1))
        notes = np.append(places, places[-1] + 1)
        outline = np.append(way * surface.moves[places], np.rint(surface.gaps[places] / scale))
        shift = int(surface.piece.notes["step"][start])
        occurrences.append(
            Occurrence(
                notes, np.append(first, bits), shift, outline.tobytes(), bool(way < 0), scale
            )
        )
    return Candidate(kind, rule, occurrences)
