"""Prediction by partial matching, with interpolated smoothing (Bunton, 1997).

A memory holds events, each a symbol and the tokens before it. Its counts depend on which events it
holds and not on their order, so any event can be taken out again.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Floats, Ints
from melogram.compiled import bare_kernel, inline

_LONGER, _COUNTS = range(2)


class Smoothing(NamedTuple):
    """A symbol seen n times weighs `n + shift`. The escape weighs `constant`, plus `per_type` for
    each different symbol and `per_single` for each that was seen once."""

    shift: float
    constant: float
    per_type: float
    per_single: float


ESCAPES = {
    "a": Smoothing(0.0, 1.0, 0.0, 0.0),
    "b": Smoothing(-1.0, 0.0, 1.0, 0.0),
    "c": Smoothing(0.0, 0.0, 1.0, 0.0),
    "d": Smoothing(-0.5, 0.0, 0.5, 0.0),
    "x": Smoothing(0.0, 1.0, 0.0, 1.0),
}


class Memory(NamedTuple):
    """Some trees of contexts, in rows of two numbers, of which `used[0]` are in use.

    A context is two rows, each the start and the length of a table: of tokens and the longer
    contexts that they lead to, and of symbols and their counts. A table moves when its length
    reaches a power of two. Tree `t` has its root at row `2 * t`.
    """

    rows: NDArray[np.int32]
    used: Ints


def new_memory(trees: int, events: int, order: int) -> Memory:
    """Room for so many events in each tree. Rows that are never touched cost nothing."""
    rows = np.zeros((trees * (2 + 10 * events * (order + 1)), 2), np.int32)
    return Memory(rows, np.array([2 * trees]))


@inline
def clear(memory: Memory, trees: int) -> None:
    memory.rows[: memory.used[0]] = 0
    memory.used[0] = 2 * trees


@inline
def _find(memory: Memory, table: int, key: int, create: bool) -> int:
    """The row of a table that has some key, or 0."""
    rows = memory.rows
    start, length = np.int64(rows[table, 0]), np.int64(rows[table, 1])
    for row in range(np.uint64(start), np.uint64(start + length)):
        if rows[row, 0] == key:
            return int(np.int64(row))
    if not create:
        return 0
    if not length & (length - 1):
        for at in range(length):
            rows[memory.used[0] + at, 0] = rows[start + at, 0]
            rows[memory.used[0] + at, 1] = rows[start + at, 1]
        start = rows[table, 0] = memory.used[0]
        memory.used[0] += max(2 * length, 1)
    rows[start + length, 0], rows[table, 1] = key, length + 1
    return int(start + length)


@inline
def _descend(memory: Memory, tree: int, context: Ints, path: Ints, create: bool) -> int:
    """Put the rows of ever longer contexts in `path`, and return the longest's order."""
    path[0] = 2 * tree
    for order in range(len(context)):
        row = _find(memory, path[order] + _LONGER, context[order], create)
        if not row:
            return order
        if not memory.rows[row, 1]:
            memory.rows[row, 1] = memory.used[0]
            memory.used[0] += 2
        path[order + 1] = memory.rows[row, 1]
    return len(context)


@bare_kernel
def count(
    memory: Memory, tree: int, context: Ints, symbol: int, step: int, exclude: bool, path: Ints
) -> None:
    """Add an event, or with a `step` of -1 take it out. `context` has the latest token first.

    With update exclusion, a context counts a symbol only when it is new to the next longer one.
    """
    for order in range(_descend(memory, tree, context, path, True), -1, -1):
        entry = _find(memory, path[order] + _COUNTS, symbol, True)
        memory.rows[entry, 1] += step
        if exclude and memory.rows[entry, 1] > (step > 0):
            break


@bare_kernel
def predict(
    memory: Memory,
    tree: int,
    context: Ints,
    smoothing: Smoothing,
    path: Ints,
    mass: Floats,
    seen: Ints,
) -> tuple[float, int, int]:
    """Add each symbol's probability to `mass`, which must be 0, and list them in `seen`.

    Returns the probability that escapes from every context, the length of that list, and how many
    contexts held something. `seen` needs room for one more than all the symbols.
    """
    rows, left, listed, depth = memory.rows, 1.0, 0, 0
    for order in range(_descend(memory, tree, context, path, False), -1, -1):
        start = np.uint64(rows[path[order] + _COUNTS, 0])
        end = start + np.uint64(rows[path[order] + _COUNTS, 1])
        events = types = singles = 0
        for row in range(start, end):
            events += rows[row, 1]
            types += rows[row, 1] > 0
            singles += rows[row, 1] == 1
        total = events + smoothing.shift * types
        if total == 0.0:
            continue
        escape = smoothing.constant + smoothing.per_type * types + smoothing.per_single * singles
        share = left / (total + escape)
        for row in range(start, end):
            symbol, weight = np.uint64(rows[row, 0]), rows[row, 1] + smoothing.shift
            if weight > 0.0:
                seen[np.uint64(listed)] = symbol
                listed += mass[symbol] == 0.0
                mass[symbol] += share * weight
        left, depth = share * escape, depth + 1
    return left, listed, depth
