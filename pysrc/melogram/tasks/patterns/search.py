"""From a piece's rules to its patterns, each chosen for what it saves beyond those before it."""

import heapq
from collections import Counter
from itertools import combinations, pairwise

import numpy as np

from melogram import runtime
from melogram.arrays import Bools
from melogram.scores.piece import Piece
from melogram.slg.methods import Search
from melogram.tasks.compressing.inputs import Input
from melogram.tasks.patterns import motifs
from melogram.tasks.patterns.sections import Shift, sections
from melogram.tasks.patterns.surface import NO_MOVE, Candidate, Surface

VIEWPOINT = "diatonic-interval+onset-interval"
_MOST_SEEDS, _MOST_SHIFTS, _MOST_USES = 120, 300, 30
# A pattern must save this share of the bits of what has not been explained as a section.
LEAST_SHARE = 0.02
# Sections that save this share of all the bits are taken before any motif.
_SECTION_SHARE = 0.04


def find(
    piece: Piece, search: Search, top: int | None, share: float
) -> list[tuple[float, Candidate]]:
    """The patterns that save most, and their bits. A subject comes first, whatever it saves."""
    surface, uses = Surface.of(piece), _uses(piece, search)
    fresh = np.ones(len(piece), np.bool_)
    bits = surface.move_bits + surface.gap_bits
    blocks = list(sections(surface, _shifts(surface, uses)))
    if len(piece.voices) == 1:
        blocks = [it for it in blocks if len(it.occurrences[0].notes) > motifs.LONGEST]
    subject = motifs.subject(surface, fresh)
    first = _choose(surface, [subject] if subject else [], fresh.copy(), -np.inf)
    chosen = _choose(surface, blocks, fresh, _SECTION_SHARE * bits.sum())
    for occurrence in subject.occurrences if subject else ():
        fresh[occurrence.notes] = False
    found = runtime.parallel(
        lambda seed: motifs.motif(surface, *seed, fresh), _seeds(surface, uses, fresh)
    )
    rest = [it for it in blocks if not any(it is other for _, other in chosen)]
    least = 0.0 if top else share * bits[fresh].sum()
    chosen += _choose(surface, found + rest, fresh, least)
    return (first + sorted(chosen, key=lambda pair: -pair[0]))[:top]


def _uses(piece: Piece, search: Search) -> dict[str, list[tuple[int, int]]]:
    """Each rule's occurrences, as the first and the last note's place in the piece."""
    compression = Input.of_pieces(piece.name, [piece], VIEWPOINT).compress(search, False)
    firsts = np.searchsorted(piece.notes["voice"], list(piece.voices)).tolist()
    uses: dict[str, list[tuple[int, int]]] = {name: [] for name in compression.names}
    for rule, _, _, string, low, high in compression.places():
        uses[compression.names[rule]].append((firsts[string] + low, firsts[string] + high + 1))
    return uses


def _shifts(surface: Surface, uses: dict[str, list[tuple[int, int]]]) -> dict[Shift, str]:
    """The distances in time and pitch at which most notes recur."""
    steps, votes, rules = surface.piece.notes["step"], Counter[Shift](), dict[Shift, str]()
    for rule, places in sorted(uses.items(), key=lambda it: it[1][0][0] - it[1][0][1]):
        starts = sorted((int(surface.times[low]), int(steps[low])) for low, _ in places)
        pairs = combinations(starts, 2) if len(starts) <= _MOST_USES else pairwise(starts)
        for (time, step), (later, other) in pairs:
            if later > time:
                votes[later - time, other - step] += places[0][1] - places[0][0]
                rules.setdefault((later - time, other - step), rule)
    return {shift: rules[shift] for shift, _ in votes.most_common(_MOST_SHIFTS)}


def _seeds(
    surface: Surface, uses: dict[str, list[tuple[int, int]]], fresh: Bools
) -> list[tuple[str, int, int]]:
    """The first use of the rules that cover most; and each voice's opening, which is no rule."""
    sums, seeds = np.append(0, np.cumsum(surface.move_bits + surface.gap_bits)), []
    for rule, places in uses.items():
        new = [(low, high) for low, high in places if fresh[low]]
        if len(new) > 1 and new[0][1] - new[0][0] >= motifs.SHORTEST:
            low, high = min(new, key=lambda place: surface.times[place[0]])
            worth = (len(new) - 1) * (sums[high] - sums[low])
            seeds.append((-worth, rule, low, min(high, low + motifs.LONGEST)))
    ends = np.flatnonzero(surface.moves == NO_MOVE).tolist()
    openings = [
        ("", low, low + length)
        for low, end in zip([0, *(it + 1 for it in ends)], ends, strict=False)
        for length in (4, 8)
        if low + length <= end
    ]
    return [seed[1:] for seed in sorted(seeds)[:_MOST_SEEDS]] + openings[:_MOST_SEEDS]


def _savings(surface: Surface, candidate: Candidate, fresh: Bools) -> list[float]:
    return [
        max(float(it.bits[fresh[it.notes]].sum()) - surface.pointer_bits, 0.0)
        for it in candidate.occurrences
    ]


def _choose(
    surface: Surface, candidates: list[Candidate], fresh: Bools, least: float
) -> list[tuple[float, Candidate]]:
    """Take the best in turn. The notes that each explains are no longer `fresh`."""
    heap, chosen = [(-np.inf, at) for at in range(len(candidates))], []
    while heap and -heap[0][0] > least:
        promised, at = heapq.heappop(heap)
        candidate = candidates[at]
        savings = _savings(surface, candidate, fresh)
        gain = sum(savings) - max(savings)
        if gain != -promised:
            heapq.heappush(heap, (-gain, at))
            continue
        chosen.append((gain, candidate))
        model = int(np.argmax(savings))
        for index, occurrence in enumerate(candidate.occurrences):
            fresh[occurrence.notes] &= index == model and candidate.kind == "section"
    return chosen
