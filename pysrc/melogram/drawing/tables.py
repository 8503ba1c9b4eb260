"""Writing tables as aligned text, CSV or JSON.

Text is escaped, so that a terminal cannot take it for a command, nor a spreadsheet for a formula.
"""

import csv
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TextIO

from melogram.libraries import pd

Format = Literal["table", "csv", "json"]
Columns = Mapping[str, Sequence[Any]]

# Other numbers are shown to three places.
_DECIMALS = {**dict.fromkeys(("bits", "opening_bits", "side_bits", "bits_saved"), 1), "seconds": 2}
_IN_FULL = {"onset", "duration", "beat", "symbol", "probability", "posterior", "count", "prior"}
_IN_FULL |= {"log2_probability", "relative_probability", "parses", "alpha"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def write(columns: Columns, style: Format, out: TextIO) -> None:
    """Write a table. CSV and JSON keep every digit. None and NaN are empty, or null."""
    {"table": _aligned, "csv": _csv, "json": _json}[style](columns, out)


def columns_of(frame: "pd.DataFrame") -> Columns:
    """Convert a DataFrame to lists of Python values by column, with None for missing values."""
    return {
        str(name): it.astype(object).where(it.notna(), None).tolist() for name, it in frame.items()
    }


def printable(text: str) -> str:
    """Replace control characters with backslash escapes, so that text is safe to print."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def _cells(values: Sequence[Any], show: Callable[[Any], str], missing: str) -> list[str]:
    """Format a column with `show`. Long columns repeat values, so each is formatted only once."""

    def cell(value: Any) -> str:
        return missing if value is None or value != value else show(value)

    if len(kinds := set(map(type, values))) > 1 or kinds & {dict, list, tuple}:
        return list(map(cell, values))
    shown = {value: cell(value) for value in set(values)}
    return list(map(shown.__getitem__, values))


def _json_cell(value: Any) -> str:
    return "null" if isinstance(value, float) and math.isinf(value) else json.dumps(value)


def _json(columns: Columns, out: TextIO) -> None:
    names = (json.dumps(name).replace("%", "%%") for name in columns)
    template = "{" + ", ".join(f"{name}: %s" for name in names) + "}"
    rows = zip(*(_cells(values, _json_cell, "null") for values in columns.values()), strict=True)
    out.write("[\n" + ",\n".join(template % row for row in rows) + "\n]\n")


def _csv_cell(value: Any) -> str:
    if not isinstance(value, str):
        return json.dumps(value) if isinstance(value, dict | list | tuple) else str(value)
    # A spreadsheet would run these as formulas. A plain number is harmless.
    risky = value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
    return "'" + value if risky and not re.fullmatch(r"-[\d.]+", value) else value


def _csv(columns: Columns, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_csv_cell, columns))
    writer.writerows(zip(*(_cells(it, _csv_cell, "") for it in columns.values()), strict=True))


def shown(name: str, values: Sequence[Any]) -> list[str]:
    """Format a column's values for display. The column's name decides the precision."""
    spec = f".{_DECIMALS.get(name, 3)}f" if name not in _IN_FULL else ".7g"

    def show(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return format(value, spec) if isinstance(value, float) else printable(str(value))

    return _cells(values, show, "")


def _aligned(columns: Columns, out: TextIO) -> None:
    padded = []
    for name, values in columns.items():
        cells = [printable(name), *shown(name, values)]
        width = max(map(len, cells))
        align = str.ljust if any(isinstance(it, str | bool) for it in values[:1]) else str.rjust
        padded.append([align(cell, width) for cell in cells])
    out.writelines("  ".join(line).rstrip() + "\n" for line in zip(*padded, strict=True))
