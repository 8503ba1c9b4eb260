"""The forward algorithm over one sentence's derivations, and the backward pass for its gradient.

After each note, improbable states are pruned and the rest are renormalised. Pruning looks at no
later note, so each prediction is still a distribution, and the code length is a true one. In this
module `log_linear`, of shape (notes, OUTCOMES), has the log-linear probabilities for the notes that
are read, and `moves` is scratch space.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Floats, Ints
from melogram.compiled import bare_kernel, inline, kernel
from melogram.models.hybrid.automaton import LAST, TOP
from melogram.models.hybrid.moves import (
    ANY,
    ARC,
    FACTORS,
    GRAMMAR,
    KIND,
    MATCH_LENGTH,
    NOTE,
    OPERATION,
    PLACE,
    SHIFT,
    SILENT,
    Moves,
    Sources,
    list_moves,
    power,
)
from melogram.models.hybrid.softmax import OUTCOMES, STOP

# A state is kept if it has more than this fraction of the mass, and is among the BEAM likeliest.
LEAST_MASS, BEAM = 1e-4, 400
# The columns of an edge: its two nodes, the index of its move among those of the first node, that
# move's operation, and the arc of the automaton that it takes, or -1.
FROM, TO, MOVE, EDGE_OPERATION, BY = range(5)
# The last column of a node's state: the home that a motif returns to when it is left.
HOME = 4
# The gradient passes over the states that are less likely than this.
_NEGLIGIBLE = 1e-4


class Lattice(NamedTuple):
    """The derivations of a passage, as a graph whose nodes are the states at each note.

    Attributes
    ----------
    first : (notes + 2,)
        The nodes at note `k` are `first[k]:first[k + 1]`, with TOP first and motifs last. The
        nodes from `first[-2]` on follow the last outcome.
    states : (nodes, 5)
        Each node's kind, place, shift, match length and home.
    mass : (nodes,)
        Each node's forward probability, given the notes up to there.
    edges : (edges, 5)
        The columns FROM to BY. The edges out of a node come after all those into it.
    probabilities : (edges,)
        Each edge's probability, given the node that it leaves.
    predictions : (notes, OUTCOMES)
        The probability that each outcome follows each note.
    scale : (notes,)
        The mass that was left after each true outcome and the pruning, before renormalising.
    """

    first: Ints
    states: Ints
    mass: Floats
    edges: Ints
    probabilities: Floats
    predictions: Floats
    scale: Floats


@inline
def _node(
    slots: Ints, states: Ints, mass: Floats, top: int, nodes: int, state: tuple[int, ...]
) -> int:
    """Find the node from `top` on that has some state, or else make it with the index `nodes`.

    `slots` is a hash table of those nodes, with open addressing and -1 for an empty slot.
    """
    kind, place, shift, match_length, home = state
    if kind == GRAMMAR and place == TOP:
        return top
    mask = len(slots) - 1
    slot = (
        (((place * 256 + shift) * 32 + match_length) * 4 + kind + 97 * home) * 2654435761 >> 16
    ) & mask
    while slots[slot] >= 0:
        own = states[slots[slot]]
        if (own[KIND], own[PLACE], own[SHIFT], own[MATCH_LENGTH], own[HOME]) == state:
            return int(slots[slot])
        slot = (slot + 1) & mask
    slots[slot], mass[nodes] = nodes, 0.0
    states[nodes, KIND], states[nodes, PLACE] = kind, place
    states[nodes, SHIFT], states[nodes, MATCH_LENGTH] = shift, match_length
    states[nodes, HOME] = home
    return nodes


@kernel
def _grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    """Copy an array into a new one of `2 * size` rows."""
    larger = np.empty((2 * size, *array.shape[1:]), array.dtype)
    for at, value in enumerate(array.reshape(-1)):
        larger.reshape(-1)[at] = value
    return larger


@kernel
def forward(sources: Sources, low: int, high: int, log_linear: Floats, moves: Moves) -> Lattice:
    """Build the lattice of the voice's notes `low:high`, and of the note or STOP after them."""
    count, arcs = high - low, sources.arcs
    room = 8 * BEAM + len(moves.weights) * max(arcs.is_home.sum(), 1) + len(arcs.target)
    first, states, mass = np.zeros(count + 2, np.int64), np.zeros((2, 5), np.int64), np.ones(2)
    edges, probabilities = np.empty((0, 5), np.int64), np.empty(0)
    predictions, scale = np.zeros((count, OUTCOMES)), np.zeros(count)
    states[0, KIND], first[1], used = GRAMMAR, 1, 0
    slots = np.empty(1 << int(np.log2(room) + 1.5), np.int64)
    homes = np.zeros(len(arcs.is_home), np.int64)
    for at in range(count):
        if first[at + 1] + room > len(mass):
            states, mass = _grown(states, first[at + 1] + room), _grown(mass, first[at + 1] + room)
        if used + room > len(probabilities):
            edges, probabilities = _grown(edges, used + room), _grown(probabilities, used + room)
        lattice = Lattice(first, states, mass, edges, probabilities, predictions, scale)
        nodes, filled = _advance(
            sources, lattice, low + at, at, log_linear[at], moves, slots, homes, used
        )
        used = _prune(lattice, at, nodes, used, filled, len(homes))
    nodes = first[-1]
    return Lattice(
        first, states[:nodes], mass[:nodes], edges[:used], probabilities[:used], predictions, scale
    )


