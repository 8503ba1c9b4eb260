"""Evaluating expressions at many places of some melodies at once.

The melodies are laid end to end, and a place is an index into their notes. The place -1 is a note
that does not exist, so every table of the notes has one more entry at its end for it.
"""

import functools
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Floats, Ints, offsets, range_maxima
from melogram.compiled import kernel
from melogram.exceptions import LimitError
from melogram.inference.loglinear import distinct_rows
from melogram.models.features import matching, operations
from melogram.models.features.expressions import CANDIDATE, EACH, Expression
from melogram.models.features.operations import TOLERANCE
from melogram.scores.piece import Piece
from melogram.viewpoints import Viewpoint

Array = NDArray[Any]
NOWHERE = -1
# `alike` counts no further than this, and an aggregate's table has no more entries than that.
LONGEST_RUN, _LARGEST_TABLE = 32, 20_000_000
_MANY_ROWS = 4000
_NONE, _SCALE = np.iinfo(np.int64).min, round(1 / TOLERANCE)
_NO_PLACES = frozenset({"label", "nonterminal", "drawn", CANDIDATE})


def codes_of(values: Array) -> Ints:
    """Turn values into integers, which are equal for values that are equal to four decimals."""
    codes = np.empty(np.shape(values), np.int64)
    encode(np.ascontiguousarray(values, np.float64).ravel(), codes.reshape(-1))
    return codes


@kernel
def encode(values: Floats, codes: Ints) -> None:
    """Write the `codes_of` some values. A single value stands for them all."""
    for at in range(min(len(values), len(codes))):
        scaled = np.rint(values[at] * _SCALE)
        codes[at] = np.int64(scaled) if abs(scaled) < 2.0**62 else _NONE
    if len(values) == 1 and len(codes):
        codes[:] = codes[0]


def values_of(codes: Ints) -> Floats:
    """Undo `codes_of`."""
    return np.where(codes == _NONE, np.nan, codes / _SCALE)


class Notes:
    """Some melodies, and the values of the expressions that depend on just one of their notes.

    If `causal`, a key or a spelling that is not stated is estimated from the notes so far.
    """

    def __init__(self, melodies: Sequence[Piece], *, causal: bool = False) -> None:
        self._causal = causal
        self.melodies, self.first = melodies, offsets([len(it) for it in melodies])
        self.places = np.append(np.arange(self.first[-1]), NOWHERE)
        self._tables: dict[Viewpoint, Array] = {}
        self._ends: dict[str, tuple[Ints, Ints]] = {}
        self._by_note: dict[Expression, Array] = {}

    def ends(self, unit: str) -> tuple[Ints, Ints]:
        """Give the first and the last note of each note's "melody_of" or "phrase_of"."""
        if unit not in self._ends:
            self._ends[unit] = self._find_ends(unit)
        return self._ends[unit]

    def _find_ends(self, unit: str) -> tuple[Ints, Ints]:
        cuts = self.first
        if unit == "phrase_of":
            cuts = np.union1d(cuts, np.flatnonzero(np.diff(self._field("phrase"))) + 1)
        first, last = (np.repeat(it, np.diff(cuts)) for it in (cuts[:-1], cuts[1:] - 1))
        return np.append(first, NOWHERE), np.append(last, NOWHERE)

    def _field(self, name: str) -> Array:
        return np.concatenate([it.notes[name] for it in self.melodies])

    @cached_property
    def bounds(self) -> tuple[Ints, Ints]:
        """The first and the last note of each note's melody."""
        return self.ends("melody_of")

    def moved(self, places: Ints, step: int) -> Ints:
        """Give the note after each place if `step` is 1, or the note before it if it is -1."""
        return np.where(places == self.bounds[step > 0][places], NOWHERE, places + step)

    @cached_property
    def _clock(self) -> Floats:
        """Each note's onset, on a clock that runs on through all the melodies."""
        onsets = self._field("onset")
        gaps = np.diff(onsets, prepend=onsets[0])
        gaps[self.first[:-1]] = 1
        return np.append(gaps.cumsum(), np.nan)

    def _begun(self, times: Floats, first: Ints, last: Ints) -> Ints:
        """Find the last of the notes from `first` to `last` that has begun by each time."""
        found = np.minimum(np.searchsorted(self._clock[:-1], times + TOLERANCE) - 1, last)
        return np.where((found >= first) & ~np.isnan(times), found, NOWHERE)

    def later(self, places: Ints, quarters: Floats) -> Ints:
        """Give the last note to begin by some time after each place, while its melody lasts."""
        times, (first, last) = self._clock[places] + quarters, (it[places] for it in self.bounds)
        lasts = times < self._clock[last] + self._field("duration")[last] - TOLERANCE
        return np.where(lasts, self._begun(times, first, last), NOWHERE)

    def earlier(self, places: Ints, quarters: Floats) -> Ints:
        """Give the last note before each place that had begun by some time before it."""
        return self._begun(self._clock[places] - quarters, self.bounds[0][places], places - 1)

    def viewed(self, viewpoint: Viewpoint) -> Array:
        """Give each note's value in a viewpoint. A move belongs to the note that it leaves."""
        if viewpoint not in self._tables:
            table = self._tables[viewpoint] = np.full(len(self.places), np.nan)
            for melody, start in zip(self.melodies, self.first.tolist(), strict=False):
                view = viewpoint.view(melody, causal=self._causal)
                numbers = {it: operations.number_of(it) for it in set(view.symbols)}
                table[start + view.first] = list(map(numbers.__getitem__, view.symbols))
        return self._tables[viewpoint]

    def table(self, expression: Expression) -> Array:
        """Give the value that an expression of one place has if that place is each note."""
        # Values refer to their notes, so keeping one here would make a cycle that holds memory.
        values = Values(self, dict.fromkeys(operations.SCOPES, self.places), shared=False)
        values.known = self._by_note
        return values(expression)

    def at(self, variables: Mapping[str, Array]) -> "Values":
        """Prepare to evaluate expressions, given an array of values for each variable."""
        return Values(self, variables)


