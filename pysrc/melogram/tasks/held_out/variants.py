"""Which melodies are copies, excerpts or close variants of one another.

A melody is reduced to its outline: the intervals between the top notes of its chords, with
repeated notes merged. The outline is the same in every key and under every reading of ties and
chords. Two outlines are aligned locally by seed and extend, as in BLAST (Altschul and others,
1990). A matched interval scores about the bits that it takes to guess, and a note that is changed,
added or dropped costs a penalty. Two melodies are variants if their best alignment scores enough
for the shorter one, and more than chance would find in a collection of the size that is searched.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from melogram import runtime
from melogram.arrays import Bools, Floats, Ints, joined, offsets
from melogram.compiled import inline, kernel
from melogram.scores.piece import Piece

# An alignment begins from so many equal intervals in a row.
_SEED = 5
# A seed's later places in one melody add little, and would make a long trill take quadratic time.
_PLACES_OF_A_SEED = 8
# The score of a step that goes on with a scale, any other step, a skip, and a leap past a fourth.
_SCALE, _STEP, _SKIP, _LEAP = 1.25, 2.0, 3.5, 5.0
# The score of an interval that only goes on with a trill or a repeated symbol.
_TRILL = 1.0
_EDIT = 4.0
# An edit replaces at most so many intervals, and is chosen by what matches within so many more.
_LONGEST_EDIT, _LOOK_AHEAD = 3, 8
# The least score of an excerpt; of a variant; its least share of the shorter melody's own score;
# and a score that is enough whatever the lengths.
_EXCERPT, _VARIANT, _SHARE, _PASSAGE = 16.0, 32.0, 0.45, 70.0
# The least score of an opening that two melodies share.
_OPENING = 22.0
# Chance finds more in a larger collection. Past so many intervals, each doubling of it raises the
# least scores of an excerpt, a variant and an opening by so much.
_SMALL_COLLECTION, _PER_DOUBLING = 10_000, 1.5
# What one changed note takes from the score of an excerpt.
_ONE_CHANGE = _EDIT + 2 * _SKIP
_SEEDS_AT_ONCE = 4096


class Links(NamedTuple):
    """Piece `one[i]` is a variant of piece `other[i]`, and their alignment scores `score[i]`."""

    one: Ints
    other: Ints
    score: Floats


class _Outlines(NamedTuple):
    """Distinct outlines, end to end. Outline `i` lies at `first[i]:first[i + 1]`.

    `letters` are compared for a match, and `scores` say what each match is worth. `rises` are the
    semitones that each letter stands for, or 0 for a symbol that is no interval.
    """

    letters: Ints
    rises: Ints
    scores: Floats
    first: Ints
    owner: Ints


def groups(pieces: Sequence[Piece]) -> Ints:
    """Number the pieces so that variants have one number, counting groups in order of appearance.

    A variant of a variant is in the same group.
    """
    root = list(range(len(pieces)))

    def find(piece: int) -> int:
        while root[piece] != piece:
            root[piece] = piece = root[root[piece]]
        return piece

    found = _links(pieces, len(pieces), among_themselves=True)
    for pair in zip(found.one.tolist(), found.other.tolist(), strict=True):
        low, high = sorted(map(find, pair))
        root[high] = low
    return np.unique(np.array([find(it) for it in root], np.int64), return_inverse=True)[1]


def between(pieces: Sequence[Piece], others: Sequence[Piece]) -> Links:
    """Find each pair of a piece and one of the others in which some two voices are variants.

    Here a shared opening is enough, so that how a piece goes on does not hide where it comes from.
    `groups` cannot allow that, because stock openings would chain a whole collection together.
    """
    found = _links([*pieces, *others], len(pieces), among_themselves=False)
    return found._replace(other=found.other - len(pieces))


def _links(pieces: Sequence[Piece], count: int, *, among_themselves: bool) -> Links:
    """Link the first `count` pieces to one another, or else to the rest.

    Among themselves, just enough links are given to connect the pieces that have equal outlines.
    """
    holders: dict[Hashable, list[int]] = defaultdict(list)
    letters: dict[Hashable, Ints] = {}
    symbols: dict[Hashable, int] = {}
    for at, piece in enumerate(pieces):
        for outline, identity in _outlines(piece, symbols):
            holders[identity].append(at)
            letters[identity] = outline
    ones = [[at for at in held if at < count] for held in holders.values()]
    others = [[at for at in held if at >= count] for held in holders.values()]
    if among_themselves:
        ones, others = [held[:1] for held in ones], ones
    sides = np.array([[bool(held) for held in side] for side in (ones, others)], np.bool_)
    outlines = _laid_out(list(letters.values()), intervals=not symbols)
    aligned = _aligned(outlines, sides, np.inf if among_themselves else _OPENING)
    aligned += [(outline, outline, np.inf) for outline in range(len(holders))]
    rows = [
        (one, other, score)
        for left, right, score in aligned
        for one in ones[left]
        for other in others[right]
    ]
    table = np.array(rows).reshape(-1, 3)
    return Links(table[:, 0].astype(np.int64), table[:, 1].astype(np.int64), table[:, 2])


def _outlines(piece: Piece, symbols: dict[Hashable, int]) -> list[tuple[Ints, Hashable]]:
    """Give each voice's outline, with a key that is equal for two voices if they are copies."""
    if piece.symbols is not None:
        numbers = np.array([symbols.setdefault(it, len(symbols)) for it in piece.symbols], np.int64)
        return [(numbers, numbers.tobytes())]
    found: list[tuple[Ints, Hashable]] = []
    for line in piece.lines:
        onsets, tops = line.notes["onset"], line.pitches
        if (under_another := onsets[:-1] == onsets[1:]).any():
            onsets, tops = (np.delete(it, np.flatnonzero(under_another)) for it in (onsets, tops))
        intervals = tops[1:] - tops[:-1]
        outline = intervals[intervals != 0]
        # So little outline does not tell one melody from another.
        details = () if len(outline) >= _SEED else (intervals, np.diff(onsets))
        found.append((outline, tuple(it.tobytes() for it in (outline, *details))))
    return found


