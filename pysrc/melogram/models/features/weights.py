"""The weights of features, by the name of the feature and the values that it takes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from melogram.arrays import Floats, Ints, joined, offsets
from melogram.models.features import operations
from melogram.models.features.design import keys_of
from melogram.models.features.evaluation import codes_of, values_of

# Weights are kept to so many decimals, and those that are smaller than the next are dropped.
_DECIMALS, _SMALLEST = 3, 0.005


@dataclass(frozen=True, eq=False)
class Weights:
    """A weight for some values of some features. Any other has a weight of 0.

    Attributes
    ----------
    codes
        For each feature's name, its distinct rows of values as codes, of shape (values, rows).
    values : (rows of all the features,)
        The weights, in the same order.
    """

    codes: Mapping[str, Ints] = field(default_factory=dict)
    values: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def covering(cls, seen: Iterable[Mapping[str, Ints]], start: "Weights") -> "Weights":
        """List all the values that were `seen` or that `start` has, with the weights of `start`."""
        by_name = defaultdict[str, list[Ints]](list)
        for each in seen:
            for name, codes in each.items():
                by_name[name].append(codes)
        for name, tables in by_name.items():
            tables += [
                it for it in [start.codes.get(name)] if it is not None and len(it) == len(tables[0])
            ]
        every = {
            name: np.unique(np.hstack(it), axis=1) if len(it[0]) else it[0][:, :1]
            for name, it in by_name.items()
        }
        return cls(every, start.of(cls(every).keys))

    @cached_property
    def keys(self) -> Ints:
        """The hashed name of each weight."""
        return joined([keys_of(name, np.ascontiguousarray(it)) for name, it in self.codes.items()])

    @cached_property
    def _sorted(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.keys)
        return np.append(self.keys[order], 0), np.append(order, -1)

    def slots(self, keys: Ints) -> Ints:
        """Give the index of the weight that has each key, or -1 if none has."""
        known, order = self._sorted
        found = np.searchsorted(known[:-1], keys)
        return np.where(known[found] == keys, order[found], -1)

    def of(self, keys: Ints) -> Floats:
        """Give the weight that has each key."""
        return np.append(self.values, 0.0)[self.slots(keys)]

    def _by_feature(self) -> Iterator[tuple[str, Ints, Floats]]:
        first = offsets([codes.shape[1] for codes in self.codes.values()])
        for (name, codes), values in zip(
            self.codes.items(), np.split(self.values, first[1:]), strict=False
        ):
            yield name, codes, values

    def rounded(self) -> "Weights":
        """Round the weights as they are stored, so that a model is the same once it is saved."""
        codes = {
            name: codes[:, np.abs(own) >= _SMALLEST] for name, codes, own in self._by_feature()
        }
        return Weights(codes, self.values[np.abs(self.values) >= _SMALLEST].round(_DECIMALS))

    def rows(self) -> dict[str, list[list[Any]]]:
        """List each feature's weights as rows for JSON: its values, and then the weight."""
        return {
            name: [
                [*map(operations.value_of, row), weight]
                for row, weight in zip(values_of(codes).T.tolist(), own.tolist(), strict=True)
            ]
            for name, codes, own in self._by_feature()
            if len(own)
        }

    @classmethod
    def from_rows(cls, rows: Mapping[str, list[list[Any]]]) -> "Weights":
        """Undo `rows`."""
        tables = {name: numbers_of(own) for name, own in rows.items()}
        values = np.concatenate([np.zeros(0), *(table[-1] for table in tables.values())])
        if not (np.abs(values) < 1e6).all():
            raise ValueError("a weight is not a number below a million")
        return cls({name: codes_of(table[:-1]) for name, table in tables.items()}, values)


def numbers_of(rows: list[list[Any]]) -> Floats:
    """Turn rows of numbers, texts and None into an array with a row for each of their columns."""
    columns = list(zip(*rows, strict=True))
    for at, column in enumerate(columns):
        if str in set(map(type, column)):
            columns[at] = tuple(map(operations.number_of, column))
    return np.array(columns, np.float64)
