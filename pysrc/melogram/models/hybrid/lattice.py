"""The derivations of one sentence, summed from left to right; and their gradient, summed back.

After each note, states with too small a share are dropped and the rest share their mass. That looks
at no later note, so each prediction is still a distribution, and the code length is a true one.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Floats, Ints
from melogram.compiled import bare_kernel, inline, kernel
from melogram.models.hybrid.automaton import TOP
from melogram.models.hybrid.leanings import OUTCOMES, STOP
from melogram.models.hybrid.moves import (
    ANY,
    ARC,
    DEED,
    FACTORS,
    GRAMMAR,
    KIND,
    NOTE,
    PLACE,
    SHIFT,
    SILENT,
    TRUST,
    Moves,
    Sources,
    list_moves,
    power,
)

LEAST_SHARE, BEAM = 1e-4, 400
# An edge joins two nodes, by the move of some number. That has a deed; and perhaps an arc, or -1.
FROM, TO, MOVE, DONE, BY = range(5)
# The gradient passes over the states that are less likely than this.
_NEGLIGIBLE = 1e-4


class Lattice(NamedTuple):
    """The nodes `first[k]:first[k + 1]` are the states at note `k`, and the first of them is TOP.

    `mass` is each one's share given the notes up to there. Its edges come after all those into it.
    `predictions[k]` has the chances of what follows note `k`, and the true one had `scale[k]`
    of the mass. The last node stands for the end.
    """

    first: Ints
    states: Ints
    mass: Floats
    edges: Ints
    chances: Floats
    predictions: Floats
    scale: Floats


@inline
def _node(
    slots: Ints, states: Ints, mass: Floats, top: int, nodes: int, state: tuple[int, ...]
) -> int:
    """The node after `top` that has some state. If there is none, it is made, as `nodes`."""
    kind, place, shift, trust = state
    if kind == GRAMMAR and place == TOP:
        return top
    mask = len(slots) - 1
    slot = ((((place * 256 + shift) * 32 + trust) * 4 + kind) * 2654435761 >> 16) & mask
    while slots[slot] >= 0:
        own = states[slots[slot]]
        if (own[KIND], own[PLACE], own[SHIFT], own[TRUST]) == state:
            return int(slots[slot])
        slot = (slot + 1) & mask
    slots[slot], mass[nodes] = nodes, 0.0
    states[nodes, KIND], states[nodes, PLACE], states[nodes, SHIFT], states[nodes, TRUST] = state
    return nodes


@kernel
def _grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    larger = np.empty((2 * size, *array.shape[1:]), array.dtype)
    for at, value in enumerate(array.reshape(-1)):
        larger.reshape(-1)[at] = value
    return larger


@kernel
def forward(given: Sources, low: int, high: int, leanings: Floats, moves: Moves) -> Lattice:
    """Read the notes `low:high` of the voice from TOP on, and the note or STOP after them."""
    count, arcs = high - low, given.arcs
    room = 8 * BEAM + len(moves.weights) + len(arcs.target)
    first, states, mass = np.zeros(count + 2, np.int64), np.zeros((2, 4), np.int64), np.ones(2)
    edges, chances = np.empty((0, 5), np.int64), np.empty(0)
    predictions, scale = np.zeros((count, OUTCOMES)), np.zeros(count)
    states[0, KIND], first[1], used = GRAMMAR, 1, 0
    slots = np.empty(1 << int(np.log2(room) + 1.5), np.int64)
    for at in range(count):
        if first[at + 1] + room > len(mass):
            states, mass = _grown(states, first[at + 1] + room), _grown(mass, first[at + 1] + room)
        if used + room > len(chances):
            edges, chances = _grown(edges, used + room), _grown(chances, used + room)
        lattice = Lattice(first, states, mass, edges, chances, predictions, scale)
        nodes, filled = _advance(given, lattice, low + at, at, leanings[at], moves, slots, used)
        used = _prune(lattice, at, nodes, used, filled)
    nodes = first[-1]
    return Lattice(
        first, states[:nodes], mass[:nodes], edges[:used], chances[:used], predictions, scale
    )


@bare_kernel
def _advance(
    given: Sources,
    lattice: Lattice,
    at: int,
    place: int,
    leanings: Floats,
    moves: Moves,
    slots: Ints,
    used: int,
) -> tuple[int, int]:
    """Make every state's moves, TOP's last. Returns how many nodes and edges there then are."""
    first, states, mass, edges, chances, predictions, _ = lattice
    top, after, arcs, coming = first[place], first[place + 1], given.arcs, given.notes[at + 1]
    nodes, anything, slots[:] = after + 1, 0.0, -1
    # TOP can read anything, so some mass is always left there.
    states[after, :], states[after, KIND], mass[after] = 0, GRAMMAR, 1e-200
    for node in range(after - 1, top - 1, -1):
        for move in range(list_moves(given, states[node], at, place, leanings, moves)):
            row, chance = moves.table[move], moves.weights[move]
            note, by_arcs = row[NOTE], row[DEED] == ARC
            if note == ANY:
                anything += mass[node] * chance / (1 - leanings[STOP])
                chance *= leanings[coming] / (1 - leanings[STOP])
            elif note != SILENT:
                predictions[place, note] += mass[node] * chance
            if note not in (coming, SILENT) and (note != ANY or coming == STOP):
                continue
            kind, goal, shift, trust = row[KIND], row[PLACE], row[SHIFT], row[TRUST]
            bundle = (arcs.first[goal], arcs.first[goal + 1]) if by_arcs else (-1, 0)
            for arc in range(*bundle):
                to, chances[used] = top if note == SILENT else after, chance
                if by_arcs:
                    goal = arcs.target[arc]
                    chances[used] *= arcs.weight[arc] / arcs.total[row[PLACE]]
                if note != SILENT and coming != STOP:
                    to = _node(slots, states, mass, after, nodes, (kind, goal, shift, trust))
                    nodes = max(nodes, to + 1)
                for field, value in enumerate((node, to, move, row[DEED], arc)):
                    edges[used, field] = value
                mass[to], used = mass[to] + mass[node] * chances[used], used + 1
    for note in range(STOP):
        predictions[place, note] += anything * leanings[note]
    return nodes, used


@kernel
def _prune(lattice: Lattice, place: int, nodes: int, used: int, filled: int) -> int:
    """Close up the newest nodes and edges without the faint ones. Returns how many edges stay."""
    first, states, mass, edges, chances, _, scale = lattice
    after = first[place + 1]
    least = LEAST_SHARE * mass[after:nodes].sum()
    while (mass[after:nodes] > least).sum() > BEAM:
        least *= 1.25
    number, kept = np.full(nodes - after, -1), after
    for node in range(after, nodes):
        if node == after or mass[node] > least:
            for field in range(4):
                states[kept, field] = states[node, field]
            number[node - after], mass[kept], kept = kept, mass[node], kept + 1
    first[place + 2], scale[place] = kept, mass[after:kept].sum()
    for node in range(after, kept):
        mass[node] /= scale[place]
    for edge in range(used, filled):
        to = edges[edge, TO] if edges[edge, TO] < after else number[edges[edge, TO] - after]
        if to >= 0:
            for field in range(5):
                edges[used, field] = edges[edge, field]
            edges[used, TO], chances[used], used = to, chances[edge], used + 1
    return used


@kernel
def posteriors(lattice: Lattice) -> tuple[Floats, Floats]:
    """The chance of each node and of each edge, given all the notes."""
    first, _, mass, edges, chances, _, scale = lattice
    onwards, by_edge, place = np.zeros(len(mass)), np.empty(len(chances)), len(scale)
    onwards[first[-2] :] = 1.0
    for edge in range(len(chances) - 1, -1, -1):
        node, to = edges[edge, FROM], edges[edge, TO]
        while node < first[place]:
            place -= 1
        rest = chances[edge] * onwards[to] / (scale[place] if to >= first[place + 1] else 1.0)
        onwards[node], by_edge[edge] = onwards[node] + rest, mass[node] * rest
    for node in range(len(mass)):
        onwards[node] *= mass[node]
    return onwards, by_edge


@kernel
def gradient(
    given: Sources, low: int, leanings: Floats, moves: Moves, lattice: Lattice
) -> tuple[Floats, Floats, Floats]:
    """Of the log probability, by each log factor and log leaning; and each arc's expected uses."""
    by_node, by_edge = posteriors(lattice)
    by_factor, pulls = np.zeros(len(given.factors)), np.zeros(leanings.shape)
    uses, edge = np.zeros(len(given.arcs.target)), 0
    for place, own in enumerate(leanings):
        coming, anything = given.notes[low + place + 1], 0.0
        for node in range(lattice.first[place + 1] - 1, lattice.first[place] - 1, -1):
            count = 0
            if by_node[node] > _NEGLIGIBLE:
                count = list_moves(given, lattice.states[node], low + place, place, own, moves)
            # A move pulls by how often it was taken, less how often it was expected.
            for move in range(count):
                moves.weights[move] *= -by_node[node]
                if moves.table[move, NOTE] == ANY:
                    anything += moves.weights[move]
            while edge < len(by_edge) and lattice.edges[edge, FROM] == node:
                move = lattice.edges[edge, MOVE]
                if count:
                    moves.weights[move] += by_edge[edge]
                    pulls[place, coming] += by_edge[edge] * (moves.table[move, NOTE] == ANY)
                if lattice.edges[edge, BY] >= 0:
                    uses[lattice.edges[edge, BY]] += by_edge[edge]
                edge += 1
            for move in range(count):
                row = moves.table[move]
                for factor in row[FACTORS:]:
                    by_factor[factor] += moves.weights[move]
                if row[NOTE] <= STOP:
                    pulls[place, row[NOTE]] += power(row[DEED]) * moves.weights[move]
        for note in range(STOP):
            pulls[place, note] += anything * own[note] / (1 - own[STOP])
    return by_factor, pulls, uses
