"""The state of a search over rules and transforms together. Gains are measured in |G|.

An image is chosen in the lattice exactly while some chosen rule produces it under some active
transform. So adding or removing one rule or one transform can take several moves in the lattice.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Ints, offsets
from melogram.compiled import bare_kernel, inline
from melogram.slg import moves
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.lattice import (
    SLOTS_USED,
    Lattice,
    empty_lattice,
    grammar_of,
    has_room,
    in_turn,
    read_paths,
)
from melogram.slg.matching import Matches
from melogram.slg.text import Text

# The entries of Selection.tally. WORK counts occurrences looked at, and stands in for time.
MEMBERS, WORK = range(2)
_OVERHEAD = 4


class Selection(NamedTuple):
    """The chosen rules, the active transforms, and the images that they produce.

    Attributes
    ----------
    first, transform, image
        For each `k` in `first[c]:first[c + 1]`, rule `c` produces `image[k]` under `transform[k]`.
    support : (candidates,)
        The number of pairs of a chosen rule and an active transform that produce each image.
    active, price : (transforms,)
        Whether each transform is in use, and what its definition adds to |G|.
    members, place : (rules,)
        The chosen rules are `members[:tally[MEMBERS]]`, and `place` is each one's index there.
    tally
        Counters, indexed by MEMBERS and WORK.
    """

    first: Ints
    transform: Ints
    image: Ints
    support: Ints
    active: Bools
    price: Ints
    members: Ints
    place: Ints
    tally: Ints


def begin(text: Text, matches: Matches) -> tuple[Lattice, Selection]:
    """Return the initial state of a search, with no rule chosen and no transform active."""
    lattice = empty_lattice(text, matches.repeats, matches.ranks)
    rules = int(lattice.has_body.sum())
    source, transform, image = matches.links.T.copy()
    return lattice, Selection(
        first=offsets(np.bincount(source, minlength=rules)),
        transform=transform,
        image=image,
        support=np.zeros_like(lattice.cost),
        active=np.zeros(len(matches.transforms), np.bool_),
        price=np.array([it.size for it in matches.transforms], np.int64),
        members=np.zeros(rules, np.int64),
        place=np.zeros(rules, np.int64),
        tally=np.zeros(2, np.int64),
    )


def move_to(lattice: Lattice, selection: Selection, rules: Bools, transforms: Bools) -> Lattice:
    """Set the chosen rules and the active transforms to two masks, and return the lattice."""
    for transform in np.flatnonzero(selection.active != transforms).tolist():
        flip_transform(lattice, selection, transform)
    order = np.flatnonzero(lattice.chosen[: len(rules)] != rules)
    return in_turn(lattice, order, lambda grown, rest: _flip_all(grown, selection, rest))


def read(
    lattice: Lattice, selection: Selection, text: Text, matches: Matches
) -> StraightLineGrammar:
    """Return the grammar of the current state.

    If several transforms produce an image, the one that produces most of the images in use is
    taken.
    """
    rules, edges, first = read_paths(lattice, text)
    source, transform, image = matches.links.T
    live = np.flatnonzero(
        lattice.chosen[source] & selection.active[transform] & np.isin(image, edges)
    )
    popularity = np.bincount(transform[live], minlength=len(selection.active))
    live = live[np.lexsort((transform[live], popularity[transform[live]]))]
    meant, change = np.arange(len(lattice.chosen) + 1), np.full(len(lattice.chosen) + 1, -1)
    meant[image[live]], change[image[live]] = source[live], transform[live]
    at = np.maximum(edges, -1)
    grammar = grammar_of(text, rules, np.where(edges < 0, edges, meant[at]), first)
    return replace(grammar, transforms=tuple(matches.transforms), changes=change[at]).renumbered()


@inline
def _count_work(lattice: Lattice, selection: Selection, candidate: int, passes: int) -> None:
    """Add the cost of `passes` passes over a candidate's occurrences to the work counter."""
    selection.tally[WORK] += passes * (lattice.high[candidate] - lattice.low[candidate] + _OVERHEAD)


