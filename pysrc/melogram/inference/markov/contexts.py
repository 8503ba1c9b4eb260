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
    """The parameters of a PPM escape method.

    In a context, a symbol that was seen n times has the weight `n + shift`. The escape has the
    weight `constant`, plus `per_type` for each distinct symbol, plus `per_single` for each symbol
    that was seen exactly once.
    """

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
    """Some context tries, stored in one pool of `rows`, of shape (capacity, 2).

    The first `used[0]` rows are in use. A context takes two rows, each holding the start and the
    length of a table. The first table has rows of (token, longer context), and the second has rows
    of (symbol, count). A full table is copied to a space of twice its size. Trie `t` has its root,
    the empty context, at row `2 * t`.
    """

    rows: NDArray[np.int32]
    used: Ints


def new_memory(trees: int, events: int, order: int) -> Memory:
    """Allocate `trees` empty tries, each with room for `events` events of the given order.

    The size is a worst case, but pages that are never written take no physical memory.
    """
    rows = np.zeros((trees * (2 + 10 * events * (order + 1)), 2), np.int32)
    return Memory(rows, np.array([2 * trees]))


@inline
def clear(memory: Memory, trees: int) -> None:
    """Reset a memory to `trees` empty tries."""
    memory.rows[: memory.used[0]] = 0
    memory.used[0] = 2 * trees


@inline
def _find(memory: Memory, table: int, key: int, create: bool) -> int:
    """Return the row of a table that holds `key`. If there is none, `create` it or return 0."""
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
    """Follow `context` down a trie, and return the order of the longest context that it holds.

    `path[k]` is set to the row of the context of order `k`. Missing contexts are added if `create`.
    """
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
    """Add to `mass` the probability of each symbol after `context`, interpolated over all orders.

    `mass`, of shape (symbols,), must be all 0. The symbols that get some probability are listed in
    `seen`, of shape (symbols + 1,). `path`, of shape (order + 1,), is working space.

    Returns the probability that escapes from every context, which the caller must distribute; the
    number of symbols in `seen`; and the number of contexts that contributed.
    """
    rows, remaining, listed, depth = memory.rows, 1.0, 0, 0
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
        scale = remaining / (total + escape)
        for row in range(start, end):
            symbol, weight = np.uint64(rows[row, 0]), rows[row, 1] + smoothing.shift
            if weight > 0.0:
                seen[np.uint64(listed)] = symbol
                listed += mass[symbol] == 0.0
                mass[symbol] += scale * weight
        remaining, depth = scale * escape, depth + 1
    return remaining, listed, depth
