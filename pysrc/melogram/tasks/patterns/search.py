"""Discovering a piece's patterns, starting from the rules of its straight-line grammar.

Patterns are chosen greedily, each for the bits that it saves beyond those chosen before it. The
mask `unexplained` marks the notes that are still available to save bits on.
"""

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
# A pattern must save this fraction of the bits that the sections and the subject leave.
LEAST_SHARE = 0.02
# Sections that save this fraction of all the bits are taken before any motif.
_SECTION_FRACTION = 0.04


def find(
    piece: Piece, search: Search, top: int | None, fraction: float
) -> list[tuple[float, Candidate]]:
    """Return (bits saved, pattern) for a piece's best patterns, in decreasing order of bits.

    A fugue subject comes first, whatever it saves. With `top`, at most that many are returned.
    Without it, a motif must save `fraction` of the bits that the sections and the subject leave.
    """
    surface, uses = Surface.of(piece), _uses(piece, search)
    unexplained = np.ones(len(piece), np.bool_)
    bits = surface.move_bits + surface.gap_bits
    repeats = list(sections(surface, _shifts(surface, uses)))
    if len(piece.voices) == 1:
        repeats = [it for it in repeats if len(it.occurrences[0].notes) > motifs.LONGEST]
    subject = motifs.subject(surface, unexplained)
    first = _choose(surface, [subject] if subject else [], unexplained.copy(), -np.inf)
    chosen = _choose(surface, repeats, unexplained, _SECTION_FRACTION * bits.sum())
    for occurrence in subject.occurrences if subject else ():
        unexplained[occurrence.notes] = False
    grown = runtime.parallel(
        lambda seed: motifs.motif(surface, *seed, unexplained), _seeds(surface, uses, unexplained)
    )
    rest = [it for it in repeats if not any(it is other for _, other in chosen)]
    least = 0.0 if top else fraction * bits[unexplained].sum()
    chosen += _choose(surface, grown + rest, unexplained, least)
    return (first + sorted(chosen, key=lambda pair: -pair[0]))[:top]


def _uses(piece: Piece, search: Search) -> dict[str, list[tuple[int, int]]]:
    """Map each rule to its occurrences, as the indices of their first and last notes."""
    compression = Input.of_pieces(piece.name, [piece], VIEWPOINT).compress(search, False)
    firsts = np.searchsorted(piece.notes["voice"], list(piece.voices)).tolist()
    uses: dict[str, list[tuple[int, int]]] = {name: [] for name in compression.names}
    for rule, _, _, string, low, high in compression.places():
        uses[compression.names[rule]].append((firsts[string] + low, firsts[string] + high + 1))
    return uses


def _shifts(surface: Surface, uses: dict[str, list[tuple[int, int]]]) -> dict[Shift, str]:
    """Return the translations in time and pitch under which the most notes recur.

    Each is a vector between two occurrences of a rule, and is mapped to the longest such rule.
    """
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
    surface: Surface, uses: dict[str, list[tuple[int, int]]], unexplained: Bools
) -> list[tuple[str, int, int]]:
    """Return (rule, low, high) for each range of moves from which to grow a motif.

    They are the earliest unexplained occurrences of the rules that save most, and the openings of
    the voices, whose rule is ''.
    """
    sums, seeds = np.append(0, np.cumsum(surface.move_bits + surface.gap_bits)), []
    for rule, places in uses.items():
        new = [(low, high) for low, high in places if unexplained[low]]
        if len(new) > 1 and new[0][1] - new[0][0] >= motifs.SHORTEST:
            low, high = min(new, key=lambda place: surface.times[place[0]])
            saving = (len(new) - 1) * (sums[high] - sums[low])
            seeds.append((-saving, rule, low, min(high, low + motifs.LONGEST)))
    ends = np.flatnonzero(surface.moves == NO_MOVE).tolist()
    openings = [
        ("", low, low + length)
        for low, end in zip([0, *(it + 1 for it in ends)], ends, strict=False)
        for length in (4, 8)
        if low + length <= end
    ]
    return [seed[1:] for seed in sorted(seeds)[:_MOST_SEEDS]] + openings[:_MOST_SEEDS]


def _savings(surface: Surface, candidate: Candidate, unexplained: Bools) -> list[float]:
    """Return the bits that each occurrence saves on unexplained notes, less its pointer's cost."""
    return [
        max(float(it.bits[unexplained[it.notes]].sum()) - surface.pointer_bits, 0.0)
        for it in candidate.occurrences
    ]


def _choose(
    surface: Surface, candidates: list[Candidate], unexplained: Bools, least: float
) -> list[tuple[float, Candidate]]:
    """Choose candidates greedily while they save over `least` bits, and update `unexplained`.

    A candidate's best occurrence is the model for the others, and saves nothing. The model of a
    section stays unexplained, so that motifs can be found within it. Savings are recomputed lazily,
    when a candidate reaches the top of the heap.
    """
    heap, chosen = [(-np.inf, at) for at in range(len(candidates))], []
    while heap and -heap[0][0] > least:
        priority, at = heapq.heappop(heap)
        candidate = candidates[at]
        savings = _savings(surface, candidate, unexplained)
        gain = sum(savings) - max(savings)
        if gain != -priority:
            heapq.heappush(heap, (-gain, at))
            continue
        chosen.append((gain, candidate))
        model = int(np.argmax(savings))
        for index, occurrence in enumerate(candidate.occurrences):
            unexplained[occurrence.notes] &= index == model and candidate.kind == "section"
    return chosen
