"""A note list's onsets and durations in quarter notes, whatever unit its columns are in."""

import functools
import math
import re
from fractions import Fraction
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from melogram.scores.readers import cells
from melogram.scores.readers.table.columns import Table, role_of
from melogram.scores.score import ReadError
from melogram.scores.tempo import DEFAULT_TEMPO

_SECONDS = {"seconds": 1.0, "milliseconds": 1e-3}
# The units that a time is taken in, the best first. "" is a heading that names none.
_PREFERRED = ("quarters", "beats", "", "ticks", *_SECONDS, "other")
# Whole numbers that are usually further apart than this are not quarter notes.
_LONGEST_USUAL = 8


class Times(NamedTuple):
    """A value for each row, or an empty list if the table has no such column."""

    onsets: list[float]
    durations: list[float]
    seconds: list[float]


def times_of(table: Table) -> Times:
    """Return a table's times in quarter notes, and its onsets in seconds if it has them.

    Times that are only in seconds are converted with a warning. Ticks are refused unless the table
    says how many make a quarter note.
    """
    if not _units(table, "onset"):
        _find_onsets(table)
    unit = next(iter(_units(table, "onset")), "")
    onsets = _quarters(table, "onset", unit, unit) if _units(table, "onset") else []
    # A length is taken in the unit of the onsets if it can be, and is in it if it names no other.
    lengths = [(own, kind) for kind in ("duration", "end") for own in _units(table, kind)]
    lengths.sort(key=lambda it: (it[0] != unit, _PREFERRED.index(it[0])))
    durations = []
    if lengths and (onsets or lengths[0][1] == "duration"):
        own, kind = lengths[0]
        if onsets and own and (own in _SECONDS) != (unit in _SECONDS):
            table.warnings.append(
                f"{_name(table, kind, own)!r} is not in the unit of the onsets, so each note "
                "was held until the next"
            )
        else:
            durations = _quarters(table, kind, own, own or unit)
            durations = _until(table, onsets, durations) if kind == "end" else durations
    if not unit and (onsets or (lengths and not lengths[0][0])):
        _check_quarters(table, onsets, durations)
    return Times(onsets, durations, _seconds(table))


def _heading(kind: str, unit: str) -> str:
    return f"{kind} {unit}".strip()


def _name(table: Table, kind: str, unit: str) -> str:
    return table.written.get(_heading(kind, unit), kind)


def _units(table: Table, kind: str) -> list[str]:
    return [unit for unit in _PREFERRED if table.has(_heading(kind, unit))]


def _find_onsets(table: Table) -> None:
    """Find the onsets of a table with no usual heading for them.

    A column 'offset' gives them, as in music21. A column of onsets in an unknown unit is refused.
    """
    for unit in _units(table, "end"):
        if "offset" in _name(table, "end", unit).lower():
            table.columns[_heading("onset", unit)] = table.columns.pop(_heading("end", unit))
            table.written[_heading("onset", unit)] = _name(table, "end", unit)
    for heading, name in table.written.items() if not _units(table, "onset") else ():
        if "onset" in heading and not role_of(heading) and table.has(heading):
            raise ReadError(
                f"the unit of the column {name!r} is not known: name it 'onset' if it is in "
                "quarter notes from the start, or 'onset_seconds'"
            )


def _quarters(table: Table, kind: str, named: str, unit: str) -> list[float]:
    """Convert a column from `unit` to quarter notes. `named` is the unit in its heading, or ''."""
    values, name = table.numbers(_heading(kind, named), kind), _name(table, kind, named)
    if unit in _SECONDS:
        warning = (
            f"its times are in {unit}, and were read at {DEFAULT_TEMPO:g} quarter notes a minute"
        )
        table.warnings += [warning] * (warning not in table.warnings)
        return [value * _SECONDS[unit] * DEFAULT_TEMPO / 60 for value in values]
    sizes = [table.numbers(it) for it in table.headings("resolution") if unit == "ticks"]
    if sizes and min(sizes[0]) > 0:
        return [value / size for value, size in zip(values, sizes[0], strict=True)]
    if unit in ("ticks", "other"):
        hint = ", or add a column 'ticks_per_quarter'" * (unit == "ticks")
        raise ReadError(f"the column {name!r} is not in quarter notes or seconds: convert it{hint}")
    return values


def _until(table: Table, onsets: list[float], ends: list[float]) -> list[float]:
    durations = [end - onset for onset, end in zip(onsets, ends, strict=True)]
    if min(durations) < 0:
        line = table.lines[durations.index(min(durations))]
        raise ReadError(f"line {line}: the note ends before it begins")
    return durations


def _check_quarters(table: Table, onsets: list[float], durations: list[float]) -> None:
    """Check times whose heading has no unit. Refuse what looks like ticks, and warn of seconds."""
    kind, values = ("onset", onsets) if onsets else ("duration", durations)
    name = _name(table, kind, "")
    advice = f"name it '{kind}_quarters' if it is in quarter notes, or '{kind}_seconds'"
    gaps = [later - one for one, later in pairwise(onsets) if later > one] or durations
    whole = all(value.is_integer() for value in values)
    longest = _LONGEST_USUAL if table.headings("pitch") else 4 * _LONGEST_USUAL
    if whole and len(gaps) > 1 and median(gaps) > longest and median(durations or gaps) > longest:
        raise ReadError(
            f"the column {name!r} seems to count ticks, samples or milliseconds: {advice}, or "
            f"'{kind}_ms', or '{kind}_ticks' with a column 'ticks_per_quarter'"
        )
    if "onset seconds" in table.columns:
        return
    off_grid = sum(all(abs(it * n - round(it * n)) > 4e-3 * n for n in (8, 12)) for it in values)
    by_clock = re.search(r"(?<!on)time", name.lower()) or table.has("end", "velocity")
    if by_clock or 2 * off_grid > len(values) > 2:
        table.warnings.append(
            f"{name!r} may be in seconds, but was read as quarter notes: {advice}"
        )


def _seconds(table: Table) -> list[float]:
    for unit, size in _SECONDS.items():
        if table.has(heading := _heading("onset", unit)):
            given = [it for it in zip(table.lines, table.columns[heading], strict=True) if it[1]]
            values = iter(cells.numbers("time in seconds", given))
            return [size * next(values) if cell else math.nan for cell in table.columns[heading]]
    return []


@functools.lru_cache(maxsize=4096)
def exact(time: float, within: float) -> float:
    """Restore a rounded time such as 0.333 to its fraction, if it is `within` so much of one."""
    if not math.isfinite(time):
        return time
    fraction = float(Fraction(time).limit_denominator(64))
    return fraction if abs(fraction - time) < within else time
