"""The scaled forward-backward algorithm, for hidden Markov models and other regular grammars.

A right-linear grammar is a weighted automaton whose states are its nonterminals and one final
state. A rule is either a move, which is an epsilon transition, or an arc, which reads a word. Many
sentences are processed side by side, each in its own lane, so that the inner loops run along the
lanes and vectorise.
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
    """The source and target states of the moves and of the arcs.

    Moves are in topological order: all moves into a state come before any move out of it.
    """

    move_from: Ints
    move_to: Ints
    arc_from: Ints
    arc_to: Ints
    start: int
    final: int


class _Lanes(NamedTuple):
    """A batch of sentences, sorted from longest to shortest and stored position by position.

    Column `t` is the slice `first[t]:first[t + 1]`, with one lane for each sentence of at least `t`
    words. In that slice, `words` holds each sentence's `t`th word, counting from 1; column 0 is
    unused. `copies`, of shape (sentences,), is how often each sentence occurs.
    """

    first: Ints
    words: Ints
    copies: Floats


def suits(grammar: Grammar) -> bool:
    """Return whether a dense trellis is worthwhile for a grammar.

    It is if the grammar is right-linear, and an arc reads on average over an eighth of the
    terminals.
    """
    reads = (grammar.left != NONE) & (grammar.left < grammar.terminals)
    arcs = np.unique(grammar.head[reads] * (grammar.symbols + 1) + grammar.right[reads])
    return grammar.right_linear and 8 * int(reads.sum()) > len(arcs) * grammar.terminals


class Trellis(Explanation):
    """The derivations of some sentences under a right-linear grammar, as a dense trellis."""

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
    """Run the scaled forward pass, and return the forward values and the scale factors.

    `move_weights` has the shape (moves,), and `table[arc, word]` is the weight of reading a word on
    an arc. In column `t`, of `width` lanes, the forward value of a state and a lane is at the index
    `states * first[t] + state * width + lane`. The scale factors are laid out like `lanes.words`.
    Each is chosen so that a lane's values sum to 1 after its word is read and before any move is
    made.
    """
    move_from, move_to, arc_from, arc_to, start, final = automaton
    first, words, ix = lanes.first, lanes.words, np.uint64
    states = final + 1
    forward, scale = np.zeros(states * first[-1]), np.zeros(first[-1])
    forward[start * first[1] : (start + 1) * first[1]] = 1.0
    for column in range(len(first) - 1):
        width, here, base = first[column + 1] - first[column], ix(first[column]), first[column]
        if column:
            past = first[column - 1]
            for arc in range(len(arc_from)):
                source = ix(states * past + arc_from[arc] * (base - past))
                target = ix(states * base + arc_to[arc] * width)
                for lane in range(ix(width)):
                    value = forward[source + lane] * table[ix(arc), ix(words[here + lane])]
                    forward[target + lane] += value
                    scale[here + lane] += value
            for lane in range(ix(width)):
                scale[here + lane] = 1.0 / scale[here + lane]
            for state in range(states):
                target = ix(states * base + state * width)
                for lane in range(ix(width)):
                    forward[target + lane] *= scale[here + lane]
        for move in range(len(move_from)):
            source = ix(states * base + move_from[move] * width)
            target, weight = ix(states * base + move_to[move] * width), move_weights[move]
            for lane in range(ix(width)):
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
    """Run the backward pass over the results of `_forward`.

    Returns each sentence's log weight, of shape (sentences,), and the gradients of the batch's
    total log weight, over all copies, with respect to `move_weights` and to `table`. A gradient
    times its weight is an expected count. The log weights are all NaN if underflow may have spoilt
    the results.
    """
    move_from, move_to, arc_from, arc_to, _, final = automaton
    first, words, copies, ix = lanes.first, lanes.words, lanes.copies, np.uint64
    states = final + 1
    logs, by_move, by_cell = np.zeros(len(copies)), np.zeros(len(move_from)), np.zeros(table.shape)
    backward, later = np.zeros((states, len(copies))), np.zeros((states, len(copies)))
    longer, largest = 0, 0.0
    for column in range(len(first) - 2, -1, -1):
        width, base, ahead = first[column + 1] - first[column], first[column], ix(first[column + 1])
        for state in range(states):
            for lane in range(ix(width)):
                backward[ix(state), lane] = 0.0
        for lane in range(longer, width):
            ending = forward[states * base + final * width + lane]
            logs[lane], backward[final, lane] = math.log(ending), copies[lane] / ending
        for lane in range(longer):
            logs[lane] -= math.log(scale[ahead + ix(lane)])
        for arc in range(len(arc_from)):
            source = ix(states * base + arc_from[arc] * width)
            head, child = ix(arc_from[arc]), ix(arc_to[arc])
            for lane in range(ix(longer)):
                word, value = ix(words[ahead + lane]), later[child, lane] * scale[ahead + lane]
                backward[head, lane] += value * table[ix(arc), word]
                by_cell[ix(arc), word] += value * forward[source + lane]
        for move in range(len(move_from) - 1, -1, -1):
            source = ix(states * base + move_from[move] * width)
            head, child, weight = ix(move_from[move]), ix(move_to[move]), move_weights[move]
            total = 0.0
            for lane in range(ix(width)):
                value = backward[child, lane]
                total += value * forward[source + lane]
                backward[head, lane] += weight * value
            by_move[move] += total
        for state in range(states):
            for lane in range(ix(width)):
                largest += backward[ix(state), lane]
        backward, later, longer = later, backward, width
    if not largest < _UNSAFE:
        logs[:] = np.nan
    return logs, by_move, by_cell
