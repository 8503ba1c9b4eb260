"""A set of rules and a set of transforms, over a lattice. Gains here are in |G|.

An image is chosen just while some chosen rule gives it under some active transform. So one move of
a rule or a transform can be several moves in the lattice.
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
    """Rule `c` gives `image[k]` under `transform[k]`, for `k` in `first[c]:first[c + 1]`.

    `givers` counts the ways in which each image is given now. `members` lists the chosen rules,
    and `place` is each one's place in that list. `price` is what each transform adds to |G|.
    """

    first: Ints
    transform: Ints
    image: Ints
    givers: Ints
    active: Bools
    price: Ints
    members: Ints
    place: Ints
    tally: Ints


def begin(text: Text, matches: Matches) -> tuple[Lattice, Selection]:
    """No rule and no transform."""
    lattice = empty_lattice(text, matches.repeats, matches.ranks)
    rules = int(lattice.bodied.sum())
    source, transform, image = matches.links.T.copy()
    return lattice, Selection(
        first=offsets(np.bincount(source, minlength=rules)),
        transform=transform,
        image=image,
        givers=np.zeros_like(lattice.cost),
        active=np.zeros(len(matches.transforms), np.bool_),
        price=np.array([it.size for it in matches.transforms], np.int64),
        members=np.zeros(rules, np.int64),
        place=np.zeros(rules, np.int64),
        tally=np.zeros(2, np.int64),
    )


def move_to(lattice: Lattice, selection: Selection, rules: Bools, transforms: Bools) -> Lattice:
    """Go to other sets."""
    for transform in np.flatnonzero(selection.active != transforms).tolist():
        flip_transform(lattice, selection, transform)
    order = np.flatnonzero(lattice.chosen[: len(rules)] != rules)
    return in_turn(lattice, order, lambda it, rest: _flip_all(it, selection, rest))


def read(
    lattice: Lattice, selection: Selection, text: Text, matches: Matches
) -> StraightLineGrammar:
    """The grammar. An image that is given in several ways takes the transform that gives most."""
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
def _spend(lattice: Lattice, selection: Selection, candidate: int, passes: int) -> None:
    selection.tally[WORK] += passes * (lattice.high[candidate] - lattice.low[candidate] + _OVERHEAD)


@inline
def _give(lattice: Lattice, selection: Selection, image: int, more: int) -> int:
    selection.givers[image] += more
    if (selection.givers[image] > 0) == lattice.chosen[image]:
        return 0
    _spend(lattice, selection, image, 8)
    return moves.toggle(lattice, image)


@bare_kernel
def flip_rule(lattice: Lattice, selection: Selection, rule: int) -> int:
    """Add or remove a rule, and return the gain. To add one, the lattice must have room."""
    _spend(lattice, selection, rule, 8)
    selection.tally[WORK] += lattice.length[rule]
    more = -1 if lattice.chosen[rule] else 1
    gain = moves.toggle(lattice, rule) - more
    for link in range(selection.first[rule], selection.first[rule + 1]):
        if selection.active[selection.transform[link]]:
            gain += _give(lattice, selection, selection.image[link], more)
    members, count = selection.members, selection.tally[MEMBERS]
    at, moved = (count, rule) if more > 0 else (selection.place[rule], members[count - 1])
    members[at], selection.place[moved], selection.tally[MEMBERS] = moved, at, count + more
    return gain


@bare_kernel
def flip_transform(lattice: Lattice, selection: Selection, transform: int) -> int:
    """Make a transform active or not, and return the gain."""
    more = -1 if selection.active[transform] else 1
    gain = -more * selection.price[transform]
    selection.active[transform] = more > 0
    selection.tally[WORK] += selection.tally[MEMBERS]
    for rule in selection.members[: selection.tally[MEMBERS]]:
        for link in range(selection.first[rule], selection.first[rule + 1]):
            if selection.transform[link] == transform:
                gain += _give(lattice, selection, selection.image[link], more)
    return int(gain)


@bare_kernel
def gain_of(lattice: Lattice, selection: Selection, rule: int, needed: int) -> int:
    """What flipping a rule would gain; or a bound on that, if the bound is less than `needed`."""
    adding, alone, most, own = not lattice.chosen[rule], True, 0, 0
    if adding:
        most, own = moves.bounds(lattice, rule)
        _spend(lattice, selection, rule, 1)
    for link in range(selection.first[rule], selection.first[rule + 1]):
        image = selection.image[link]
        if selection.active[selection.transform[link]] and not (adding and lattice.chosen[image]):
            alone = False
            if adding:
                most += moves.bounds(lattice, image)[0]
                _spend(lattice, selection, image, 1)
    if adding and most - own - 1 < needed:
        return most - own - 1
    if not alone:
        gain = flip_rule(lattice, selection, rule)
        flip_rule(lattice, selection, rule)
        return gain
    _spend(lattice, selection, rule, 4)
    saved = moves.saving(lattice, rule)
    if adding and saved - own - 1 < needed:
        return saved - own - 1
    selection.tally[WORK] += lattice.length[rule] * adding
    worth = saved - moves.own_cost(lattice, rule) - 1
    return worth if adding else -worth


@bare_kernel
def _flip_all(lattice: Lattice, selection: Selection, rules: Ints) -> int:
    for done, rule in enumerate(rules):
        if not has_room(lattice):
            return done
        flip_rule(lattice, selection, rule)
    return len(rules)


@bare_kernel
def survey(lattice: Lattice, selection: Selection, rules: Ints, gains: Ints, needed: int) -> None:
    """`gain_of` for some rules. The lattice must have room, and still has afterwards."""
    used = lattice.tally[SLOTS_USED]
    for at, rule in enumerate(rules):
        had_slots = lattice.slot[rule] != 0
        gains[at] = gain_of(lattice, selection, rule, needed)
        if not had_slots:
            lattice.slot[rule], lattice.tally[SLOTS_USED] = 0, used
