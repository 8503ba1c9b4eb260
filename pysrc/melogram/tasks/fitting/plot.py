"""What a model has learned, as a figure."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from melogram.drawing.plots import axes, plain, tidy
from melogram.drawing.shapes import PALETTE
from melogram.exceptions import MelogramError, unknown
from melogram.libraries import pd
from melogram.tasks.options import documented
from melogram.tasks.training import NamedModel

_MOST_WEIGHTS = 30


@documented
def plot_switches(model: NamedModel, switch: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot the probabilities that a model has learned.

    One switch is drawn as bars, and several as a heat map. For ``ppm``, the heat map shows the
    weights of its mixture. For a conditional grammar, bars show its largest weights.

    Parameters
    ----------
    model
        A model from `fit` or `load_model`.
    switch
        A switch's full name, such as "i(2)", or a name that several switches share, such as "i". By
        default it is the name whose switches have the greatest expected count. For a conditional
        grammar it is a feature's name, and by default all the features are taken together.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import melogram as mg
    >>> model = mg.fit([60, 62, 64, 62, 60], "i1gram")
    >>> mg.save_figure(mg.plot_switches(model), "switches.svg")
    """
    table = pd.DataFrame(model.fitted.switch_rows())
    if "feature" in table:
        return _weights(table, switch, ax)
    if "weight" in table:
        table = table.assign(
            switch=table["memory"] + " " + table["viewpoint"], value=table["order"]
        )
        return _shades(table, "weight", ("longest context", ""), ax)
    bare = table["switch"].str.partition("(")[0]
    if switch is None:
        switch = str(
            (table["count"] + 1e-6 * (table["kind"] == "rule")).groupby(bare).sum().idxmax()
        )
    chosen = table[(bare == switch) | (table["switch"] == switch.replace(" ", ""))]
    if chosen.empty:
        raise MelogramError(unknown("switch", switch, dict.fromkeys(bare)))
    if chosen["switch"].nunique() > 1:
        return _shades(chosen, "probability", ("", ""), ax)
    ax = axes(ax, 6, 3)
    ax.bar(range(len(chosen)), chosen["probability"], color=PALETTE[0])
    ax.set_xticks(*_ticks(chosen["value"].tolist(), 18))
    return tidy(ax, plain(switch), "probability")


def _weights(table: "pd.DataFrame", feature: str | None, ax: Axes | None) -> Axes:
    """Draw the largest weights of one feature, or of them all, as bars."""
    if feature is not None and feature not in (known := dict.fromkeys(table["feature"])):
        raise MelogramError(unknown("feature", feature, known))
    table = table if feature is None else table[table["feature"] == feature]
    table = table.loc[table["weight"].abs().nlargest(_MOST_WEIGHTS).index].sort_values("weight")
    ax = axes(ax, 6, 1 + 0.2 * len(table))
    ax.barh(range(len(table)), table["weight"], color=PALETTE[0])
    names = (f"{it.feature}({it.value})" for it in table.itertuples())
    ax.set_yticks(range(len(table)), list(map(plain, names)), fontsize="small")
    return tidy(ax, "weight", "")


def _ticks(names: list[Any], most: int) -> tuple[range, list[str]]:
    step = len(names) // (most + 1) + 1
    return range(0, len(names), step), list(map(plain, names[::step]))


def _in_order(names: "pd.Series") -> list[Any]:
    """By the number in each, if it has one."""
    distinct = names.drop_duplicates()
    numbers = distinct.astype(str).str.extract(r"(-?\d+)")[0].astype(float)
    return list(distinct.iloc[np.argsort(numbers.to_numpy(), kind="stable")])


def _shades(table: "pd.DataFrame", value: str, titles: tuple[str, str], ax: Axes | None) -> Axes:
    rows, columns = _in_order(table["switch"]), _in_order(table["value"])
    grid = table.pivot_table(value, "switch", "value", "first").reindex(index=rows, columns=columns)
    if len(rows) > 2 * len(columns):
        grid, titles = grid.T, titles[::-1]
    ax = axes(ax, 7, min(1.6 + 0.25 * len(grid), 6))
    colours = mpl.colormaps["Blues"].with_extremes(bad="0.82")
    image = ax.imshow(grid, cmap=colours, vmin=0, aspect="auto", interpolation="nearest")
    ax.set_xticks(*_ticks(list(grid.columns), 36), rotation=90, fontsize="small")
    ax.set_yticks(*_ticks(list(grid.index), 30), fontsize="small")
    ax.figure.colorbar(image, ax=ax, label=value)
    ax.set(xlabel=titles[0], ylabel=titles[1])
    return ax
