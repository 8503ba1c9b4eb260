"""ZZ (Carrascosa, Coste, Gallé and Infante-Lopez, 2011), without the wasted work.

ZZ adds the constituent that shrinks the grammar most, for as long as one does not make it grow;
then removes constituents in the same way; and repeats until neither helps. Ties go to the first
candidate. This version makes just those moves. It remembers each gain until a move disturbs it,
and works out an exact gain only when a bound on it is the best in the queue.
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
    """Each candidate's gain, and who must be told when a block of the text changes.

    `value` is a tree of maxima whose leaves are upper bounds on the candidates' gains, and `stage`
    says how tight each is. `own` is the lower bound on its own cost that a value was made with.
    The values of the candidates in `unknown` are out of date. `first_watch[block]` begins a list
    of `watches`, each a candidate and the next row.
    """

    value: Ints
    stage: Ints
    own: Ints
    first_watch: Ints
    watches: Ints
    unknown: Ints
    tally: Ints


def zigzag(text: Text) -> StraightLineGrammar:
    """A grammar that no single added or removed constituent can make smaller."""
    return read_grammar(search(text, find_repeats(text)), text).renumbered()


def best_first(text: Text) -> StraightLineGrammar:
    """IRC-OO: add the constituent that shrinks the minimal parsing most, while there is one."""
    return read_grammar(search(text, find_repeats(text), only_adding=True), text).renumbered()


def search(text: Text, repeats: Repeats, *, only_adding: bool = False) -> Lattice:
    """Walk from the empty set of constituents to a local optimum."""
    lattice = empty_lattice(text, repeats)
    watched = np.minimum(repeats.high - repeats.low, len(lattice.trail)).sum()
    queue = _Queue(
        value=np.full(2 << len(repeats.length).bit_length(), _BARRED),
        stage=np.zeros_like(repeats.length),
        own=np.zeros_like(repeats.length),
        first_watch=np.empty_like(lattice.trail),
        watches=np.empty((24 * watched + 2 * len(lattice.trail), 2), np.int32),
        unknown=np.empty_like(repeats.length),
        tally=np.zeros(3, np.int64),
    )

    def phase(adding: bool, least: int) -> int:
        nonlocal lattice, queue
        _forget(lattice, queue, adding)
        total, done = 0, False
        while not done:
            runtime.checkpoint()
            lattice = with_room(lattice)
            if not _can_watch(lattice, queue):
                # Most watches are out of date, unless the table filled up within a few moves.
                if queue.tally[_MOVES] < 8:
                    queue = queue._replace(watches=np.tile(queue.watches, (2, 1)))
                _forget(lattice, queue, adding)
            gained, done = _climb(lattice, queue, adding, least)
            total += gained
        return total

    # Moves of no gain open new ways down, but may themselves leave a gain behind at the end.
    while (not only_adding and phase(True, 0) + phase(False, 0)) or phase(True, 1):
        pass
    return lattice


@bare_kernel
def _can_watch(lattice: Lattice, queue: _Queue) -> bool:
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
    tree, node = queue.value, 1
    while node < len(tree) // 2:
        node = 2 * node + (tree[2 * node] < tree[node])
    return node - len(tree) // 2


@bare_kernel
def _forget(lattice: Lattice, queue: _Queue, adding: bool) -> None:
    """Start over, with no gain known for any candidate that may move in this direction."""
    queue.first_watch[:] = NONE
    queue.value[:] = _BARRED
    queue.tally[:] = 0
    for candidate in range(len(lattice.chosen)):
        queue.stage[candidate] = _EXACT
        _doubt(lattice, queue, candidate, adding)


@inline
def _doubt(lattice: Lattice, queue: _Queue, candidate: int, adding: bool) -> None:
    if lattice.chosen[candidate] != adding and queue.stage[candidate] != _UNKNOWN:
        queue.stage[candidate] = _UNKNOWN
        queue.unknown[queue.tally[_UNKNOWNS]] = candidate
        queue.tally[_UNKNOWNS] += 1


@bare_kernel
def _climb(lattice: Lattice, queue: _Queue, adding: bool, least: int) -> tuple[int, bool]:
    """Make a few best moves that each gain `least` or more. Return the gain, and if it is all."""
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
        _disturb(lattice, queue, adding)
    return total, False


@inline
def _tighten(lattice: Lattice, queue: _Queue, candidate: int, adding: bool) -> None:
    """Take a candidate's value one stage nearer to its exact gain."""
    stage = queue.stage[candidate] + 1 if adding else _EXACT
    queue.stage[candidate] = stage
    if adding and stage == _EXACT:
        excess = moves.own_cost(lattice, candidate) - queue.own[candidate]
        _set(queue, candidate, queue.value[len(queue.value) // 2 + candidate] - excess)
        return
    moves.start_trail(lattice, candidate, np.bool_(True))
    if stage == _BOUNDED:
        saved, queue.own[candidate] = moves.bounds(lattice, candidate)
    else:
        saved = moves.saving(lattice, candidate)
    own = queue.own[candidate] if adding else moves.own_cost(lattice, candidate)
    _set(queue, candidate, saved - own - 1 if adding else own + 1 - saved)
    for block in lattice.trail[: lattice.tally[TRAIL_SIZE]]:
        row = queue.tally[_WATCHES]
        queue.watches[row, 0], queue.watches[row, 1] = candidate, queue.first_watch[block]
        queue.first_watch[block], queue.tally[_WATCHES] = row, row + 1


@inline
def _disturb(lattice: Lattice, queue: _Queue, adding: bool) -> None:
    """Doubt the gains that depend on a block in the trail, or on one that holds it."""
    for block in lattice.trail[: lattice.tally[TRAIL_SIZE]]:
        while block:
            row, queue.first_watch[block] = queue.first_watch[block], NONE
            while row != NONE:
                _doubt(lattice, queue, queue.watches[row, 0], adding)
                row = queue.watches[row, 1]
            block >>= 1
