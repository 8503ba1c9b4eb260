"""A log-linear model of the next pitch or onset, whose weights are kept by the features' values."""

import base64
from collections.abc import Iterator
from typing import Any

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.exceptions import GrammarError
from melogram.inference import loglinear
from melogram.models.encoding import END
from melogram.models.features import operations
from melogram.models.features.design import keys_of
from melogram.models.features.evaluation import (
    Array,
    Notes,
    Values,
    codes_of,
    outer_parts,
    values_of,
)
from melogram.models.features.expressions import CANDIDATE, Expression
from melogram.models.features.weights import numbers_of
from melogram.models.hybrid import softmax
from melogram.models.hybrid.declarations import Features
from melogram.models.hybrid.softmax import OUTCOMES, STOP, Picks

# Row 0 and column 0 stay at 0, for the contexts and the outcomes that training never met.
_UNKNOWN, _END = 0, 1
_MOST_COLUMNS = 256


class Numbering:
    """Numbers the distinct rows of some values, as they are met."""

    def __init__(self) -> None:
        self.numbers: dict[int, int] = {}
        self.codes: list[list[int]] = []

    def of(self, codes: Ints, first_free: int | None) -> Ints:
        """Number the rows of `codes`, which has the shape (values, rows).

        New ones are numbered from `first_free`, or else are _UNKNOWN.
        """
        keys = keys_of("", codes)
        index, firsts = loglinear.distinct(keys)
        own = keys[firsts].tolist()
        if first_free is not None:
            new = [at for at, key in enumerate(own) if key not in self.numbers]
            self.numbers.update((own[at], number) for number, at in enumerate(new, first_free))
            self.codes += codes[:, firsts[new]].T.tolist()
        return np.array([self.numbers.get(key, _UNKNOWN) for key in own], np.int64).take(index)

    def values(self) -> list[list[Any]]:
        """List the rows as numbers, texts and None, in the order in which they were met."""
        return [
            list(map(operations.value_of, it))
            for it in values_of(np.array(self.codes, np.int64)).tolist()
        ]


