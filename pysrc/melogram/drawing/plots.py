"""What the figures that matplotlib draws have in common."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes

from melogram import saving
from melogram.drawing.tables import printable

SUFFIXES = (".svg", ".pdf", ".png")


def plain(text: object) -> str:
    """A user's text, which matplotlib is not to read as mathematics."""
    return printable(str(text)).replace("$", r"\$")


def axes(ax: Axes | None, width: float, height: float) -> Axes:
    """The axes given, or new ones of some inches."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(width, height), layout="constrained")
    return ax


def check_suffix(path: Path) -> None:
    saving.check_suffix(path, SUFFIXES, "a figure")


def content(ax: Axes, suffix: str) -> bytes:
    """The whole figure as a file, the same each time. The figure is closed."""
    from matplotlib import pyplot

    figure, buffer = ax.figure.figure, io.BytesIO()
    dates: Any = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix)
    dpi = min(200, 60_000 / max(figure.get_size_inches()))
    with mpl.rc_context({"svg.hashsalt": "melogram", "pdf.fonttype": 42}):
        figure.savefig(buffer, format=suffix[1:], dpi=dpi, metadata=dates)
    pyplot.close(figure)
    return buffer.getvalue()


def save_figure(ax: Axes, path: str | os.PathLike[str]) -> None:
    """Write a figure to a file, and close it.

    Parameters
    ----------
    ax
        Some matplotlib axes, such as those that a plotting function returns. The whole figure that
        holds them is written.
    path
        The file to write. Its suffix chooses the format: .svg, .pdf or .png.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.save_figure(mg.plot_rules(mg.compress([60, 62, 64] * 3)), "rules.svg")
    """
    check_suffix(Path(path))
    saving.write(Path(path), content(ax, Path(path).suffix.lower()))


def tidy(ax: Axes, x: str, y: str) -> Axes:
    """Label some axes, and take away the top and right of their frame."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(xlabel=x, ylabel=y)
    return ax


def legend(ax: Axes, handles: list[Any], names: Sequence[object]) -> None:
    """Put a legend to the right of some axes."""
    place: Any = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    ax.legend(handles, list(map(plain, names)), frameon=False, fontsize="small", **place)
