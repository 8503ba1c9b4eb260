"""Simulated annealing over sets of rules and transforms.

A move adds a rule, removes one, swaps one for a neighbour, or turns a transform on or off. The
Metropolis threshold, the least gain that will be accepted, is drawn before a move is scored, so
that most moves are rejected on an upper bound alone. The schedule is measured in occurrences
visited and not in time, so that results are reproducible.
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
_TEMPS, _TRANSFORM_TEMPS = (0.6, 0.15), (0.8, 0.25)
_STAGES = 30
_WORK_PER_CALL = 10_000_000
# The fractions of moves that flip any candidate, remove a rule or flip a transform.
# The other moves are swaps.
_FLIPS, _REMOVALS, _TRANSFORM_FLIPS = 0.7, 0.05, 0.01
# The fraction of swaps that go on to change the transforms to suit the new rule.
_REFITS = 0.03
# A candidate with more occurrences than this is tried less often, as it costs more to try.
_CROWD = 30
# The probability of proposing a candidate that lost 0, 1, 2, or more symbols when last tried.
_ODDS = np.array([1.0, 0.3, 0.05, 0.01])
# The entries of _Walk.tally.
_RANDOM, _GAIN, _BEST, _CHANGED = range(4)


class _Walk(NamedTuple):
    """The state of the annealer, apart from the lattice and the selection.

    Attributes
    ----------
    first, starting
        The rules that begin at position `p` are `starting[first[p]:first[p + 1]]`, longest first.
    outlook : (rules,)
        Each rule's index into _ODDS, from the last time that it was tried.
    best : (rules + transforms,)
        The chosen rules and the active transforms of the best state so far.
    changed, listed
        A list, and a mask, of the entries in which the current state may differ from `best`.
    journal
        The transforms that `_try_refit` has flipped, and may have to flip back.
    tally
        The random generator's state, the current and the best total gain, and `changed`'s length.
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
    """Return the work budget at effort 1.

    It is quadratic in the text's length up to a cap, and linear for very long texts.
    """
    size = len(text.letters)
    work = max(min(60.0 * size**2, 5e7), 200.0 * size)
    return max(8 * work, 3e6) if matches.transforms else work


def anneal(text: Text, allowed: Allowed, effort: float, seed: int) -> StraightLineGrammar:
    """Return the smallest of IRR-MC's grammar and those found by annealing.

    The text is annealed without transforms, and again with them if any are allowed and match. So
    allowing transforms never gives a larger grammar.
    """
    matches = exact_matches(text)
    grammars = [_search(text, matches, effort, seed)] if len(matches.repeats.length) else []
    grammars.append(irr(text, matches.repeats, "mc"))
    if allowed and (matches := find_matches(text, allowed)).transforms:
        grammars.append(_search(text, matches, effort, seed))
    return min(grammars, key=lambda grammar: grammar.size)


def _search(text: Text, matches: Matches, effort: float, seed: int) -> StraightLineGrammar:
    """Anneal from the result of `descend`, cooling geometrically, and return the best grammar."""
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
    temps = np.geomspace(*(_TRANSFORM_TEMPS if matches.transforms else _TEMPS), _STAGES)
    for stage, temp in enumerate(temps, 1):
        while (done := int(selection.tally[WORK])) < (until := int(budget * stage / _STAGES)):
            runtime.checkpoint()
            if not _walk(lattice, selection, walk, temp, min(until, done + _WORK_PER_CALL)):
                lattice = with_room(lattice)
    lattice = selections.move_to(lattice, selection, best[:rules], best[rules:])
    return selections.read(lattice, selection, text, matches)


@inline
def _uniform(walk: _Walk) -> float:
    """Return a uniform random number in (0, 1], from a 64-bit linear congruential generator."""
    walk.tally[_RANDOM] = walk.tally[_RANDOM] * 6364136223846793005 + 1442695040888963407
    return float((((walk.tally[_RANDOM] >> 24) & 0xFFFFFFFFFF) + 1) / 2.0**40)


@inline
def _below(walk: _Walk, count: int) -> int:
    """Return a uniform random integer from 0 to `count - 1`."""
    return math.ceil(_uniform(walk) * count) - 1


@inline
def _mark_changed(walk: _Walk, entry: int) -> None:
    """Record that an entry of the current state may now differ from `walk.best`."""
    if not walk.listed[entry]:
        walk.listed[entry], walk.changed[walk.tally[_CHANGED]] = True, entry
        walk.tally[_CHANGED] += 1


@inline
def _record(lattice: Lattice, selection: Selection, walk: _Walk, entry: int, gain: int) -> None:
    """Account for an accepted flip of `entry`, and save the state if it is the best so far."""
    tally, rules = walk.tally, len(selection.members)
    _mark_changed(walk, entry)
    tally[_GAIN] += gain
    if tally[_GAIN] > tally[_BEST]:
        for at in walk.changed[: tally[_CHANGED]]:
            walk.best[at] = lattice.chosen[at] if at < rules else selection.active[at - rules]
            walk.listed[at] = False
        tally[_BEST], tally[_CHANGED] = tally[_GAIN], 0


@inline
def _neighbour(lattice: Lattice, selection: Selection, walk: _Walk, rule: int) -> int:
    """Propose an unchosen candidate to replace a rule, or return NONE if the proposal is not one.

    The proposal has the same letters as one of the rule's images, or is one of its occurrences with
    either end, or both, moved by a few positions.
    """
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
    """Draw a rule by rejection sampling, favouring those that did well when last tried."""
    rule = _below(walk, len(walk.outlook))
    for _ in range(20):
        if _uniform(walk) <= _ODDS[walk.outlook[rule]]:
            break
        selection.tally[WORK] += 1
        rule = _below(walk, len(walk.outlook))
    return rule


@bare_kernel
def _walk(lattice: Lattice, selection: Selection, walk: _Walk, temp: float, until: int) -> bool:
    """Make Metropolis moves at the temperature `temp` until the work counter reaches `until`.

    Returns False if it stopped early because the lattice needs more slots.
    """
    rules, transforms = len(selection.members), len(selection.active)
    while selection.tally[WORK] < until:
        if not has_room(lattice):
            return False
        selection.tally[WORK] += 2
        kind, needed = _uniform(walk), math.ceil(temp * math.log(_uniform(walk)))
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
    """Replace a rule by a random neighbour, if that gains at least `needed`."""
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
    """Finish a swap, adapting the transforms to it, or undo it if it gains less than `needed`.

    The rule `old` has already been removed, for `gain`. `new` is added, and then each of its
    transforms is activated, and each of `old`'s deactivated, if that shrinks the grammar.
    """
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
            _mark_changed(walk, len(selection.members) + transform)
        else:
            flip_transform(lattice, selection, transform)
    if gain >= needed:
        _mark_changed(walk, old)
        _record(lattice, selection, walk, new, gain)
    else:
        flip_rule(lattice, selection, new)
        flip_rule(lattice, selection, old)