class Values:
    """The values of expressions for some rows, such as the parts of a forest.

    An expression that reads one note is computed once for each note. One that reads two, such as
    the length of a span, is computed once for each pair that the rows have.
    """

    def __init__(
        self, notes: Notes, variables: Mapping[str, Array], *, shared: bool = True
    ) -> None:
        self.notes, self.variables, self._shared = notes, variables, shared
        self.known: dict[Expression, Array] = {}
        self._pairs: dict[frozenset[str], tuple[Values, Array]] = {}

    def __call__(self, expression: Expression) -> Array:
        """Evaluate an expression."""
        if (values := self.known.get(expression)) is None:
            values = self.known[expression] = self._evaluate(expression)
        return values

    def _evaluate(self, expression: Expression) -> Array:
        names = expression.variables
        if not (self._shared and expression.arguments and names) or names & _NO_PLACES:
            return self.compute(expression)
        if len(names) == 1:
            return self.notes.table(expression).take(self.variables[min(names)])
        if (
            len(names) > 2
            or EACH in names
            or len(self.variables) < 3
            or len(self.variables[min(names)]) < _MANY_ROWS
        ):
            return self.compute(expression)
        if names not in self._pairs:
            rows, firsts = distinct_rows(*(self.variables[it] for it in names))
            pairs = self.notes.at({it: self.variables[it][firsts] for it in names})
            self._pairs[names] = pairs, rows.astype(np.intp)
        pairs, numbers = self._pairs[names]
        return pairs(expression).take(numbers)

    def compute(self, expression: Expression) -> Array:
        """Apply an expression's own operation to the values of its arguments."""
        key, detail, notes = expression.operation, expression.detail, self.notes
        if (operation := operations.OPERATIONS.get(key)) and operation.function:
            with np.errstate(all="ignore"):
                return np.asarray(operation.function(*map(self, expression.arguments)))
        if key in operations.AGGREGATES:
            return self._aggregate(key, *expression.arguments)
        if key in operations.RUNS:
            body, *starts = expression.arguments
            one, other = (it.copy() for it in np.broadcast_arrays(*map(self, starts)))
            following = notes.moved(notes.places, 1 if key == "alike/3" else -1)
            runs = _runs(codes_of(notes.table(body)), following, one.ravel(), other.ravel())
            return runs.reshape(one.shape)
        arguments = list(map(self, expression.arguments))
        match key.partition("/")[0].split():
            case ["constant"]:
                return detail if expression.kind == "list" else np.float64(detail)  # type: ignore[return-value, arg-type]
            case ["variable"]:
                return self.variables[str(detail)]
            case ["viewpoint"] if isinstance(detail, Viewpoint):
                return np.asarray(notes.viewed(detail)[arguments[0]])
            case [("next" | "previous") as way]:
                return notes.moved(arguments[0], 1 if way == "next" else -1)
            case ["later"]:
                return notes.later(*arguments)
            case ["earlier"]:
                return notes.earlier(*arguments)
            case ["marked"]:
                marked = [it.top in it.marked for it in notes.melodies]
                return np.append(np.repeat(marked, np.diff(notes.first)), np.nan)[arguments[0]]
            case ["position"]:
                (places,) = arguments
                return np.where(places == NOWHERE, np.nan, places - notes.bounds[0][places] + 1)
            case words:
                return np.asarray(notes.ends(words[1])[words[0] == "last"][arguments[0]])

    def _aggregate(self, key: str, body: Expression, first: Expression, last: Expression) -> Array:
        """Sum a value over each span, or find its extreme there. An empty span gives none."""
        begin, final = np.broadcast_arrays(self(first), self(last))
        empty = (begin == NOWHERE) | (final < begin)
        if some_empty := empty.any():
            begin, final = np.where(empty, 0, begin), np.where(empty, 0, final)
        if key in ("sum/2", "latest/2") and len(equations := matching.equations_of(body)) > 1:
            count, latest = self._matches(equations, begin, final)
            result = count.astype(float) if key == "sum/2" else np.where(count, latest, NOWHERE)
        else:
            result = self._from_table(key, body, begin, final)
        none = NOWHERE if key in operations.CHOICES else np.nan
        return np.where(empty, none, result) if some_empty else result

    def _matches(
        self, equations: list[tuple[Expression, Expression]], begin: Array, final: Array
    ) -> tuple[Array, Array]:
        """Count the notes of each span that satisfy some equations, and find the last of them."""
        own = [self.notes.table(it) for it, _ in equations]
        begin, final, *wanted = np.broadcast_arrays(
            begin, final, *(codes_of(self(it)) for _, it in equations)
        )
        count, latest = matching.matches(
            list(map(codes_of, own)),
            np.isnan(own).sum(axis=0) == 0,
            [it.ravel() for it in wanted],
            begin.ravel(),
            final.ravel() + 1,
        )
        return count.reshape(begin.shape), latest.reshape(begin.shape)

    def _from_table(self, key: str, body: Expression, begin: Array, final: Array) -> Array:
        """Aggregate over spans that are not empty, from a table of the value at every note."""
        outer = outer_parts(body, EACH)
        columns = np.broadcast_arrays(*map(self, outer))
        table, rows = self._over_notes(body, outer, [it.ravel() for it in columns])
        rows = rows.reshape(columns[0].shape) if outer else rows
        if key == "sum/2":
            sums = np.zeros((len(table), table.shape[1] + 1))
            np.cumsum(np.nan_to_num(table), axis=1, out=sums[:, 1:])
            starts = rows * np.int64(sums.shape[1])
            result = sums.take(starts + (final + 1)) - sums.take(starts + begin)
        elif key == "best/2":
            # Ranks are compared in place of values, and of equal values the first ranks highest.
            order = np.argsort(codes_of(table)[:, ::-1], axis=1, kind="stable")
            order = table.shape[1] - 1 - order
            result = order[rows, range_maxima(np.argsort(order, axis=1), rows, begin, final + 1)]
        elif key == "latest/2":
            places = np.where(operations.is_true(table), self.notes.places, -1)
            result = np.maximum.accumulate(places, axis=1)[rows, final]
            result = np.where(result < begin, NOWHERE, result)
        elif key == "least/2":
            result = -range_maxima(-table, rows, begin, final + 1)
        else:
            result = range_maxima(table, rows, begin, final + 1)
        return np.asarray(result)

    def _over_notes(
        self, body: Expression, outer: list[Expression], columns: list[Array]
    ) -> tuple[Array, Any]:
        """Tabulate an aggregate's first argument at `each` note, for each distinct row of `outer`.

        Returns the table, and the row of it that each of this object's rows takes.
        """
        notes, rows, firsts = self.notes, 0, np.zeros(1, np.int64)
        values = notes.at({EACH: notes.places})
        if outer:
            rows, firsts = distinct_rows(*map(codes_of, columns))  # type: ignore[assignment]
            if len(firsts) * len(notes.places) > _LARGEST_TABLE:
                raise LimitError(
                    f"{notes.melodies[0].place}: a feature compares each of {len(notes.places):,} "
                    f"notes with {len(firsts):,} different values: use coarser values, or phrases"
                )
            values.known |= {it: own[firsts, None] for it, own in zip(outer, columns, strict=True)}
        return np.broadcast_to(values(body), (len(firsts), len(notes.places))), rows


@functools.lru_cache(maxsize=1024)
def outer_parts(expression: Expression, name: str) -> list[Expression]:
    """List the largest parts of an expression that vary, but not with one variable.

    The first argument of an aggregate is not looked into for `each`, which is its own.
    """
    if name not in expression.variables:
        return [expression] if expression.variables else []
    inner = expression.arguments
    if expression.operation in operations.OVER_NOTES:
        own = [] if name == EACH else outer_parts(inner[0], EACH)
        inner = (*own, *inner[1:])
    return list(dict.fromkeys(part for it in inner for part in outer_parts(it, name)))


@kernel
def _runs(codes: Ints, following: Ints, ones: Ints, others: Ints) -> Floats:
    """Count for how many notes the `codes` agree, going on from each pair of places."""
    runs = np.full(len(ones), np.nan)
    for row in range(len(ones)):
        one, other, length = ones[row], others[row], 0
        if min(one, other) != NOWHERE:
            while (
                min(one, other) != NOWHERE and length < LONGEST_RUN and codes[one] == codes[other]
            ):
                one, other, length = following[one], following[other], length + 1
            runs[row] = length
    return runs
