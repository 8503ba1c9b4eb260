"""A place in the lattice of constituent sets, with its minimal grammar parsing.

Each string of the text and each chosen constituent is a *body*: a window of the text, parsed as a
shortest path whose edges are letters and occurrences of chosen constituents. Bodies are numbered
like the candidates, with the text's strings after them. This module holds that state and parses
bodies from scratch; `moves` changes it a constituent at a time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Ints, joined, offsets
from melogram.compiled import bare_kernel, inline
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.repeats import Repeats
from melogram.slg.text import Text

NONE = -1
FAR = 1 << 60
# A trail lists the blocks of positions that a move has looked at. Blocks are the nodes of a binary
# tree, whose leaves hold 2 ** BLOCK_BITS positions each.
BLOCK_BITS = 3
# A slot's distance is its own entry plus the `lift` of its run of 2 ** LIFT_BITS slots, so that a
# long stretch of distances can be shifted quickly.
LIFT_BITS = 8
# The entries of Lattice.tally.
SLOTS_USED, LONGEST, TRAIL_SIZE, TRAIL_STAMP = range(4)


class Lattice(NamedTuple):
    """The arrays that the kernels share.

    Candidates: `low`, `high` and `places` are as in Repeats. An edge costs `cost` of its
    candidate, or `letter_cost` at its position. A candidate that is not `bodied` is an image: a
    transformed reference to some other. A body may use only candidates of lower `rank`, which is
    the length of the rule referred to, so that no rule can come to contain itself.

    Edges: the chosen constituents that end at position `z` are `longest[z]`, its `shorter`, and so
    on. `reach` is a tree of minima over the start of the longest edge into each position.

    Bodies: body `b` is `length[b]` letters from `origin[b]`. The cost of reaching its `k`th
    position is `distance_at` `slot[b] + k`. The slots of all bodies at position `p` are `host[p]`,
    its `next_slot`, and so on; `owner` gives a slot's body. Slot 0 onwards is scratch.

    The rest is scratch for `moves`.
    """

    low: Ints
    high: Ints
    places: Ints
    cost: Ints
    letter_cost: Ints
    chosen: Bools
    bodied: Bools
    rank: Ints
    longest: Ints
    shorter: Ints
    reach: Ints
    origin: Ints
    length: Ints
    slot: Ints
    distance: Ints
    lift: Ints
    owner: Ints
    next_slot: Ints
    host: Ints
    tally: Ints
    first_hit: Ints
    next_hit: Ints
    hit_bodies: Ints
    changes: Ints
    trail: Ints
    trail_stamp: Ints


def empty_lattice(text: Text, repeats: Repeats, image_ranks: Ints | None = None) -> Lattice:
    """The top of the lattice, where nothing is chosen.

    The last candidates are images, if their ranks are given. They cost 2, and all else costs 1.
    """
    image_ranks = np.zeros(0, np.int64) if image_ranks is None else image_ranks
    bodied = np.arange(len(repeats.length)) < len(repeats.length) - len(image_ranks)
    size, candidates = len(text.letters), len(repeats.length)
    bodies, leaves = candidates + text.strings, 1 << size.bit_length()
    scratch = int(repeats.length.max(initial=0)) + 1
    slots, blocks = scratch + 4 * size, 2 << (size >> BLOCK_BITS).bit_length()
    lattice = Lattice(
        low=repeats.low,
        high=repeats.high,
        places=repeats.places,
        cost=2 - bodied.astype(np.int64),
        letter_cost=np.ones(size, np.int64),
        chosen=np.zeros(candidates, np.bool_),
        bodied=bodied,
        rank=joined([repeats.length[bodied], image_ranks, np.full(text.strings, FAR)]),
        longest=np.full(size, NONE),
        shorter=np.full(candidates, NONE),
        reach=np.full(2 * leaves, FAR),
        origin=np.append(repeats.places[repeats.low], text.first[:-1]),
        length=np.append(repeats.length, np.diff(text.first) - 1),
        slot=np.zeros(bodies, np.int64),
        distance=np.zeros(slots, np.int64),
        lift=np.zeros((slots >> LIFT_BITS) + 1, np.int64),
        owner=np.zeros(slots, np.int64),
        next_slot=np.zeros(slots, np.int64),
        host=np.full(size, NONE),
        tally=np.array([0, scratch, 0, 0]),
        first_hit=np.full(bodies, NONE),
        next_hit=np.zeros(slots, np.int64),
        hit_bodies=np.zeros(bodies, np.int64),
        changes=np.zeros((size + 2, 2), np.int64),
        trail=np.zeros(blocks, np.int64),
        trail_stamp=np.full(blocks, NONE),
    )
    reparse(lattice)
    return lattice


def in_turn(lattice: Lattice, order: Ints, work: Callable[[Lattice, Ints], int]) -> Lattice:
    """Work through `order`, given a kernel that says how far it came before it ran out of room."""
    while len(order):
        lattice = with_room(lattice)
        order = order[work(lattice, order) :]
    return lattice


def with_room(lattice: Lattice) -> Lattice:
    """The same lattice, sure to have slots for one more constituent."""
    if has_room(lattice):
        return lattice
    reparse(lattice)
    more = (0, max(0, 3 * int(lattice.tally[SLOTS_USED]) - len(lattice.owner)))
    return lattice._replace(
        distance=np.pad(lattice.distance, more),
        lift=np.pad(lattice.lift, (0, (more[1] >> LIFT_BITS) + 1)),
        owner=np.pad(lattice.owner, more),
        next_slot=np.pad(lattice.next_slot, more),
        next_hit=np.pad(lattice.next_hit, more),
    )


@inline
def distance_at(lattice: Lattice, slot: int) -> int:
    return int(lattice.distance[np.uint64(slot)] + lattice.lift[np.uint64(slot >> LIFT_BITS)])


@inline
def shift_distances(lattice: Lattice, low: int, high: int, amount: int) -> None:
    """Add to the distances of the slots `low:high`."""
    first, last = (low >> LIFT_BITS) + 1, high >> LIFT_BITS
    for slot in range(np.uint64(low), np.uint64(min(first << LIFT_BITS, high))):
        lattice.distance[slot] += amount
    for run in range(np.uint64(first), np.uint64(last)):
        lattice.lift[run] += amount
    for slot in range(np.uint64(max(first, last) << LIFT_BITS), np.uint64(high)):
        lattice.distance[slot] += amount


@inline
def has_room(lattice: Lattice) -> bool:
    """Whether the longest candidate could be given slots."""
    return bool(lattice.tally[SLOTS_USED] + lattice.tally[LONGEST] < len(lattice.owner))


@bare_kernel
def parse_body(lattice: Lattice, body: int, slot: int) -> int:
    """Write a body's distances from `slot` on, and return the last."""
    origin, length, distance = lattice.origin[body], lattice.length, lattice.distance
    distance[slot] = best = 0
    for step in range(1, length[body] + 1):
        best += lattice.letter_cost[origin + step - 1]
        rule = lattice.longest[origin + step]
        while rule != NONE:
            if length[rule] <= step and lattice.rank[rule] < lattice.rank[body]:
                best = min(best, distance[slot + step - length[rule]] + lattice.cost[rule])
            rule = lattice.shorter[rule]
        distance[slot + step] = best
    for step in range(slot, slot + length[body] + 1):
        distance[step] -= lattice.lift[step >> LIFT_BITS]
    return int(best)