@bare_kernel
def _advance(
    sources: Sources,
    lattice: Lattice,
    at: int,
    place: int,
    log_linear: Floats,
    moves: Moves,
    slots: Ints,
    homes: Ints,
    used: int,
) -> tuple[int, int]:
    """Make the moves of every state at one note, and return the new numbers of nodes and edges.

    The note has the index `at` in the voice and `place` in the lattice, and `log_linear` is its row
    alone. There are `used` edges so far. The grammar's states move last, since leaving a motif adds
    to the mass of its home. `homes` is scratch space for the node of each of those states.
    """
    first, states, mass, edges, probabilities, predictions, _ = lattice
    top, after, arcs, coming = first[place], first[place + 1], sources.arcs, sources.notes[at + 1]
    nodes, anything, slots[:] = after + 1, 0.0, -1
    # TOP can read anything, so some mass is always left there.
    states[after, :], states[after, KIND], mass[after] = 0, GRAMMAR, 1e-200
    for node in range(top, after):
        if states[node, KIND] == GRAMMAR:
            homes[states[node, PLACE]] = node
    for node in range(after - 1, top - 1, -1):
        home = states[node, PLACE if states[node, KIND] == GRAMMAR else HOME]
        for move in range(list_moves(sources, states[node], at, place, log_linear, moves)):
            row, probability = moves.table[move], moves.weights[move]
            note, by_arcs = row[NOTE], row[OPERATION] == ARC
            if note == ANY:
                anything += mass[node] * probability / (1 - log_linear[STOP])
                probability *= log_linear[coming] / (1 - log_linear[STOP])
            elif note != SILENT:
                predictions[place, note] += mass[node] * probability
            if note not in (coming, SILENT) and (note != ANY or coming == STOP):
                continue
            kind, goal, shift, match_length = row[KIND], row[PLACE], row[SHIFT], row[MATCH_LENGTH]
            bundle = (arcs.first[goal], arcs.first[goal + 1]) if by_arcs else (-1, 0)
            for arc in range(*bundle):
                to, probabilities[used] = homes[home] if note == SILENT else after, probability
                if by_arcs:
                    goal = arcs.target[arc]
                    probabilities[used] *= arcs.weight[arc] / arcs.total[row[PLACE]]
                if note != SILENT and coming != STOP:
                    onward = (
                        TOP if by_arcs else arcs.onward[home, coming - sources.notes[at] + LAST]
                    )
                    if onward != TOP:
                        own = _node(slots, states, mass, after, nodes, (GRAMMAR, onward, 0, 0, TOP))
                        nodes = max(nodes, own + 1)
                    state = (kind, goal, shift, match_length, onward)
                    to = _node(slots, states, mass, after, nodes, state)
                    nodes = max(nodes, to + 1)
                for field, value in enumerate((node, to, move, row[OPERATION], arc)):
                    edges[used, field] = value
                mass[to], used = mass[to] + mass[node] * probabilities[used], used + 1
    for note in range(STOP):
        predictions[place, note] += anything * log_linear[note]
    return nodes, used


