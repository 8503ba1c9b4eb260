"""Growing motifs from the rules of a grammar, and finding their inexact occurrences.

A motif is a range `low:high` of the moves of a `Surface`. Its ends are adjusted to where its
occurrences save the most bits. The mask `unexplained` marks the notes that no chosen pattern
covers.
"""

from typing import Any

import numpy as np

from melogram.arrays import Bools, Floats, Ints
from melogram.tasks.patterns.surface import NO_MOVE, Candidate, Occurrence, Surface

# The limits on a motif's length, and on how far each end may be extended, in intervals.
SHORTEST, LONGEST, _GROWTH = 3, 40, 12
# A variant may be inverted (sign -1), and in augmentation (scale 2) or diminution (scale 0.5).
_FORMS = [(sign, scale) for scale in (1.0, 2.0, 0.5) for sign in (1, -1)]
# Penalties in bits: for an interval that is one step off, as in a tonal answer; for any other
# wrong interval; and for a wrong inter-onset interval.
_NEAR_MISS, _MISS, _RHYTHM_MISS = 1.0, 4.0, 2.0
# The cost of an inversion or a change of speed, and the bonus for starting after a rest.
_FORM_BITS, _ENTRY_BITS = 6.0, 5.0
# A variant must save this fraction of what an exact copy would.
_SIMILARITY = 0.55
# The range in which a subject ends, as fractions of the time until the answer enters.
_SUBJECT_END = (0.6, 1.01)
_MOST_VARIANTS = 200


def _scores(surface: Surface, model: Ints, places: Ints, sign: Ints, scale: Floats) -> Floats:
    """Return the bits that each move at `places` saves when coded as a copy of that at `model`.

    The model's intervals are multiplied by `sign`, and its inter-onset intervals by `scale`. The
    arrays broadcast together. A mismatch has a negative score.
    """
    moves, gaps = (it.take(places, mode="wrap") for it in (surface.moves, surface.gaps))
    apart = np.abs(moves - sign * surface.moves[model])
    bits = np.where(apart == 0, surface.move_bits[model], np.where(apart == 1, -_NEAR_MISS, -_MISS))
    in_time = np.abs(gaps - scale * surface.gaps[model]) <= 0.02 * gaps
    bits += np.where(in_time, surface.gap_bits[model], -_RHYTHM_MISS)
    return np.where(moves == NO_MOVE, -1e3, bits)


def _variants(surface: Surface, low: int, high: int) -> tuple[Ints, Ints, Floats]:
    """Find the occurrences of the moves `low:high`, best first and without overlaps.

    Return each one's first note, sign and scale. The original comes first. Any other must save the
    fraction _SIMILARITY of the bits that an exact copy would.
    """
    model, size = np.arange(low, high), len(surface.moves)
    whole = (surface.move_bits[model] + surface.gap_bits[model]).sum()
    matches: list[tuple[Any, ...]] = []
    for sign, scale in _FORMS:
        starts = np.arange(size - len(model))
        # Most places fail within a few moves.
        for count in sorted({min(6, len(model)), len(model)}):
            places = starts[:, None] + np.arange(count)
            scores = _scores(surface, model[:count], places, np.array(sign), np.array(scale))
            saved = scores.sum(axis=1) - _FORM_BITS * ((sign < 0) + (scale != 1))
            viable = saved >= (_SIMILARITY * whole if count == len(model) else -_MISS)
            starts, saved = starts[viable], saved[viable]
        matches += [
            (-bits, start != low, start, sign, scale)
            for bits, start in zip(saved, starts, strict=True)
        ]
    taken, kept = np.zeros(size, np.bool_), []
    for *_, start, sign, scale in sorted([*matches, (-np.inf, False, low, 1, 1.0)]):
        if not taken[start : start + len(model)].any():
            taken[start : start + len(model)] = True
            kept.append((start, sign, scale))
    firsts, signs, scales = zip(*kept, strict=True)
    return np.array(firsts), np.array(signs), np.array(scales)


