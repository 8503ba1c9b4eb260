"""A set of constituents with its minimal grammar parsing: one node of the search lattice.

The lattice is that of all subsets of the candidates, in which ZZ and the other searches move. Each
string of the text and each chosen constituent is a *body*: a window of the text, parsed as a
shortest path whose edges are letters and occurrences of chosen constituents. Bodies are numbered
like the candidates, with the text's strings after them. This module holds that state and parses
bodies from scratch; `moves` updates it when one constituent is added or removed.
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
    """The chosen constituents, and the shortest-path distances within every body.

    A slot stores the distance from the start of one body to one position in it. Linked lists end
    with NONE.

    Attributes
    ----------
    low, high, places
        The occurrences of the candidates, as in `Repeats`.
    cost : (candidates,)
        The cost of an edge that refers to each candidate.
    letter_cost : (letters,)
        The cost of the edge for the single letter at each position.
    chosen, has_body : (candidates,)
        Whether each candidate is in the set, and whether it is a rule with a body. One that has no
        body is an *image*: the result of applying a transform to another candidate.
    rank : (bodies,)
        A body may refer only to candidates of lower rank, so that no rule can contain itself. A
        rule's rank is its length, and an image's is at least the length of its source.
    longest : (letters,)
        The longest chosen candidate that ends just before each position.
    shorter : (candidates,)
        The next shorter chosen candidate that ends at the same positions.
    reach
        A segment tree of minima over the start of the longest edge into each position.
    origin, length, slot : (bodies,)
        Body `b` is the `length[b]` letters from `origin[b]`, and the distance to its `k`th
        position is in the slot `slot[b] + k`. The slots from 0 up to the first body's are scratch.
    distance, lift
        The distances, in two parts that `distance_at` adds.
    owner, next_slot : (slots,)
        Each slot's body, and the next slot at the same position of the text.
    host : (letters,)
        The first slot at each position.
    tally
        Counters, indexed by SLOTS_USED, LONGEST, TRAIL_SIZE and TRAIL_STAMP.
    first_hit, next_hit, hit_bodies, changes, trail, trail_stamp
        Working space for `moves`.
    """

    low: Ints
    high: Ints
    places: Ints
    cost: Ints
    letter_cost: Ints
    chosen: Bools
    has_body: Bools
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
    """Return the lattice node at which no constituent is chosen.

    If `image_ranks` is given, the last `len(image_ranks)` candidates are images with those ranks. A
    reference to an image costs 2, and every other edge costs 1.
    """
    image_ranks = np.zeros(0, np.int64) if image_ranks is None else image_ranks
    has_body = np.arange(len(repeats.length)) < len(repeats.length) - len(image_ranks)
    size, candidates = len(text.letters), len(repeats.length)
    bodies, leaves = candidates + text.strings, 1 << size.bit_length()
    scratch = int(repeats.length.max(initial=0)) + 1
    slots, blocks = scratch + 4 * size, 2 << (size >> BLOCK_BITS).bit_length()
    lattice = Lattice(
        low=repeats.low,
        high=repeats.high,
        places=repeats.places,
        cost=2 - has_body.astype(np.int64),
        letter_cost=np.ones(size, np.int64),
        chosen=np.zeros(candidates, np.bool_),
        has_body=has_body,
        rank=joined([repeats.length[has_body], image_ranks, np.full(text.strings, FAR)]),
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
    """Run a kernel over the candidates in `order`, enlarging the lattice whenever it is full.

    Kernels cannot allocate slots. So `work(lattice, candidates)` returns how many candidates it
    handled before it ran out, and is called again with the rest. Returns the final lattice.
    """
    while len(order):
        lattice = with_room(lattice)
        order = order[work(lattice, order) :]
    return lattice


def with_room(lattice: Lattice) -> Lattice:
    """Return the lattice with slots for one more constituent, enlarging it if need be."""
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
    """Return the cost of the shortest path from the start of a slot's body to that slot."""
    return int(lattice.distance[np.uint64(slot)] + lattice.lift[np.uint64(slot >> LIFT_BITS)])


@inline
def shift_distances(lattice: Lattice, low: int, high: int, amount: int) -> None:
    """Add `amount` to the distances of the slots `low:high`, using `lift` for whole runs."""
    first, last = (low >> LIFT_BITS) + 1, high >> LIFT_BITS
    for slot in range(np.uint64(low), np.uint64(min(first << LIFT_BITS, high))):
        lattice.distance[slot] += amount
    for run in range(np.uint64(first), np.uint64(last)):
        lattice.lift[run] += amount
    for slot in range(np.uint64(max(first, last) << LIFT_BITS), np.uint64(high)):
        lattice.distance[slot] += amount


@inline
def has_room(lattice: Lattice) -> bool:
    """Return whether there are enough free slots for the body of the longest candidate."""
    return bool(lattice.tally[SLOTS_USED] + lattice.tally[LONGEST] < len(lattice.owner))


@bare_kernel
def parse_body(lattice: Lattice, body: int, slot: int) -> int:
    """Find a body's shortest path by dynamic programming, and return its cost.

    The distance to the body's `k`th position is written to the slot `slot + k`.
    """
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
    """Parse a body into its own slots, and link each into the list at its position in the text."""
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
    """Unlink a body's slots from their positions. They stay reserved, in case it is added again."""
    for step in range(lattice.length[body]):
        slot, position = lattice.slot[body] + step, lattice.origin[body] + step
        unlink(lattice.host, position, lattice.next_slot, slot)


@inline
def unlink(heads: Ints, index: int, links: Ints, item: int) -> None:
    """Remove `item`, if present, from the linked list that starts at `heads[index]`."""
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
        if body >= candidates or (lattice.chosen[body] and lattice.has_body[body]):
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
    """Return the chosen rules, the edges of all shortest paths, and the offsets of those paths.

    The strings' paths come first, and then the rules'. An edge is a candidate's index, or
    `~position` for a letter.
    """
    rules = np.flatnonzero(lattice.chosen & lattice.has_body)
    bodies = np.append(len(lattice.chosen) + np.arange(text.strings), rules)
    edges, sizes = np.empty(lattice.length[bodies].sum(), np.int64), np.zeros_like(bodies)
    return rules, edges[_trace(lattice, bodies, edges, sizes) :], offsets(sizes)


def grammar_of(text: Text, rules: Ints, edges: Ints, first: Ints) -> StraightLineGrammar:
    """Build a grammar from the results of `read_paths`. No edge may be an image."""
    letters = text.letters.take(~edges, mode="clip")
    symbols = np.where(edges < 0, letters, len(text.alphabet) + np.searchsorted(rules, edges))
    return StraightLineGrammar(text.alphabet, text.strings, first, symbols)


def read_grammar(lattice: Lattice, text: Text) -> StraightLineGrammar:
    """Return the minimal grammar parsing, whose rules are the chosen candidates in their order."""
    return grammar_of(text, *read_paths(lattice, text))
