"""Array types and helpers that every layer uses."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Function = TypeVar("Function", bound=Callable[..., Any])


def offsets(sizes: Sequence[int] | Ints | Bools) -> Ints:
    """Return the cumulative sums of `sizes`, preceded by 0.

    If runs of these sizes are laid end to end, run `k` is `result[k]:result[k + 1]`. This is the
    row pointer of a compressed sparse row matrix, and such arrays are named `first` throughout.
    """
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The concatenation of `arange(start, start + size)` for each start and size."""
    first = offsets(sizes)
    return np.repeat(starts - first[:-1], sizes) + np.arange(first[-1])


def joined(strings: Sequence[Ints]) -> Ints:
    """The concatenation of any number of integer strings."""
    return np.concatenate([np.empty(0, np.int64), *strings], dtype=np.int64)


def range_maxima(table: NDArray[Any], rows: Ints | int, begin: Ints, end: Ints) -> NDArray[Any]:
    """The greatest of `table[row, begin:end]` for each of some ranges, none of which is empty.

    Each range is covered by two windows of a power of two, as in a sparse table. NaN is passed
    over.
    """
    level = np.frexp(end - begin)[1] - 1
    windows = np.empty((int(level.max(initial=0)) + 1, *table.shape), table.dtype)
    windows[0] = table
    for power in range(1, len(windows)):
        half, below = 1 << power - 1, windows[power - 1]
        windows[power] = below
        np.fmax(below[:, :-half], below[:, half:], out=windows[power, :, :-half])
    start = (level * len(table) + rows) * np.int64(table.shape[1])
    return np.asarray(
        np.fmax(windows.take(start + begin), windows.take(start + end - (1 << level)))
    )