class Expectation:
    """The weights of some features. `candidates` has the value of each outcome but the end."""

    def __init__(self, features: Features, candidates: Floats, rate: float) -> None:
        self._rate = rate
        self.features, self._candidates = features, np.append(candidates, np.nan)[None]
        self._outcomes = {it.outcome: Numbering() for it in features.learned}
        self._contexts = [Numbering() for _ in features.learned]
        self._kinds = np.array(
            [[*self._outcomes].index(it.outcome) for it in features.learned], np.int64
        )
        self._rows, self.table = 1, np.zeros((1, _END + 1), np.float32)
        self._squares = self._sums = self.table[:0]

    def picks(self, notes: Notes, places: Ints, *, learning: bool) -> Picks:
        """Evaluate the features after some notes. If `learning`, new values get weights."""
        contexts = notes.at({"last": places})
        grid = notes.at({"last": places[:, None], CANDIDATE: self._candidates})
        rows = np.empty((len(places), len(self._kinds)), np.int64)
        for at, feature in enumerate(self.features.learned):
            codes = _codes([contexts(it) for it in feature.context], places.shape)
            rows[:, at] = self._rows_of(at, codes, learning)
        columns = np.empty((len(places), len(self._outcomes), OUTCOMES), np.uint8)
        for kind, outcome in enumerate(self._outcomes):
            values, index = self._by_candidate(outcome, grid, len(places))
            shape = (int(index.max()) + 1, OUTCOMES)
            own = self._columns_of(outcome, _codes(values, shape), learning)
            columns[:, kind] = own.astype(np.uint8).reshape(shape)[index]
        columns[:, :, STOP], fixed = _END, np.zeros((len(places), OUTCOMES))
        for preference in self.features.fixed:
            (weights,), index = self._by_candidate((preference,), grid, len(places))
            fixed += np.broadcast_to(np.nan_to_num(weights), (int(index.max()) + 1, OUTCOMES))[
                index
            ]
        # The end is no candidate, so no preference is about it.
        fixed[:, STOP] = 0.0
        return Picks(rows, columns, self._kinds, fixed)

    def _by_candidate(
        self, expressions: tuple[Expression, ...], grid: Values, count: int
    ) -> tuple[list[Array], Array]:
        """Evaluate expressions for every candidate, once for all the notes that they see alike.

        Returns their values, with a row for each such class of notes, and the class of each note.
        """
        outer = [*dict.fromkeys(part for it in expressions for part in outer_parts(it, CANDIDATE))]
        if any(it.kind == "place" for it in outer):
            return list(map(grid, expressions)), np.arange(count)
        index, firsts = loglinear.distinct_rows(
            np.zeros(count, np.int64), *(codes_of(grid(it)).ravel() for it in outer)
        )
        values = grid.notes.at({CANDIDATE: self._candidates})
        values.known |= {it: grid(it)[firsts] for it in outer}
        return list(map(values, expressions)), index

    def _rows_of(self, feature: int, codes: Ints, learning: bool) -> Ints:
        numbering = self._contexts[feature]
        before = len(numbering.codes)
        rows = numbering.of(codes, self._rows if learning else None)
        self._rows += len(numbering.codes) - before
        return rows

    def _columns_of(self, outcome: tuple[Expression, ...], codes: Ints, learning: bool) -> Ints:
        numbering = self._outcomes[outcome]
        columns = numbering.of(codes, _END + 1 + len(numbering.codes) if learning else None)
        if _END + 1 + len(numbering.codes) > _MOST_COLUMNS:
            name = next(it.name for it in self.features.learned if it.outcome == outcome)
            raise GrammarError(
                f"the feature {name} tells candidates apart in over {_MOST_COLUMNS - 2} ways: "
                "use clip or bucket on the values that read the candidate"
            )
        return columns

    def make_room(self) -> None:
        """Grow the table to hold every value that `picks` has met while learning."""
        width = _END + 1 + max((len(it.codes) for it in self._outcomes.values()), default=0)
        rows = len(self.table) if self._rows <= len(self.table) else self._rows * 3 // 2
        if (shape := (rows, width)) != self._squares.shape:
            self.table, self._squares, self._sums = (
                np.pad(it, [(0, new - old) for new, old in zip(shape, it.shape, strict=True)])
                for it in (self.table, self._squares, self._sums)
            )

    def probabilities(self, picks: Picks) -> Floats:
        """Give the probability of each outcome after each note."""
        return softmax.probabilities(self.table, picks)

    def learn(self, picks: Picks, probabilities: Floats, gradient: Floats) -> None:
        """Take one step, given the gradient with respect to the log of the `probabilities`."""
        gradient = gradient - gradient.sum(axis=1, keepdims=True) * probabilities
        scratch = np.empty((len(self._outcomes), self.table.shape[1]))
        softmax.learn(self.table, self._squares, self._sums, picks, gradient, self._rate, scratch)

    def _by_feature(self) -> Iterator[tuple[str, list[list[Any]], list[list[Any]], Array]]:
        """Give each feature's name, contexts, outcomes and weights. The end is the first column."""
        for feature, contexts in zip(self.features.learned, self._contexts, strict=True):
            outcomes = self._outcomes[feature.outcome].values()
            weights = self.table[[*contexts.numbers.values()], _END : _END + 1 + len(outcomes)]
            yield feature.name, contexts.values(), outcomes, weights

    def weight_rows(self) -> Iterator[tuple[str, list[Any], float]]:
        """List each weight that is not 0, after its feature and its values."""
        for name, contexts, outcomes, weights in self._by_feature():
            for row, column in np.argwhere(weights).tolist():
                outcome = outcomes[column - 1] if column else [END]
                yield name, [*contexts[row], *outcome], float(weights[row, column])

    def stored(self) -> dict[str, Any]:
        """Give each feature's contexts, outcomes and weights, the last as floats in base 64."""
        return {
            name: {
                "contexts": contexts,
                "outcomes": outcomes,
                "weights": base64.b64encode(weights.astype("<f4").tobytes()).decode(),
            }
            for name, contexts, outcomes, weights in self._by_feature()
        }

    def restore(self, stored: dict[str, Any]) -> None:
        """Undo `stored`. A feature that is not there keeps its weights of 0."""
        for at, feature in enumerate(self.features.learned):
            if not (own := stored.get(feature.name)) or not own["contexts"]:
                continue
            contexts, outcomes = (
                codes_of(numbers_of(own[key]).reshape(len(values), len(own[key])))
                for key, values in (("contexts", feature.context), ("outcomes", feature.outcome))
            )
            rows = self._rows_of(at, contexts, True)
            columns = np.append(_END, self._columns_of(feature.outcome, outcomes, True))
            weights = np.frombuffer(base64.b64decode(own["weights"]), "<f4")
            if not (np.abs(weights) < 100).all():
                raise ValueError("a weight is out of range")
            self.make_room()
            self.table[rows[:, None], columns] = weights.reshape(len(rows), len(columns))


def _codes(values: list[Array], shape: tuple[int, ...]) -> Ints:
    """Give the codes of some values that broadcast to a shape, with a flat row for each."""
    codes = np.empty((len(values), *shape), np.int64)
    for row, own in zip(codes, values, strict=True):
        row[...] = codes_of(own)
    return codes.reshape(len(values), int(np.prod(shape)))