def _laid_out(outlines: list[Ints], *, intervals: bool) -> _Outlines:
    sizes, letters = np.array([len(it) for it in outlines], np.int64), joined(outlines)
    first, owner = offsets(sizes), np.repeat(np.arange(len(outlines)), sizes)
    place, rises = np.arange(len(letters)) - first[owner], letters * intervals
    steps = np.abs(rises) <= 2
    scores = np.where(steps, _STEP, np.where(np.abs(rises) <= 5, _SKIP, _LEAP))
    scores[(place >= 1) & steps & np.roll(steps, 1) & (rises * np.roll(rises, 1) > 0)] = _SCALE
    again = letters == np.roll(letters, 2)
    scores[(place >= 3) & again & np.roll(again, 1)] = _TRILL
    return _Outlines(letters, rises, scores, first, owner)


def _aligned(outlines: _Outlines, sides: Bools, opening: float) -> list[tuple[int, int, float]]:
    """List the variants of which the first has `sides[0]` and the second `sides[1]`.

    Two outlines that begin alike need a score of only `opening`.
    """
    letters, _, scores, first, owner = outlines
    places = np.flatnonzero(np.arange(len(letters)) + _SEED <= first[owner + 1])
    # Seeds that share a hash by accident cost a little time, and change no result.
    seeds = np.zeros(len(places), np.int64)
    for offset in range(_SEED):
        seeds = seeds * 4099 + letters[places + offset]
    order = np.argsort(seeds, kind="stable")
    places, seeds = places[order], seeds[order]
    lag = _PLACES_OF_A_SEED
    early = np.ones(len(places), np.bool_)
    early[lag:] = (seeds[lag:] != seeds[:-lag]) | (owner[places[lag:]] != owner[places[:-lag]])
    places, seeds = places[early], seeds[early]

    totals = np.bincount(owner, scores, len(first) - 1)
    margin = _PER_DOUBLING * math.log2(max(sides[1][owner].sum() / _SMALL_COLLECTION, 1))
    as_excerpt = np.clip(totals - _ONE_CHANGE, _EXCERPT + margin, _VARIANT + margin)
    needed = np.clip(_SHARE * totals, as_excerpt, _PASSAGE)
    ones, others = (side[owner[places]] for side in sides)
    lows, highs = (np.searchsorted(seeds[others], seeds[ones], it) for it in ("left", "right"))
    hits, candidates = np.column_stack([places[ones], lows, highs]), places[others]

    def some(low: int) -> list[tuple[int, int, float]]:
        runtime.checkpoint()
        some_hits = hits[low : low + _SEEDS_AT_ONCE]
        return _align_seeds(outlines, needed, opening + margin, some_hits, candidates)

    best: dict[tuple[int, int], float] = {}
    for found in runtime.parallel(some, range(0, len(hits), _SEEDS_AT_ONCE)):
        for one, other, score in found:
            best[one, other] = max(score, best.get((one, other), 0.0))
    return [(*pair, score) for pair, score in best.items()]


