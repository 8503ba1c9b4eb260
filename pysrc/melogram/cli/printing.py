"""Results to standard output, remarks to standard error, and the options that say how."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from melogram import saving
from melogram.drawing import tables
from melogram.libraries import pd

Format = Annotated[tables.Format, Option("--format", help="CSV and JSON keep every digit.")]
Figure = Annotated[Path | None, Option(help="Also draw the result, as .svg, .pdf or .png.")]
Over = Annotated[Literal["notation", "roll"], Option(help="How a figure shows the notes.")]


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
    """Say something on standard error, unless the user asked for quiet."""
    if not quiet:
        print(tables.printable(text), file=sys.stderr)


def check_figure(path: Path | None) -> None:
    """Check a figure's path before any work is done, and have figures drawn with no screen."""
    if path:
        import matplotlib

        from melogram.drawing import plots

        matplotlib.use("agg")
        plots.check_suffix(path)
        saving.check(path)
