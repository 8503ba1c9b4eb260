"""Tables as aligned text, CSV or JSON. A user's text stays text in each."""

import csv
import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TextIO

Format = Literal["table", "csv", "json"]
Row = Mapping[str, Any]

_DECIMALS = {"bits_per_note": 3, "bits": 1, "opening_bits": 1, "side_bits": 1, "seconds": 2}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def write(rows: Sequence[Row], style: Format, out: TextIO) -> None:
    """Write rows that all have the same fields. CSV and JSON keep every digit."""
    {"table": _aligned, "csv": _csv, "json": _json}[style](rows, out)


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def _missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def _json(rows: Sequence[Row], out: TextIO) -> None:
    lines = (
        json.dumps({name: None if _missing(value) else value for name, value in row.items()})
        for row in rows
    )
    out.write("[\n" + ",\n".join(lines) + "\n]\n")


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run these as formulas.
        return (
            "'" + value if value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else value
        )
    if isinstance(value, dict | list | tuple):
        return json.dumps(value)
    return "" if _missing(value) else value


def _csv(rows: Sequence[Row], out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerows([list(row) for row in rows[:1]])
    writer.writerows(map(_csv_cell, row.values()) for row in rows)


def _text_cell(name: str, value: Any) -> str:
    if _missing(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.{_DECIMALS[name]}f}" if name in _DECIMALS else f"{value:.6g}"
    return printable(value) if isinstance(value, str) else str(value)


def _aligned(rows: Sequence[Row], out: TextIO) -> None:
    columns = []
    for name in rows[0] if rows else ():
        cells = [name, *(_text_cell(name, row[name]) for row in rows)]
        width = max(map(len, cells))
        align = str.ljust if isinstance(rows[0][name], str | bool) else str.rjust
        columns.append([align(cell, width) for cell in cells])
    out.writelines("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))
