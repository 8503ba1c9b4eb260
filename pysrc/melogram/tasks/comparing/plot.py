"""Bits per note by model, as a figure."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from melogram.drawing.plots import axes, legend, plain, tidy
from melogram.drawing.shapes import PALETTE
from melogram.libraries import pd
from melogram.tasks.comparing.comparison import TERMS
from melogram.tasks.options import documented

_MARKERS = "osD^v<>"


@documented
def plot_comparison(
    table: "pd.DataFrame | Mapping[str, pd.DataFrame]",
    ax: Axes | None = None,
    *,
    measure: str = "bits_per_note",
) -> Axes:
    """Plot the bits per note of each model.

    Where a model has several rows, as with several priors, a bar spans them and the lowest is
    marked. Rows that cannot be compared, such as those of two voices, are drawn as separate series.
    Held-out bits per note are drawn with their intervals.

    Parameters
    ----------
    table
        A table from `compare`, or the table ``compare`` of an experiment. With a ``corpus`` column,
        or a dict from the names of corpora to such tables, each corpus is a series.
    measure
        The column to plot.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import melogram as mg
    >>> table = mg.compare([[60, 62, 64, 62, 60]] * 9, ["p1gram", "slg"])
    >>> mg.save_figure(mg.plot_comparison(table), "comparison.svg")
    """
    if isinstance(table, Mapping):
        table = pd.concat([it.assign(corpus=name) for name, it in table.items()])
    table = table if "corpus" in table else table.assign(corpus="")
    for term in TERMS:
        if term in table and table[term].nunique(dropna=False) > 1:
            words = [f" {term}={it}" if pd.notna(it) else "" for it in table[term]]
            table = table.assign(corpus=table["corpus"] + words)
    models, corpora = (list(dict.fromkeys(table[it])) for it in ("model", "corpus"))
    ax, handles = axes(ax, 2.5 + len(models) * (0.35 + 0.13 * len(corpora)), 4), []
    for at, corpus in enumerate(corpora):
        own, colour = table[table["corpus"] == corpus].groupby("model"), PALETTE[at % len(PALETTE)]
        best = own[measure].min()
        x = np.array(list(map(models.index, best.index))) + 0.7 * ((at + 0.5) / len(corpora) - 0.5)
        ax.vlines(x, best, own[measure].max(), colour, lw=6, alpha=0.45)
        if "low" in table and measure == "bits_per_note":
            ax.vlines(x, own["low"].min(), own["high"].max(), colour, lw=1)
        handles += ax.plot(x, best, _MARKERS[at % len(_MARKERS)], color=colour, ms=5)
    names = list(map(plain, models))
    ax.set_xticks(range(len(models)), names, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_xlim(-0.6, len(models) - 0.4)
    ax.grid(axis="y", color="0.9")
    if any(corpora):
        # A long path would leave the axes no room.
        legend(ax, handles, [it if len(it) <= 32 else f"…{it[-31:]}" for it in map(str, corpora)])
    return tidy(ax, "", measure.replace("_", " "))
