"""The ZZ search (Carrascosa, Coste, Gallé and Infante-Lopez, 2011), with lazy evaluation.

ZZ adds the constituent that shrinks the grammar most, for as long as one does not make it grow;
then removes constituents in the same way; and repeats until neither helps. Ties go to the first
candidate. This version makes exactly those moves. It caches each gain until a move invalidates it,
and computes an exact gain only when its upper bound is the best in the queue.
"""

from typing import NamedTuple

import numpy as np

from melogram import runtime
from melogram.arrays import Ints
from melogram.compiled import bare_kernel, inline
from melogram.slg import moves
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.lattice import (
    FAR,
    NONE,
    TRAIL_SIZE,
    Lattice,
    empty_lattice,
    has_room,
    read_grammar,
    with_room,
)
from melogram.slg.repeats import Repeats, find_repeats
from melogram.slg.text import Text

_MOVES_PER_CALL = 64
_UNKNOWN, _BOUNDED, _PROPAGATED, _EXACT = range(4)
_UNKNOWNS, _WATCHES, _MOVES = range(3)
_BARRED = -FAR


class _Queue(NamedTuple):
    """A priority queue of the candidates' gains, with the blocks of text that each depends on.

    Attributes
    ----------
    value
        A segment tree of maxima, whose leaves are upper bounds on the candidates' gains.
    stage : (candidates,)
        How tight each bound is: _UNKNOWN if it is out of date, _BOUNDED if it comes from
        `moves.bounds`, _PROPAGATED if the saving is exact, and _EXACT if the body's cost is too.
    body : (candidates,)
        The lower bound on the body's cost that was used in each value.
    first_watch, watches
        `first_watch[block]` starts a linked list of the candidates whose gains depend on a block.
        Each row of `watches` is (candidate, next row).
    unknown
        A stack of the candidates whose stage is _UNKNOWN.
    tally
        The sizes of `unknown` and `watches`, and the number of moves since the last reset.
    """

    value: Ints
    stage: Ints
    body: Ints
    first_watch: Ints
    watches: Ints
    unknown: Ints
    tally: Ints


def zigzag(text: Text) -> StraightLineGrammar:
    """Return the ZZ grammar, which adding or removing one constituent cannot make smaller."""
    return read_grammar(search(text, find_repeats(text)), text).renumbered()


def best_first(text: Text) -> StraightLineGrammar:
    """IRC-OO: add the constituent that shrinks the minimal parsing most, while there is one."""
    return read_grammar(search(text, find_repeats(text), only_adding=True), text).renumbered()


def search(text: Text, repeats: Repeats, *, only_adding: bool = False) -> Lattice:
    """Run ZZ from the empty set of constituents, and return the lattice at its local optimum.

    With `only_adding`, nothing is removed, and only additions that shrink the grammar are made.
    """
    lattice = empty_lattice(text, repeats)
    watched = np.minimum(repeats.high - repeats.low, len(lattice.trail)).sum()
    queue = _Queue(
        value=np.full(2 << len(repeats.length).bit_length(), _BARRED),
        stage=np.zeros_like(repeats.length),
        body=np.zeros_like(repeats.length),
        first_watch=np.empty_like(lattice.trail),
        watches=np.empty((24 * watched + 2 * len(lattice.trail), 2), np.int32),
        unknown=np.empty_like(repeats.length),
        tally=np.zeros(3, np.int64),
    )

    def phase(adding: bool, least: int) -> int:
        nonlocal lattice, queue
        _reset(lattice, queue, adding)
        total, done = 0, False
        while not done:
            runtime.checkpoint()
            lattice = with_room(lattice)
            if not _can_watch(lattice, queue):
                # Most watches are out of date, unless the table filled up within a few moves.
                if queue.tally[_MOVES] < 8:
                    queue = queue._replace(watches=np.tile(queue.watches, (2, 1)))
                _reset(lattice, queue, adding)
            gained, done = _make_moves(lattice, queue, adding, least)
            total += gained
        return total

    # Moves of no gain open new ways down, but may themselves leave a gain behind at the end.
    while (not only_adding and phase(True, 0) + phase(False, 0)) or phase(True, 1):
        pass
    return lattice


@bare_kernel
def _can_watch(lattice: Lattice, queue: _Queue) -> bool:
    """Return whether `watches` has room for one more trail of the greatest possible size."""
    return bool(queue.tally[_WATCHES] + len(lattice.trail) <= len(queue.watches))


