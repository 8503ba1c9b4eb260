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