@bare_kernel
def open_body(lattice: Lattice, body: int) -> None:
    """Parse a body into slots of its own, and list them at their positions."""
    if lattice.slot[body] == 0:
        lattice.slot[body] = lattice.tally[SLOTS_USED]
        lattice.tally[SLOTS_USED] += lattice.length[body] + 1
    parse_body(lattice, body, lattice.slot[body])
    for step in range(lattice.length[body]):
        slot, position = lattice.slot[body] + step, lattice.origin[body] + step
        lattice.owner[slot], lattice.next_slot[slot] = body, lattice.host[position]
        lattice.host[position] = slot


@bare_kernel
def close_body(lattice: Lattice, body: int) -> None:
    """Take a body's slots off their positions' lists. It keeps them, in case it comes back."""
    for step in range(lattice.length[body]):
        slot, position = lattice.slot[body] + step, lattice.origin[body] + step
        unlink(lattice.host, position, lattice.next_slot, slot)


@inline
def unlink(heads: Ints, index: int, links: Ints, item: int) -> None:
    """Take an item out of the list that begins at `heads[index]`, if it is there."""
    other = heads[index]
    if other == item:
        heads[index] = links[item]
        return
    while other != NONE and links[other] != item:
        other = links[other]
    if other != NONE:
        links[other] = links[item]


@bare_kernel
def reparse(lattice: Lattice) -> None:
    """Parse every body afresh, as is needed after a change of costs. Frees unused slots."""
    candidates = len(lattice.chosen)
    lattice.host[:] = NONE
    lattice.slot[:] = 0
    lattice.tally[SLOTS_USED] = lattice.tally[LONGEST]
    for body in range(len(lattice.length)):
        if body >= candidates or (lattice.chosen[body] and lattice.bodied[body]):
            open_body(lattice, body)


@bare_kernel
def _trace(lattice: Lattice, bodies: Ints, edges: Ints, sizes: Ints) -> int:
    """Write the bodies' shortest paths at the back of `edges`, and return where they begin.

    An edge is a candidate, or `~position` for a letter. Ties go to the longest last edge.
    """
    length, written = lattice.length, len(edges)
    for index in range(len(bodies) - 1, -1, -1):
        body = bodies[index]
        slot, step = lattice.slot[body], length[body]
        while step:
            rule = lattice.longest[lattice.origin[body] + step]
            while rule != NONE and (
                length[rule] > step
                or lattice.rank[rule] >= lattice.rank[body]
                or distance_at(lattice, slot + step - length[rule]) + lattice.cost[rule]
                > distance_at(lattice, slot + step)
            ):
                rule = lattice.shorter[rule]
            step -= 1 if rule == NONE else length[rule]
            written -= 1
            edges[written] = ~(lattice.origin[body] + step) if rule == NONE else rule
            sizes[index] += 1
    return written


def read_paths(lattice: Lattice, text: Text) -> tuple[Ints, Ints, Ints]:
    """The chosen rules; and the edges of the strings' and then their paths, with offsets."""
    rules = np.flatnonzero(lattice.chosen & lattice.bodied)
    bodies = np.append(len(lattice.chosen) + np.arange(text.strings), rules)
    edges, sizes = np.empty(lattice.length[bodies].sum(), np.int64), np.zeros_like(bodies)
    return rules, edges[_trace(lattice, bodies, edges, sizes) :], offsets(sizes)


def grammar_of(text: Text, rules: Ints, edges: Ints, first: Ints) -> StraightLineGrammar:
    """The grammar of some paths that use no image."""
    letters = text.letters.take(~edges, mode="clip")
    symbols = np.where(edges < 0, letters, len(text.alphabet) + np.searchsorted(rules, edges))
    return StraightLineGrammar(text.alphabet, text.strings, first, symbols)


def read_grammar(lattice: Lattice, text: Text) -> StraightLineGrammar:
    """The minimal parsing. Its rules are the chosen candidates, in their order."""
    return grammar_of(text, *read_paths(lattice, text))
