"""The keys, metres and bars of a piece, from the columns that a note list repeats on each row."""

import math
from collections.abc import Mapping
from itertools import groupby

from melogram.scores import metre
from melogram.scores.readers import cells
from melogram.scores.readers.table.columns import Table
from melogram.scores.readers.table.dialects import IN_BAR
from melogram.scores.readers.table.times import exact
from melogram.scores.score import FREE_METRE, NEAR, Key, Metre, Score

_NEAR = 5e-3


class Context:
    """The columns of one table that give keys, metres, bars and beats.

    `bars` and `beats` are NaN where a row has none, or has a label that is not a number.
    """

    def __init__(self, table: Table) -> None:
        self._lines, self._metres = table.lines, table.cells("metre")
        # A column 'key' of numbers is about the keyboard, or is an index.
        self._keys = ["" if cells.is_number(it) else it for it in table.cells("key")]
        self._signatures = _numbers(table, "signature")
        self._in_bar = table.numbers(IN_BAR) if table.has(IN_BAR) else []
        self.bars, self.beats = _numbers(table, "bar"), _numbers(table, "beat")

    def keys(self, voices: list[list[int]], onsets: Mapping[int, float]) -> list[Key]:
        """Return the keys of the first voice that gives any.

        A blank cell continues the key above.
        """
        for rows in voices:
            named = _changes([row for row in rows if self._keys[row]], self._keys)
            if named:
                found = ((onsets[at], cells.key(self._lines[at], self._keys[at])) for at in named)
                return [key._replace(onset=onset) for onset, key in found]
            signed = [row for row in rows if abs(self._signatures[row]) <= 7]
            if signed := _changes(signed, self._signatures):
                return [Key(onsets[row], int(self._signatures[row])) for row in signed]
        return []

    def add_bars(self, score: Score, onsets: Mapping[int, float], end: float) -> dict[int, Metre]:
        """Give a score its metres and bars, if its rows have a metre. `onsets` are by row.

        If the bars and beats of the rows agree with their onsets, return each row's metre. The rows
        then say outright where they are, which bar lines alone cannot do around a short bar.
        """
        rows = sorted(onsets, key=onsets.__getitem__)
        changes = _changes([row for row in rows if self._metres[row]], self._metres)
        if not changes:
            return {}
        changed = {row: cells.metre(self._lines[row], self._metres[row]) for row in changes}
        metres, current = {}, changed[changes[0]]
        for row in rows:
            metres[row] = current = changed.get(row, current)
        first = min(onsets[rows[0]], 0.0)
        # Where the other rows have both, one with neither a metre nor a beat is in free metre.
        free = {row for row in rows if math.isnan(self.beats[row])}
        if any(bool(self._metres[row]) == (row in free) for row in rows):
            free = set()
        measured = [row for row in rows if row not in free]
        placed = {}
        if starts := self._stated_starts(measured, onsets, metres):
            rows = measured
            placed = {} if self._in_bar else metres | dict.fromkeys(free, FREE_METRE)
        starts = starts or self._counted(rows, onsets, metres)
        # Rounded times must not make several bar lines of one.
        bars: list[tuple[float, int]] = []
        for start, row in sorted(zip(starts, rows, strict=True)):
            if not bars or start > bars[-1][0] + _NEAR:
                bars.append((start, row))
        score.metres = [(first, *metres[rows[0]])]
        for start, row in bars:
            if metres[row] != score.metres[-1][1:]:
                score.metres.append((max(start, first), *metres[row]))
        for (start, row), stop in zip(bars, [*(it for it, _ in bars[1:]), end], strict=True):
            if not math.isnan(self.bars[row]):
                score.bars.append((max(start, first), int(self.bars[row])))
            else:
                # With no numbers, the bars in which no note begins must be counted too.
                start = start if score.bars else start - _whole_bars(start - first, metres[row])
                grid = metre.regular_bars([(start, *metres[row])], stop - _NEAR)
                score.bars += [(max(onset, first), None) for onset, _ in grid]
        return placed

    def _stated_starts(
        self, rows: list[int], onsets: Mapping[int, float], metres: dict[int, tuple[int, int]]
    ) -> list[float]:
        """Where each row's bar starts, if the table says how far into its bar each note is."""
        if self._in_bar:
            return [onsets[row] - self._in_bar[row] for row in rows]
        if not all(self.beats[row] >= 1 and not math.isnan(self.bars[row]) for row in rows):
            return []
        offsets = ((self.beats[at] - 1) * metre.beat_length(*metres[at]) for at in rows)
        starts = [onsets[at] - exact(it, NEAR) for at, it in zip(rows, offsets, strict=True)]
        # Whole beats, or beats of another length, would put the bar line in several places.
        for _, run in groupby(zip(rows, starts, strict=True), lambda it: self.bars[it[0]]):
            (row, line), *others = run
            for _, start in others:
                # A bar that is repeated at once has the same number twice.
                if abs(start - line - 4 * metres[row][0] / metres[row][1]) <= _NEAR:
                    line = start
                elif abs(start - line) > _NEAR:
                    return []
        return starts

    def _counted(
        self, rows: list[int], onsets: Mapping[int, float], metres: dict[int, tuple[int, int]]
    ) -> list[float]:
        """Return the start of each row's bar, counting full bars from time 0.

        A bar is cut short where the bar number changes before it is full.
        """
        starts, start, before = [], 0.0, rows[0]
        for row in rows:
            count, unit = metres[before]
            reached = start + 4 * count / unit * math.floor(
                (onsets[row] - start + _NEAR) * unit / (4 * count)
            )
            if row == before or math.isnan(self.bars[row] + self.bars[before]):
                start = reached
            elif self.bars[row] != self.bars[before]:
                start = reached if reached > onsets[before] else onsets[row]
            starts.append(start)
            before = row
        return starts


def _whole_bars(time: float, signature: tuple[int, int]) -> float:
    """The length of the fewest full bars that cover some time."""
    length = 4 * signature[0] / signature[1]
    return length * max(math.ceil((time - _NEAR) / length), 0)


def _numbers(table: Table, role: str) -> list[float]:
    column = table.cells(role)
    values = {it: cells.numbers(role, [(0, it)])[0] for it in set(column) if cells.is_number(it)}
    return [it if abs(it := values.get(cell, math.nan)) < 1e9 else math.nan for cell in column]


def _changes(rows: list[int], column: list[str] | list[float]) -> list[int]:
    """The rows at which a column takes a new value."""
    return [next(run) for _, run in groupby(rows, column.__getitem__)]
