"""Data sets whose columns do not mean what their headings suggest.

Each is known by its own set of headings, and is rewritten in the columns of an ordinary note list.
"""

from collections import defaultdict
from itertools import pairwise

from melogram.scores.readers.table.columns import Table
from melogram.scores.score import ReadError

# Each note's distance from the start of a full bar, in quarter notes. No file has this heading.
IN_BAR = "onset in bar"
_MUSICNET_RATE = 44_100


def translate(table: Table) -> None:
    """Rewrite a table if it is in one of the dialects."""
    headings = table.columns.keys()
    if "mc" in headings or headings & {"mconset", "mnonset", "quarterbeatsallendings"}:
        _ms3(table)
    elif "beatdur" in headings or {"tatum", "division", "onset"} <= headings:
        _weimar(table)
    elif table.has("onset", "end", "onset beats", "end beats", "instrument"):
        _musicnet(table)
    elif table.has("tsbeats", "tsbeattype"):
        _partitura(table)


def _ms3(table: Table) -> None:
    """Rewrite a DCML table, whose times are in whole notes but for quarterbeats and duration_qb."""
    for heading in ("quarterbeatsallendings", "quarterbeatsplaythrough"):
        if table.has(heading):
            table.put("onset quarters", table.columns[heading])
    if not table.has("onset quarters"):
        raise ReadError(
            "it is an ms3 table with no column 'quarterbeats': extract it again with a newer ms3"
        )
    placed = [row for row, onset in enumerate(table.columns["onset quarters"]) if onset]
    if missing := len(table.lines) - len(placed):
        table.warnings.append(
            f"{missing} rows with no quarterbeats were left out, as first endings: "
            "a column 'quarterbeats_all_endings' would place them"
        )
        table.keep(placed)
    if table.has("duration") and not table.has("duration quarters"):
        table.put("duration quarters", [4 * it for it in table.numbers("duration")])
    if table.has("mnonset"):
        table.put(IN_BAR, [4 * it for it in table.numbers("mnonset")])
    if table.has("midi"):
        table.put("midi", [pitch or "rest" for pitch in table.columns["midi"]])


def _musicnet(table: Table) -> None:
    """Rewrite a MusicNet table, whose start_time counts samples and end_beat is a duration."""
    table.put("onset seconds", [it / _MUSICNET_RATE for it in table.numbers("onset")])
    table.put("onset quarters", table.columns["onset beats"])
    table.put("duration quarters", table.columns["end beats"])


def _put_metre(table: Table, counts: list[float], units: list[float]) -> None:
    table.put("metre", [f"{count:g}/{unit:g}" for count, unit in zip(counts, units, strict=True)])


def _partitura(table: Table) -> None:
    """Rewrite a partitura note array, whose beat is the note of the metre's lower figure."""
    units = table.numbers("tsbeattype")
    _put_metre(table, table.numbers("tsbeats"), units)
    if table.has("relonsetdiv", "totmeasurediv", "divspq"):
        parts = zip(table.numbers("relonsetdiv"), _positive(table, "divspq"), strict=True)
        table.put(IN_BAR, [divisions / quarter for divisions, quarter in parts])
    for kind in ("onset", "duration"):
        if table.has(f"{kind} beats") and not table.has(f"{kind} quarters"):
            if len(set(units)) > 1:
                raise ReadError(f"its beat changes with the metre: add the column {kind}_quarter")
            unit = _positive(table, "tsbeattype")[0]
            table.put(f"{kind} quarters", [4 * it / unit for it in table.numbers(f"{kind} beats")])


def _positive(table: Table, heading: str) -> list[float]:
    values = table.numbers(heading)
    if min(values) <= 0:
        line = table.lines[values.index(min(values))]
        raise ReadError(f"line {line}: the {table.written[heading]} is not above 0")
    return values


def _weimar(table: Table) -> None:
    """Rewrite a Weimar Jazz Database table, which has times in seconds and metrical positions."""
    for kind in ("onset", "duration"):
        if kind in table.columns:
            table.columns[f"{kind} seconds"] = table.columns.pop(kind)
    if not table.has("bar", "beat", "tatum", "division"):
        return
    rows = range(len(table.lines))
    periods, counts, units = (
        _positive(table, it) if table.has(it) else None for it in ("period", "num", "denom")
    )
    counts, units = counts or periods or [4.0] * len(rows), units or [4.0] * len(rows)
    lengths = [4 * counts[row] / units[row] for row in rows]
    beat_lengths = [lengths[row] / (periods or counts)[row] for row in rows]
    bars, beats, tatums = map(table.numbers, ("bar", "beat", "tatum"))
    divisions = _positive(table, "division")
    in_bar = [(beats[at] - 1 + (tatums[at] - 1) / divisions[at]) * beat_lengths[at] for at in rows]
    played = [float("inf")] * len(rows)
    if timed := table.has("duration seconds", "beatdur"):
        seconds, beat_seconds = table.numbers("duration seconds"), _positive(table, "beatdur")
        played = [seconds[row] / beat_seconds[row] * beat_lengths[row] for row in rows]

    solos, onsets = defaultdict(list), in_bar.copy()
    for row, solo in enumerate(table.cells("piece")):
        solos[solo].append(row)
    for solo_rows in solos.values():
        start = 0.0
        for before, row in pairwise(sorted(solo_rows, key=lambda at: (bars[at], in_bar[at]))):
            start += (bars[row] - bars[before]) * lengths[before]
            onsets[row] += start
            # The onsets are quantised and the lengths are not, so a note may reach past the next.
            played[before] = min(played[before], onsets[row] - onsets[before] or played[before])
    table.put("onset quarters", onsets)
    table.put(IN_BAR, in_bar)
    if timed:
        table.put("duration quarters", played)
    else:
        table.columns.pop("duration seconds", None)
    _put_metre(table, counts, units)