@kernel
def _align_seeds(
    outlines: _Outlines, needed: Floats, opening: float, hits: Ints, candidates: Ints
) -> list[tuple[int, int, float]]:
    """Extend each seed both ways, and list the alignments that score what either outline needs.

    A row of `hits` is a place, and the range of `candidates` that begin with the same seed.
    """
    letters, _, _, first, owner = outlines
    found = [(0, 0, 0.0)][:0]
    for hit in range(len(hits)):
        here, one = hits[hit, 0], owner[hits[hit, 0]]
        for there in candidates[hits[hit, 1] : hits[hit, 2]]:
            other = owner[there]
            inside = here > first[one] and there > first[other]
            if one == other or (inside and letters[here - 1] == letters[there - 1]):
                continue
            score = _extend(outlines, here, first[one + 1], there, first[other + 1], 1)
            score += _extend(outlines, here - 1, first[one] - 1, there - 1, first[other] - 1, -1)
            begin_alike = here == first[one] and there == first[other]
            if score >= min(needed[one], needed[other], opening if begin_alike else np.inf):
                found.append((one, other, score))
    return found


@inline
def _extend(outlines: _Outlines, here: int, end: int, there: int, its_end: int, way: int) -> float:
    """Give the best score of an alignment that goes one way from two places, and stops anywhere.

    At each mismatch it takes the edit that looks best, among those after which both melodies have
    moved as far. It gives up once it has fallen two edits below its best.
    """
    score = best = 0.0
    while score >= best - 2 * _EDIT:
        count, gain = _run(outlines, here, end, there, its_end, way, len(outlines.letters))
        here, there, score = here + way * count, there + way * count, score + gain
        best = max(best, score)
        promise, cost, next_here, next_there, rise = -np.inf, np.inf, here, there, 0
        for one in range(here, here + way * min((end - here) * way, _LONGEST_EDIT + 1), way):
            its_rise = 0
            room = min((its_end - there) * way, _LONGEST_EDIT + 1)
            for other in range(there, there + way * room, way):
                if rise == its_rise and outlines.letters[one] == outlines.letters[other]:
                    price = _EDIT * (1.0 if (one - here + other - there) * way <= 4 else 1.5)
                    ahead = _run(outlines, one, end, other, its_end, way, _LOOK_AHEAD)[1] - price
                    if ahead > promise:
                        promise, cost, next_here, next_there = ahead, price, one, other
                its_rise += outlines.rises[other]
            rise += outlines.rises[one]
        here, there, score = next_here, next_there, score - cost
    return best


@inline
def _run(
    outlines: _Outlines, here: int, end: int, there: int, its_end: int, way: int, most: int
) -> tuple[int, float]:
    """Count the letters that match from two places on, up to `most`, and add up their scores."""
    count, score = 0, 0.0
    while count < most and here != end and there != its_end:
        if outlines.letters[here] != outlines.letters[there]:
            break
        count, score = count + 1, score + max(outlines.scores[here], outlines.scores[there])
        here, there = here + way, there + way
    return count, score
