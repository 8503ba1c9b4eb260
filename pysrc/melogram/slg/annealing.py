"""Simulated annealing over sets of rules and transforms.

A move adds a rule, removes one, swaps one for a neighbour, or turns a transform on or off.
The least gain that will be accepted is drawn before a move is judged, so most are
refused on a bound alone. The clock is the count of occurrences looked at, so results repeat.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram import runtime
from melogram.arrays import Bools, Ints, offsets, ranges
from melogram.compiled import bare_kernel, inline
from melogram.slg import selection as selections
from melogram.slg.descent import descend
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.irr import irr
from melogram.slg.lattice import NONE, Lattice, has_room, with_room
from melogram.slg.matching import Allowed, Matches, exact_matches, find_matches
from melogram.slg.selection import MEMBERS, WORK, Selection, flip_rule, flip_transform, gain_of
from melogram.slg.text import Text

# The first and last temperature, in symbols; a move is larger where there are transforms.
_HEAT, _HEAT_WITH_TRANSFORMS = (0.6, 0.15), (0.8, 0.25)
_STAGES = 30
_WORK_PER_CALL = 10_000_000
# The shares of moves that flip any candidate, remove a rule or flip a transform. The rest swap.
_FLIPS, _REMOVALS, _TRANSFORM_FLIPS = 0.7, 0.05, 0.01
# The share of swaps that go on to change the transforms to suit the new rule.
_REFITS = 0.03
# A candidate with more occurrences than this is tried less often, as it costs more to try.
_CROWD = 30
# So is one that would have lost 1, 2, or 3 or more symbols when it was last tried.
_ODDS = np.array([1.0, 0.3, 0.05, 0.01])
# The entries of _Walk.tally.
_RANDOM, _GAIN, _BEST, _CHANGED = range(4)


class _Walk(NamedTuple):
    """The rules that begin at position `p` are `starting[first[p]:first[p + 1]]`, longest first.

    `best` is the best set so far, with its transforms after its rules. It differs from the present
    one only in some of the `changed` entries, each of which is `listed` once. `outlook` is each
    rule's place in _ODDS, and `journal` is scratch.
    """

    first: Ints
    starting: NDArray[np.int32]
    outlook: NDArray[np.int8]
    best: Bools
    changed: Ints
    listed: Bools
    journal: Ints
    tally: Ints


def _work(text: Text, matches: Matches) -> float:
    """The work of effort 1: thorough for a tune, and at last in proportion to the length."""
    size = len(text.letters)
    work = max(min(60.0 * size**2, 5e7), 200.0 * size)
    return max(8 * work, 3e6) if matches.transforms else work


def anneal(text: Text, allowed: Allowed, effort: float, seed: int) -> StraightLineGrammar:
    """Never larger than IRR-MC's grammar; and with transforms, never larger than without."""
    matches = exact_matches(text)
    found = [_search(text, matches, effort, seed)] if len(matches.repeats.length) else []
    found.append(irr(text, matches.repeats, "mc"))
    if allowed and (matches := find_matches(text, allowed)).transforms:
        found.append(_search(text, matches, effort, seed))
    return min(found, key=lambda grammar: grammar.size)


def _search(text: Text, matches: Matches, effort: float, seed: int) -> StraightLineGrammar:
    lattice, selection = selections.begin(text, matches)
    rules = len(selection.members)
    selection.active[:] = True
    lattice = descend(lattice, selection)
    best = np.append(lattice.chosen[:rules], selection.active)
    counts = (lattice.high - lattice.low)[:rules]
    places = lattice.places[ranges(lattice.low[:rules], counts)]
    walk = _Walk(
        first=offsets(np.bincount(places, minlength=len(text.letters))),
        starting=np.repeat(np.arange(rules, dtype=np.int32), counts)[
            np.argsort(places, kind="stable")
        ],
        outlook=np.zeros(rules, np.int8),
        best=best,
        changed=np.zeros(len(best), np.int64),
        journal=np.zeros(len(matches.transforms) * 2, np.int64),
        listed=np.zeros_like(best),
        tally=np.array([np.random.default_rng(seed).integers(1 << 62), 0, 0, 0]),
    )
    selection.tally[WORK], budget = 0, effort * _work(text, matches)
    heats = np.geomspace(*(_HEAT_WITH_TRANSFORMS if matches.transforms else _HEAT), _STAGES)
    for stage, heat in enumerate(heats, 1):
        while (done := int(selection.tally[WORK])) < (until := int(budget * stage / _STAGES)):
            runtime.checkpoint()
            if not _walk(lattice, selection, walk, heat, min(until, done + _WORK_PER_CALL)):
                lattice = with_room(lattice)
    lattice = selections.move_to(lattice, selection, best[:rules], best[rules:])
    return selections.read(lattice, selection, text, matches)


@inline
def _uniform(walk: _Walk) -> float:
    """From a 64-bit linear congruential generator: more than 0, and at most 1."""
    walk.tally[_RANDOM] = walk.tally[_RANDOM] * 6364136223846793005 + 1442695040888963407
    return float((((walk.tally[_RANDOM] >> 24) & 0xFFFFFFFFFF) + 1) / 2.0**40)


@inline
def _below(walk: _Walk, count: int) -> int:
    return math.ceil(_uniform(walk) * count) - 1


@inline
def _note(walk: _Walk, entry: int) -> None:
    if not walk.listed[entry]:
        walk.listed[entry], walk.changed[walk.tally[_CHANGED]] = True, entry
        walk.tally[_CHANGED] += 1