@inline
def _set(queue: _Queue, candidate: int, value: int) -> None:
    tree = queue.value
    node = len(tree) // 2 + candidate
    while node and tree[node] != value:
        tree[node] = value
        value = max(value, tree[node ^ 1])
        node >>= 1


@inline
def _best(queue: _Queue) -> int:
    """Return the candidate with the highest value, or the first of several that tie."""
    tree, node = queue.value, 1
    while node < len(tree) // 2:
        node = 2 * node + (tree[2 * node] < tree[node])
    return node - len(tree) // 2


@bare_kernel
def _reset(lattice: Lattice, queue: _Queue, adding: bool) -> None:
    """Empty the queue, and mark as unknown each candidate that can be added, or else removed."""
    queue.first_watch[:] = NONE
    queue.value[:] = _BARRED
    queue.tally[:] = 0
    for candidate in range(len(lattice.chosen)):
        queue.stage[candidate] = _EXACT
        _invalidate(lattice, queue, candidate, adding)


@inline
def _invalidate(lattice: Lattice, queue: _Queue, candidate: int, adding: bool) -> None:
    """Mark a candidate's gain as out of date, if it can move in the current direction."""
    if lattice.chosen[candidate] != adding and queue.stage[candidate] != _UNKNOWN:
        queue.stage[candidate] = _UNKNOWN
        queue.unknown[queue.tally[_UNKNOWNS]] = candidate
        queue.tally[_UNKNOWNS] += 1


@bare_kernel
def _make_moves(lattice: Lattice, queue: _Queue, adding: bool, least: int) -> tuple[int, bool]:
    """Make up to _MOVES_PER_CALL best moves, each of which gains at least `least`.

    Returns their total gain, and whether no such move is left.
    """
    total = made = 0
    while made < _MOVES_PER_CALL and has_room(lattice) and _can_watch(lattice, queue):
        if queue.tally[_UNKNOWNS]:
            queue.tally[_UNKNOWNS] -= 1
            candidate = queue.unknown[queue.tally[_UNKNOWNS]]
        elif queue.value[1] < least:
            return total, True
        else:
            candidate = _best(queue)
        if queue.stage[candidate] != _EXACT:
            _tighten(lattice, queue, candidate, adding)
            continue
        total, made = total + queue.value[1], made + 1
        queue.tally[_MOVES] += 1
        moves.start_trail(lattice, candidate, np.bool_(False))
        moves.toggle(lattice, candidate)
        _set(queue, candidate, _BARRED)
        _invalidate_trail(lattice, queue, adding)
    return total, False


@inline
def _tighten(lattice: Lattice, queue: _Queue, candidate: int, adding: bool) -> None:
    """Advance a candidate's bound by one stage, and record the blocks that it depends on."""
    stage = queue.stage[candidate] + 1 if adding else _EXACT
    queue.stage[candidate] = stage
    if adding and stage == _EXACT:
        excess = moves.body_cost(lattice, candidate) - queue.body[candidate]
        _set(queue, candidate, queue.value[len(queue.value) // 2 + candidate] - excess)
        return
    moves.start_trail(lattice, candidate, np.bool_(True))
    if stage == _BOUNDED:
        saved, queue.body[candidate] = moves.bounds(lattice, candidate)
    else:
        saved = moves.saving(lattice, candidate)
    body = queue.body[candidate] if adding else moves.body_cost(lattice, candidate)
    _set(queue, candidate, saved - body - 1 if adding else body + 1 - saved)
    for block in lattice.trail[: lattice.tally[TRAIL_SIZE]]:
        row = queue.tally[_WATCHES]
        queue.watches[row, 0], queue.watches[row, 1] = candidate, queue.first_watch[block]
        queue.first_watch[block], queue.tally[_WATCHES] = row, row + 1


@inline
def _invalidate_trail(lattice: Lattice, queue: _Queue, adding: bool) -> None:
    """Invalidate the gains that depend on a block in the trail, or on a block that contains one."""
    for block in lattice.trail[: lattice.tally[TRAIL_SIZE]]:
        while block:
            row, queue.first_watch[block] = queue.first_watch[block], NONE
            while row != NONE:
                _invalidate(lattice, queue, queue.watches[row, 0], adding)
                row = queue.watches[row, 1]
            block >>= 1