@inline
def _add_support(lattice: Lattice, selection: Selection, image: int, more: int) -> int:
    """Add `more`, which is 1 or -1, to an image's support, and return the gain.

    The image is added to the lattice when it gains its first support, and removed when it has none.
    """
    selection.support[image] += more
    if (selection.support[image] > 0) == lattice.chosen[image]:
        return 0
    _count_work(lattice, selection, image, 8)
    return moves.toggle(lattice, image)


@bare_kernel
def flip_rule(lattice: Lattice, selection: Selection, rule: int) -> int:
    """Add or remove a rule, and return the gain. To add one, the lattice must have room."""
    _count_work(lattice, selection, rule, 8)
    selection.tally[WORK] += lattice.length[rule]
    more = -1 if lattice.chosen[rule] else 1
    gain = moves.toggle(lattice, rule) - more
    for link in range(selection.first[rule], selection.first[rule + 1]):
        if selection.active[selection.transform[link]]:
            gain += _add_support(lattice, selection, selection.image[link], more)
    members, count = selection.members, selection.tally[MEMBERS]
    at, moved = (count, rule) if more > 0 else (selection.place[rule], members[count - 1])
    members[at], selection.place[moved], selection.tally[MEMBERS] = moved, at, count + more
    return gain


@bare_kernel
def flip_transform(lattice: Lattice, selection: Selection, transform: int) -> int:
    """Activate a transform, or deactivate it if it is active, and return the gain."""
    more = -1 if selection.active[transform] else 1
    gain = -more * selection.price[transform]
    selection.active[transform] = more > 0
    selection.tally[WORK] += selection.tally[MEMBERS]
    for rule in selection.members[: selection.tally[MEMBERS]]:
        for link in range(selection.first[rule], selection.first[rule + 1]):
            if selection.transform[link] == transform:
                gain += _add_support(lattice, selection, selection.image[link], more)
    return int(gain)


@bare_kernel
def gain_of(lattice: Lattice, selection: Selection, rule: int, needed: int) -> int:
    """Return the gain from adding a rule, or from removing it if it is chosen, without doing so.

    If a cheap upper bound shows that the gain is less than `needed`, that bound is returned
    instead.
    """
    adding, alone, most, body = not lattice.chosen[rule], True, 0, 0
    if adding:
        most, body = moves.bounds(lattice, rule)
        _count_work(lattice, selection, rule, 1)
    for link in range(selection.first[rule], selection.first[rule + 1]):
        image = selection.image[link]
        if selection.active[selection.transform[link]] and not (adding and lattice.chosen[image]):
            alone = False
            if adding:
                most += moves.bounds(lattice, image)[0]
                _count_work(lattice, selection, image, 1)
    if adding and most - body - 1 < needed:
        return most - body - 1
    if not alone:
        gain = flip_rule(lattice, selection, rule)
        flip_rule(lattice, selection, rule)
        return gain
    _count_work(lattice, selection, rule, 4)
    saved = moves.saving(lattice, rule)
    if adding and saved - body - 1 < needed:
        return saved - body - 1
    selection.tally[WORK] += lattice.length[rule] * adding
    worth = saved - moves.body_cost(lattice, rule) - 1
    return worth if adding else -worth


@bare_kernel
def _flip_all(lattice: Lattice, selection: Selection, rules: Ints) -> int:
    """Flip each rule in turn, and return how many were flipped before the slots ran out."""
    for done, rule in enumerate(rules):
        if not has_room(lattice):
            return done
        flip_rule(lattice, selection, rule)
    return len(rules)


@bare_kernel
def survey(lattice: Lattice, selection: Selection, rules: Ints, gains: Ints, needed: int) -> None:
    """Set `gains[i]` to `gain_of` the rule `rules[i]`.

    The lattice must have room for one more rule. Slots that a trial takes are released again.
    """
    used = lattice.tally[SLOTS_USED]
    for at, rule in enumerate(rules):
        had_slots = lattice.slot[rule] != 0
        gains[at] = gain_of(lattice, selection, rule, needed)
        if not had_slots:
            lattice.slot[rule], lattice.tally[SLOTS_USED] = 0, used
