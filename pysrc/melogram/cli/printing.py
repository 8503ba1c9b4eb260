"""Results to standard output, and remarks to standard error."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from melogram import saving
from melogram.render import tables

if TYPE_CHECKING:
    import pandas as pd


def show(frame: "pd.DataFrame", style: tables.Format, index: str | None = None) -> None:
    """Print a table, perhaps with its index as a first column of some name."""
    if index:
        while index in frame:
            index += "_"
        frame = frame.rename_axis(index=index).reset_index()
    tables.write(tables.columns_of(frame), style, sys.stdout)


def show_rows(rows: Sequence[dict[str, Any]], style: tables.Format) -> None:
    """Print some rows that have the same fields."""
    tables.write({name: [row[name] for row in rows] for name in rows[0]}, style, sys.stdout)


def remark(text: str, quiet: bool) -> None:
    if not quiet:
        print(tables.printable(text), file=sys.stderr)


def check_figure(path: Path | None) -> None:
    """Before any work is done. Figures are drawn with no screen."""
    if path:
        import matplotlib

        from melogram.render import plots

        matplotlib.use("agg")
        plots.check_suffix(path)
        saving.check(path)