def _best_extent(
    surface: Surface, low: int, high: int, unexplained: Bools, last: int | None = None
) -> tuple[int, int]:
    """Return the range of moves near `low:high` whose occurrences save the most bits.

    Only occurrences that start on an `unexplained` note count. If `last` is given, the range must
    start at `low` and end between `high` and `last`.
    """
    starts, signs, scales = _variants(surface, low, high)
    counted = np.flatnonzero(unexplained[starts])[:_MOST_VARIANTS]
    ends = np.flatnonzero(surface.moves == NO_MOVE)
    voice = np.searchsorted(ends, low)
    first = max(low - _GROWTH, ends[voice - 1] + 1 if voice else 0)
    model = np.arange(first, min(high + _GROWTH, ends[voice]))
    places = (starts[counted] - low)[:, None] + model
    bits = _scores(surface, model, places, signs[counted, None], scales[counted, None])
    sums = np.pad(bits.cumsum(axis=1), ((0, 0), (1, 0)))
    whole = np.append(0, np.cumsum(surface.move_bits[model] + surface.gap_bits[model]))
    begin, end = np.triu_indices(len(whole), SHORTEST)
    saved, whole = sums[:, end] - sums[:, begin], whole[end] - whole[begin]
    entries = _ENTRY_BITS * surface.entry.take(places, mode="wrap")[:, begin]
    gains = np.where(saved >= _SIMILARITY * whole, saved + entries - surface.pointer_bits, 0.0)
    total = np.maximum(gains, 0).sum(axis=0) - whole
    allowed = end - begin <= LONGEST
    if last is not None:
        allowed = (model[0] + begin == low) & (high <= model[0] + end) & (model[0] + end <= last)
    best = int(np.where(allowed, total, -np.inf).argmax())
    return int(model[0] + begin[best]), int(model[0] + end[best])


def motif(surface: Surface, rule: str, low: int, high: int, unexplained: Bools) -> Candidate:
    """Return the motif that grows from the moves `low:high`, which are a use of `rule`."""
    return _candidate(surface, "motif", rule, *_best_extent(surface, low, high, unexplained))


def subject(surface: Surface, unexplained: Bools) -> Candidate | None:
    """Return the subject of a fugue or a canon, or None if the piece has none.

    The subject is the opening of the first voice to enter, provided that the second voice begins
    with a variant of it. It fills most of the time until that answer, and may end just after.
    """
    firsts = np.append(0, np.flatnonzero(surface.moves[:-1] == NO_MOVE) + 1)
    if len(firsts) < 2:
        return None
    low, answer = firsts[np.argsort(surface.times[firsts], kind="stable")[:2]].tolist()
    times = surface.times[low : low + int((surface.moves[low:] == NO_MOVE).argmax()) + 1]
    wait = surface.times[answer] - times[0]
    least, most = np.searchsorted(times, times[0] + wait * np.array(_SUBJECT_END)).tolist()
    if not SHORTEST <= least < min(len(times), 2 * LONGEST):
        return None
    extent = _best_extent(surface, low, low + least, unexplained, low + most)
    candidate = _candidate(surface, "subject", "", *extent)
    return candidate if any(abs(it.notes[0] - answer) < 2 for it in candidate.occurrences) else None


def _candidate(surface: Surface, kind: str, rule: str, low: int, high: int) -> Candidate:
    """Make a candidate of the moves `low:high`, with all their occurrences."""
    model, occurrences = np.arange(low, high), []
    for start, sign, scale in zip(*_variants(surface, low, high), strict=True):
        places = start + np.arange(len(model))
        bits = _scores(surface, model, places, sign, scale)
        first = _ENTRY_BITS * surface.entry[start] - _FORM_BITS * ((sign < 0) * 1 + (scale != 1))
        notes = np.append(places, places[-1] + 1)
        outline = np.append(sign * surface.moves[places], np.rint(surface.gaps[places] / scale))
        shift = int(surface.piece.notes["step"][start])
        occurrences.append(
            Occurrence(
                notes, np.append(first, bits), shift, outline.tobytes(), bool(sign < 0), scale
            )
        )
    return Candidate(kind, rule, occurrences)
