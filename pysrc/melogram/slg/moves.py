"""Incremental minimal grammar parsing: the gain from adding or removing one constituent.

A move shifts a body's distances by an amount that changes at only a few positions. So only some
positions are parsed again: the ends of the constituent's occurrences, and the ends of edges that
cross the latest change. The gain from having a rule is its `saving`, less its `body_cost`, less 1
for the end of its body.
"""

import numpy as np

from melogram.compiled import bare_kernel, inline
from melogram.slg.lattice import (
    BLOCK_BITS,
    FAR,
    NONE,
    TRAIL_SIZE,
    TRAIL_STAMP,
    Lattice,
    close_body,
    distance_at,
    open_body,
    parse_body,
    shift_distances,
    unlink,
)


@inline
def _extend_trail(lattice: Lattice, start: int, end: int, height: int) -> None:
    """Add to the trail the blocks, `height` levels up their tree, that cover some positions."""
    leaves = len(lattice.trail) // 2
    low, high = leaves + (start >> BLOCK_BITS), leaves + (end >> BLOCK_BITS)
    for block in range(low >> height, (high >> height) + 1):
        if lattice.trail_stamp[block] != lattice.tally[TRAIL_STAMP]:
            lattice.trail_stamp[block] = lattice.tally[TRAIL_STAMP]
            lattice.trail[lattice.tally[TRAIL_SIZE]] = block
            lattice.tally[TRAIL_SIZE] += 1


@inline
def start_trail(lattice: Lattice, candidate: int, coarse: np.bool_) -> None:
    """Start a new trail, which is the set of blocks of the text that a computation depends on.

    The trail begins with the candidate's occurrences, and `saving` and `toggle` add the positions
    that they visit. A cached gain stays valid until a move is made whose trail intersects its own.
    A `coarse` trail covers each occurrence with a few large blocks, and any other uses only leaves.
    """
    lattice.tally[TRAIL_STAMP] += 1
    lattice.tally[TRAIL_SIZE] = end = height = 0
    while coarse and lattice.length[candidate] >> height > 2 << BLOCK_BITS:
        height += 1
    for index in range(lattice.low[candidate], lattice.high[candidate]):
        start = max(lattice.places[index], end)
        end = lattice.places[index] + lattice.length[candidate]
        _extend_trail(lattice, start, end, height)


@inline
def fits(lattice: Lattice, slot: int, candidate: int) -> bool:
    """Whether an occurrence that begins at a slot lies within a body that may use it."""
    body = lattice.owner[slot]
    room = lattice.slot[body] + lattice.length[body] - slot
    return bool(lattice.length[candidate] <= room and lattice.rank[candidate] < lattice.rank[body])


@inline
def bounds(lattice: Lattice, candidate: int) -> tuple[int, int]:
    """Return an upper bound on an unchosen candidate's `saving`, and a lower one on `body_cost`.

    An occurrence saves at most the rise in distance across it, less the cost of a reference. The
    new body costs at least that rise.
    """
    saved = least = 0
    for index in range(lattice.low[candidate], lattice.high[candidate]):
        slot = lattice.host[lattice.places[index]]
        while slot != NONE:
            if fits(lattice, slot, candidate):
                rise = distance_at(lattice, slot + lattice.length[candidate]) - distance_at(
                    lattice, slot
                )
                saved += max(rise - lattice.cost[candidate], 0)
                least = max(least, rise)
            slot = lattice.next_slot[slot]
    return saved, least


@inline
def saving(lattice: Lattice, candidate: int) -> int:
    """Return how much cheaper the other bodies are with a candidate than without it."""
    return abs(_propagate(lattice, candidate, np.bool_(False)))


@inline
def body_cost(lattice: Lattice, candidate: int) -> int:
    """Return the cost of the minimal parsing of a candidate's body, whether or not it is chosen."""
    if lattice.chosen[candidate]:
        return int(distance_at(lattice, lattice.slot[candidate] + lattice.length[candidate]))
    # A literal 0 would make numba compile parse_body a second time, for that value.
    return parse_body(lattice, candidate, int(np.int64(0)))


@bare_kernel
def toggle(lattice: Lattice, candidate: int) -> int:
    """Add a candidate, or remove it if it is chosen, and return how much cheaper all bodies get.

    To add one, the lattice must have room.
    """
    gain = _propagate(lattice, candidate, np.bool_(True))
    adding = lattice.chosen[candidate] = not lattice.chosen[candidate]
    for index in range(lattice.low[candidate], lattice.high[candidate]):
        end = lattice.places[index] + lattice.length[candidate]
        if adding:
            _link(lattice, end, candidate)
        else:
            unlink(lattice.longest, end, lattice.shorter, candidate)
        _update_reach(lattice, end)
    if not lattice.has_body[candidate]:
        return gain
    if adding:
        open_body(lattice, candidate)
    else:
        close_body(lattice, candidate)
    cost = distance_at(lattice, lattice.slot[candidate] + lattice.length[candidate])
    return int(gain - cost if adding else gain + cost)