@kernel
def _prune(lattice: Lattice, place: int, nodes: int, used: int, filled: int, homes: int) -> int:
    """Drop the improbable nodes after note `place`, renormalise, and return the number of edges.

    The new nodes end at `nodes`, and the new edges are `used:filled`. Both are compacted in place.
    The home of a motif that is kept is kept too. `homes` is the number of the grammar's states.
    """
    first, states, mass, edges, probabilities, _, scale = lattice
    after = first[place + 1]
    least = LEAST_MASS * mass[after:nodes].sum()
    while (mass[after:nodes] > least).sum() > BEAM:
        least *= 1.25
    number, kept, needed = np.full(nodes - after, -1), after, np.zeros(homes, np.bool_)
    new_states, new_mass = states[after:nodes].copy(), mass[after:nodes].copy()
    needed[TOP] = True
    for node in range(nodes - after):
        needed[new_states[node, HOME]] |= new_mass[node] > least
    for of_grammar in (True, False):
        for node in range(nodes - after):
            is_kept = new_mass[node] > least or (
                of_grammar and new_states[node, KIND] == GRAMMAR and needed[new_states[node, PLACE]]
            )
            if is_kept and (new_states[node, KIND] == GRAMMAR) == of_grammar:
                for field in range(5):
                    states[kept, field] = new_states[node, field]
                number[node], mass[kept], kept = kept, new_mass[node], kept + 1
    first[place + 2], scale[place] = kept, mass[after:kept].sum()
    for node in range(after, kept):
        mass[node] /= scale[place]
    for edge in range(used, filled):
        to = edges[edge, TO] if edges[edge, TO] < after else number[edges[edge, TO] - after]
        if to >= 0:
            for field in range(5):
                edges[used, field] = edges[edge, field]
            edges[used, TO], probabilities[used], used = to, probabilities[edge], used + 1
    return used


@kernel
def posteriors(lattice: Lattice) -> tuple[Floats, Floats]:
    """Give the posterior probability of each node and of each edge, given all the notes."""
    first, _, mass, edges, probabilities, _, scale = lattice
    onwards, by_edge, place = np.zeros(len(mass)), np.empty(len(probabilities)), len(scale)
    onwards[first[-2] :] = 1.0
    for edge in range(len(probabilities) - 1, -1, -1):
        node, to = edges[edge, FROM], edges[edge, TO]
        while node < first[place]:
            place -= 1
        rest = probabilities[edge] * onwards[to] / (scale[place] if to >= first[place + 1] else 1.0)
        onwards[node], by_edge[edge] = onwards[node] + rest, mass[node] * rest
    for node in range(len(mass)):
        onwards[node] *= mass[node]
    return onwards, by_edge


@kernel
def gradient(
    sources: Sources, low: int, log_linear: Floats, moves: Moves, lattice: Lattice
) -> tuple[Floats, Floats, Floats]:
    """Differentiate the log probability of the notes that a lattice has read from `low` on.

    Returns
    -------
    factor_gradient : (factors,)
        The gradient with respect to the log of each of `sources.factors`.
    note_gradient : (notes, OUTCOMES)
        The gradient with respect to the log of each entry of `log_linear`.
    uses : (arcs,)
        The expected number of times that each arc of the automaton is taken.
    """
    by_node, by_edge = posteriors(lattice)
    factor_gradient, note_gradient = np.zeros(len(sources.factors)), np.zeros(log_linear.shape)
    uses, edge = np.zeros(len(sources.arcs.target)), 0
    for place, own in enumerate(log_linear):
        coming, anything = sources.notes[low + place + 1], 0.0
        for node in range(lattice.first[place + 1] - 1, lattice.first[place] - 1, -1):
            count = 0
            if by_node[node] > _NEGLIGIBLE:
                count = list_moves(sources, lattice.states[node], low + place, place, own, moves)
            # A move's gradient is its posterior count less the count that the model expected.
            for move in range(count):
                moves.weights[move] *= -by_node[node]
                if moves.table[move, NOTE] == ANY:
                    anything += moves.weights[move]
            while edge < len(by_edge) and lattice.edges[edge, FROM] == node:
                move = lattice.edges[edge, MOVE]
                if count:
                    moves.weights[move] += by_edge[edge]
                    note_gradient[place, coming] += by_edge[edge] * (moves.table[move, NOTE] == ANY)
                if lattice.edges[edge, BY] >= 0:
                    uses[lattice.edges[edge, BY]] += by_edge[edge]
                edge += 1
            for move in range(count):
                row = moves.table[move]
                for factor in row[FACTORS:]:
                    factor_gradient[factor] += moves.weights[move]
                if row[NOTE] <= STOP:
                    note_gradient[place, row[NOTE]] += power(row[OPERATION]) * moves.weights[move]
        for note in range(STOP):
            note_gradient[place, note] += anything * own[note] / (1 - own[STOP])
    return factor_gradient, note_gradient, uses