@inline
def _record(lattice: Lattice, selection: Selection, walk: _Walk, entry: int, gain: int) -> None:
    """Note the last part of a move, and remember the sets if they are the best yet."""
    tally, rules = walk.tally, len(selection.members)
    _note(walk, entry)
    tally[_GAIN] += gain
    if tally[_GAIN] > tally[_BEST]:
        for it in walk.changed[: tally[_CHANGED]]:
            walk.best[it] = lattice.chosen[it] if it < rules else selection.active[it - rules]
            walk.listed[it] = False
        tally[_BEST], tally[_CHANGED] = tally[_GAIN], 0


@inline
def _neighbour(lattice: Lattice, selection: Selection, walk: _Walk, rule: int) -> int:
    """A candidate that is one of a rule's images, or the rule with an end moved; or NONE."""
    images, step = selection.first[rule + 1] - selection.first[rule], 0
    if images and _uniform(walk) < 0.5:
        rule = selection.image[selection.first[rule] + _below(walk, images)]
    else:
        step = 1 + int(-1.2 * math.log(_uniform(walk)))
    start = lattice.places[lattice.low[rule] + _below(walk, lattice.high[rule] - lattice.low[rule])]
    step, way = step if _uniform(walk) < 0.5 else -step, _below(walk, 5)
    length = lattice.length[rule] + step * (way < 4)
    start -= step * (way >= 2)
    if 0 <= start < len(walk.first) - 1:
        low, high = walk.first[start], walk.first[start + 1]
        while low < high:
            middle = (low + high) >> 1
            other = np.int64(walk.starting[middle])
            if lattice.length[other] == length:
                return int(other) if not lattice.chosen[other] else NONE
            low, high = (middle + 1, high) if lattice.length[other] > length else (low, middle)
    return NONE


@inline
def _promising(selection: Selection, walk: _Walk) -> int:
    rule = _below(walk, len(walk.outlook))
    for _ in range(20):
        if _uniform(walk) <= _ODDS[walk.outlook[rule]]:
            break
        selection.tally[WORK] += 1
        rule = _below(walk, len(walk.outlook))
    return rule


@bare_kernel
def _walk(lattice: Lattice, selection: Selection, walk: _Walk, heat: float, until: int) -> bool:
    """Make moves until the work is done. False if the lattice needs more room first."""
    rules, transforms = len(selection.members), len(selection.active)
    while selection.tally[WORK] < until:
        if not has_room(lattice):
            return False
        selection.tally[WORK] += 2
        kind, needed = _uniform(walk), math.ceil(heat * math.log(_uniform(walk)))
        if transforms and kind > 1 - _TRANSFORM_FLIPS:
            transform = _below(walk, transforms)
            gain = flip_transform(lattice, selection, transform)
            if gain >= needed:
                _record(lattice, selection, walk, rules + transform, gain)
            else:
                flip_transform(lattice, selection, transform)
            continue
        if kind < _FLIPS or not selection.tally[MEMBERS]:
            rule = _promising(selection, walk)
        else:
            rule = selection.members[_below(walk, selection.tally[MEMBERS])]
        if _uniform(walk) * (lattice.high[rule] - lattice.low[rule]) > _CROWD:
            continue
        if kind < _FLIPS + _REMOVALS or not lattice.chosen[rule]:
            gain = gain_of(lattice, selection, rule, needed)
            walk.outlook[rule] = min(max(-gain, 0), len(_ODDS) - 1)
            if gain >= needed:
                _record(lattice, selection, walk, rule, flip_rule(lattice, selection, rule))
        else:
            _try_swap(lattice, selection, walk, rule, needed)
    return True


@inline
def _try_swap(lattice: Lattice, selection: Selection, walk: _Walk, rule: int, needed: int) -> None:
    other = _neighbour(lattice, selection, walk, rule)
    if other == NONE:
        return
    gain = flip_rule(lattice, selection, rule)
    if len(selection.active) and _uniform(walk) < _REFITS:
        _try_refit(lattice, selection, walk, rule, other, gain, needed)
        return
    if gain_of(lattice, selection, other, needed - gain) < needed - gain:
        flip_rule(lattice, selection, rule)
        return
    _record(lattice, selection, walk, rule, gain)
    _record(lattice, selection, walk, other, flip_rule(lattice, selection, other))
    walk.outlook[rule] = walk.outlook[other] = 0


@inline
def _try_refit(
    lattice: Lattice, selection: Selection, walk: _Walk, old: int, new: int, gain: int, needed: int
) -> None:
    """With `old` gone, add `new`; turn on its transforms, and off those of `old`, if it pays."""
    gain += flip_rule(lattice, selection, new)
    flipped = 0
    for rule in (new, old):
        for transform in selection.transform[selection.first[rule] : selection.first[rule + 1]]:
            if selection.active[transform] == (rule == old):
                more = flip_transform(lattice, selection, transform)
                if more > 0:
                    walk.journal[flipped], flipped, gain = transform, flipped + 1, gain + more
                else:
                    flip_transform(lattice, selection, transform)
    for transform in walk.journal[:flipped]:
        if gain >= needed:
            _note(walk, len(selection.members) + transform)
        else:
            flip_transform(lattice, selection, transform)
    if gain >= needed:
        _note(walk, old)
        _record(lattice, selection, walk, new, gain)
    else:
        flip_rule(lattice, selection, new)
        flip_rule(lattice, selection, old)