@inline
def _link(lattice: Lattice, end: int, candidate: int) -> None:
    """Insert a candidate in the list, sorted by falling length, of the edges into `end`.

    The shorter edges are suffixes of the candidate, and so are the same wherever it ends. That is
    why one `shorter` link for each candidate serves all positions.
    """
    longer, rule = NONE, lattice.longest[end]
    while rule != NONE and lattice.length[rule] > lattice.length[candidate]:
        longer, rule = rule, lattice.shorter[rule]
    if rule != candidate:
        lattice.shorter[candidate] = rule
        if longer == NONE:
            lattice.longest[end] = candidate
        else:
            lattice.shorter[longer] = candidate


@inline
def _update_reach(lattice: Lattice, end: int) -> None:
    """Update the segment tree `reach` after the edges into the position `end` have changed."""
    reach, rule = lattice.reach, lattice.longest[end]
    node, least = len(reach) // 2 + end, FAR if rule == NONE else end - lattice.length[rule]
    while node and reach[node] != least:
        reach[node] = least
        least = min(least, reach[node ^ 1])
        node >>= 1


@inline
def _next_crossing(lattice: Lattice, start: int, limit: int, change: int) -> int:
    """Return the first position from `start` on with an edge that begins before `change`.

    The result is `limit` if there is none before that.
    """
    reach = lattice.reach
    leaves = len(reach) // 2
    node, height = leaves + start, 0
    while (node << height) - leaves < limit:
        if reach[node] < change:
            while node < leaves:
                node = 2 * node + (reach[2 * node] >= change)
            return min(node - leaves, limit)
        node += 1
        if not node & 1:
            node, height = node >> 1, height + 1
    return limit


@inline
def _shift_at(lattice: Lattice, count: int, position: int) -> int:
    """Return the shift in the distance at a position, from the first `count` rows of `changes`.

    It is found by galloping search from the last row, since most edges are short.
    """
    changes, low, stride = lattice.changes, count - 1, 1
    while changes[low, 0] > position:
        count, low, stride = low, max(low - stride, 0), 2 * stride
    while count - low > 1:
        middle = (low + count) >> 1
        low, count = (low, middle) if changes[middle, 0] > position else (middle, count)
    return int(changes[low, 1])


@bare_kernel
def _propagate(lattice: Lattice, candidate: int, commit: np.bool_) -> int:
    """Return the fall in the cost of the bodies that contain a candidate, if it were toggled.

    The result is negative or 0 for a removal. The stored distances are updated only if `commit`.
    """
    bodies = 0
    for index in range(lattice.high[candidate] - 1, lattice.low[candidate] - 1, -1):
        slot = lattice.host[lattice.places[index]]
        while slot != NONE:
            if fits(lattice, slot, candidate):
                body = lattice.owner[slot]
                if lattice.first_hit[body] == NONE:
                    lattice.hit_bodies[bodies] = body
                    bodies += 1
                lattice.next_hit[slot], lattice.first_hit[body] = lattice.first_hit[body], slot
            slot = lattice.next_slot[slot]
    saved, changes = 0, lattice.changes
    for index in range(bodies):
        body = lattice.hit_bodies[index]
        count = _find_changes(lattice, body, candidate)
        lattice.first_hit[body] = NONE
        saved -= changes[count - 1, 1]
        if commit:
            base = lattice.slot[body] - lattice.origin[body]
            changes[count, 0] = lattice.origin[body] + lattice.length[body] + 1
            for change in range(1, count):
                if changes[change, 1]:
                    low, high = base + changes[change, 0], base + changes[change + 1, 0]
                    shift_distances(lattice, low, high, changes[change, 1])
    return saved


@inline
def _find_changes(lattice: Lattice, body: int, candidate: int) -> int:
    """Find how toggling a candidate shifts one body's distances, as a step function.

    Each row of `lattice.changes` gets a position and the shift from there on, and the number of
    rows is returned. The slots where the candidate occurs are in the list that begins at
    `first_hit[body]`. A position is skipped only if all edges into it begin at or after the latest
    change, so that its distance shifts just as theirs do.
    """
    length, changes = lattice.length, lattice.changes
    origin, hit = lattice.origin[body], lattice.first_hit[body]
    base, past = lattice.slot[body] - origin, origin + length[body] + 1
    changes[0, 0] = changes[0, 1] = shift = 0
    count, span = 1, length[candidate]
    position = next_end = hit - base + span
    while position < past:
        _extend_trail(lattice, position, position, 0)
        best = distance_at(lattice, base + position - 1) + shift + lattice.letter_cost[position - 1]
        rule = lattice.longest[position]
        while rule != NONE:
            start = position - length[rule]
            if start >= origin and lattice.rank[rule] < lattice.rank[body] and rule != candidate:
                moved = _shift_at(lattice, count, start)
                best = min(best, distance_at(lattice, base + start) + moved + lattice.cost[rule])
            rule = lattice.shorter[rule]
        if position == next_end:
            if not lattice.chosen[candidate]:
                moved = _shift_at(lattice, count, position - span)
                best = min(best, distance_at(lattice, hit) + moved + lattice.cost[candidate])
            hit = lattice.next_hit[hit]
            next_end = past if hit == NONE else hit - base + span
        if best - distance_at(lattice, base + position) != shift:
            shift = best - distance_at(lattice, base + position)
            changes[count, 0], changes[count, 1] = position, shift
            count += 1
            position += 1
        else:
            position = _next_crossing(lattice, position + 1, next_end, changes[count - 1, 0])
    return count
