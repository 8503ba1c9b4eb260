"""Sentences explained by a dense trellis: the route for hidden Markov models and their kin.

A right-linear grammar is an automaton whose states are its nonterminals, and one final state. A
rule is a silent move or an arc that reads a word. Many sentences go through it side by side, one
to a lane, so that the inner loops run along the lanes and vectorise.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints, joined, offsets, ranges
from melogram.compiled import vector_kernel
from melogram.inference import structure
from melogram.inference.explanation import Explanation, partition
from melogram.inference.forest import Forest
from melogram.inference.grammar import NONE, Grammar

_PART_WORDS = 16_000
# Backward values this large mean that a forward value may have underflowed where it mattered.
_UNSAFE = 1e250


class _Automaton(NamedTuple):
    """Silent moves, ordered so that a state is entered before it is left, and arcs."""

    move_from: Ints
    move_to: Ints
    arc_from: Ints
    arc_to: Ints
    start: int
    final: int


class _Lanes(NamedTuple):
    """Sentences from longest to shortest, by columns.

    Column `t` is `first[t]:first[t + 1]`, with a lane for each sentence of at least `t` words.
    `words` holds the word that leads into each place, and nothing useful in column 0.
    """

    first: Ints
    words: Ints
    copies: Floats


def suits(grammar: Grammar) -> bool:
    """Whether the grammar is right-linear, with arcs that each read a fair share of the words."""
    reads = (grammar.left != NONE) & (grammar.left < grammar.terminals)
    arcs = np.unique(grammar.head[reads] * (grammar.symbols + 1) + grammar.right[reads])
    return grammar.right_linear and 8 * int(reads.sum()) > len(arcs) * grammar.terminals


class Trellis(Explanation):
    """Forward and backward over a right-linear grammar."""

    def __init__(self, grammar: Grammar, sentences: Sequence[Ints], copies: Floats) -> None:
        self._grammar, self._sentences, self.copies = grammar, sentences, copies
        final = grammar.symbols - grammar.terminals
        state = np.append(np.arange(grammar.symbols) - grammar.terminals, final)
        reads = (grammar.left != NONE) & (grammar.left < grammar.terminals)
        moves, self._readers = np.flatnonzero(~reads), np.flatnonzero(reads)
        self._moves = moves[np.argsort(-structure.ranks(grammar)[grammar.head[moves]])]
        arcs, arc = np.unique(
            state[grammar.head[reads]] * (final + 1) + state[grammar.right[reads]],
            return_inverse=True,
        )
        # The last word of the table is the one that no arc reads.
        self._shape = (len(arcs), grammar.terminals + 1)
        self._cells = arc * self._shape[1] + grammar.left[reads]
        self._automaton = _Automaton(
            move_from=state[grammar.head[self._moves]],
            move_to=state[grammar.left[self._moves]],
            arc_from=arcs // (final + 1),
            arc_to=arcs % (final + 1),
            start=int(state[grammar.start]),
            final=final,
        )
        lengths = np.array([len(sentence) for sentence in sentences])
        self.parts = partition(np.argsort(-lengths, kind="stable"), lengths + 1, _PART_WORDS)
        self._lanes = [self._lay_out(members, lengths[members]) for members in self.parts]

    def _lay_out(self, members: Ints, lengths: Ints) -> _Lanes:
        first = offsets(np.cumsum(np.bincount(lengths)[::-1])[::-1])
        words = np.zeros(first[-1], np.int64)
        places = first[ranges(np.ones_like(lengths), lengths)]
        places += np.repeat(np.arange(len(members)), lengths)
        words[places] = joined([self._sentences[member] for member in members]) % self._shape[1]
        return _Lanes(first, words, self.copies[members])

    @cached_property
    def forests(self) -> Forest:
        return Forest(self._grammar, self._sentences, self.copies)

    def expect(self, weights: Floats) -> tuple[Floats, Floats]:
        log_inside, counts = super().expect(weights)
        # One scale per column cannot hold states that drift 300 orders of magnitude apart.
        if np.isfinite(log_inside).all():
            return log_inside, counts
        return self.forests.expect(weights)

    def expect_part(self, part: int, weights: Floats) -> tuple[Floats, Floats]:
        size = self._shape[0] * self._shape[1]
        cells = np.bincount(self._cells, weights[self._readers], size)
        table = np.asarray(cells, np.float64).reshape(self._shape)
        lanes, move_weights = self._lanes[part], weights[self._moves]
        forward, scale = _forward(self._automaton, lanes, move_weights, table)
        logs, by_move, by_cell = _backward(
            self._automaton, lanes, move_weights, table, forward, scale
        )
        counts = np.zeros(len(weights))
        if np.isfinite(logs).all():
            counts[self._moves] = by_move * move_weights
            counts[self._readers] = by_cell.ravel()[self._cells] * weights[self._readers]
        return logs, counts


@vector_kernel
def _forward(
    automaton: _Automaton, lanes: _Lanes, move_weights: Floats, table: Floats
) -> tuple[Floats, Floats]:
    """Forward values, by column, then state, then lane; and the factor that scaled each place."""
    move_from, move_to, arc_from, arc_to, start, final = automaton
    first, words, at = lanes.first, lanes.words, np.uint64
    states = final + 1
    forward, scale = np.zeros(states * first[-1]), np.zeros(first[-1])
    forward[start * first[1] : (start + 1) * first[1]] = 1.0
    for column in range(len(first) - 1):
        width, here, base = first[column + 1] - first[column], at(first[column]), first[column]
        if column:
            past = first[column - 1]
            for arc in range(len(arc_from)):
                source = at(states * past + arc_from[arc] * (base - past))
                target = at(states * base + arc_to[arc] * width)
                for lane in range(at(width)):
                    value = forward[source + lane] * table[at(arc), at(words[here + lane])]
                    forward[target + lane] += value
                    scale[here + lane] += value
            for lane in range(at(width)):
                scale[here + lane] = 1.0 / scale[here + lane]
            for state in range(states):
                target = at(states * base + state * width)
                for lane in range(at(width)):
                    forward[target + lane] *= scale[here + lane]
        for move in range(len(move_from)):
            source = at(states * base + move_from[move] * width)
            target, weight = at(states * base + move_to[move] * width), move_weights[move]
            for lane in range(at(width)):
                forward[target + lane] += weight * forward[source + lane]
    return forward, scale


@vector_kernel
def _backward(
    automaton: _Automaton,
    lanes: _Lanes,
    move_weights: Floats,
    table: Floats,
    forward: Floats,
    scale: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Log inside values, and their gradients by move and by table cell. NaN if in doubt."""
    move_from, move_to, arc_from, arc_to, _, final = automaton
    first, words, copies, at = lanes.first, lanes.words, lanes.copies, np.uint64
    states = final + 1
    logs, by_move, by_cell = np.zeros(len(copies)), np.zeros(len(move_from)), np.zeros(table.shape)
    backward, later = np.zeros((states, len(copies))), np.zeros((states, len(copies)))
    going_on, largest = 0, 0.0
    for column in range(len(first) - 2, -1, -1):
        width, base, ahead = first[column + 1] - first[column], first[column], at(first[column + 1])
        for state in range(states):
            for lane in range(at(width)):
                backward[at(state), lane] = 0.0
        for lane in range(going_on, width):
            ending = forward[states * base + final * width + lane]
            logs[lane], backward[final, lane] = math.log(ending), copies[lane] / ending
        for lane in range(going_on):
            logs[lane] -= math.log(scale[ahead + at(lane)])
        for arc in range(len(arc_from)):
            source = at(states * base + arc_from[arc] * width)
            head, child = at(arc_from[arc]), at(arc_to[arc])
            for lane in range(at(going_on)):
                word, value = at(words[ahead + lane]), later[child, lane] * scale[ahead + lane]
                backward[head, lane] += value * table[at(arc), word]
                by_cell[at(arc), word] += value * forward[source + lane]
        for move in range(len(move_from) - 1, -1, -1):
            source = at(states * base + move_from[move] * width)
            head, child, weight = at(move_from[move]), at(move_to[move]), move_weights[move]
            total = 0.0
            for lane in range(at(width)):
                value = backward[child, lane]
                total += value * forward[source + lane]
                backward[head, lane] += weight * value
            by_move[move] += total
        for state in range(states):
            for lane in range(at(width)):
                largest += backward[at(state), lane]
        backward, later, going_on = later, backward, width
    if not largest < _UNSAFE:
        logs[:] = np.nan
    return logs, by_move, by_cell
