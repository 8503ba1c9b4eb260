"""Finding the notes that match in several values at once, by sorting and not by comparing all."""

import numpy as np

from melogram.arrays import Bools, Ints
from melogram.inference.loglinear import distinct_rows
from melogram.models.features.expressions import EACH, Expression


def equations_of(condition: Expression) -> list[tuple[Expression, Expression]]:
    """Split a conjunction of equations, each between a value of `each` and one that ignores it.

    The value of `each` comes first in each pair. Any other condition gives an empty list.
    """
    if condition.operation == ",/2":
        left, right = map(equations_of, condition.arguments)
        return left + right if left and right else []
    if condition.operation in ("=/2", "=:=/2"):
        own, other = sorted(condition.arguments, key=lambda it: EACH not in it.variables)
        if own.variables == {EACH} and EACH not in other.variables:
            return [(own, other)]
    return []


def matches(
    own: list[Ints], defined: Bools, wanted: list[Ints], begin: Ints, end: Ints
) -> tuple[Ints, Ints]:
    """Find, in each range `begin:end`, the `defined` notes whose `own` codes are those `wanted`.

    Returns their number and the place of the last, which means nothing where there is none.
    """
    count, places = len(defined), np.flatnonzero(defined)
    kinds, _ = distinct_rows(*map(np.concatenate, zip(own, wanted, strict=True)))
    starts = kinds.astype(np.int64) * count
    ordered = np.sort(starts[places] + places)
    low, high = (ordered.searchsorted(starts[count:] + it) for it in (begin, end))
    return high - low, np.append(0, ordered)[high] % count
