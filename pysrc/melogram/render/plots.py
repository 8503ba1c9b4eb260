"""Figures for print. Each function draws on axes, new ones by default, and returns them."""

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from melogram import saving
from melogram.exceptions import LimitError, MelogramError, unknown
from melogram.render.shapes import PALETTE
from melogram.render.tables import printable

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".svg", ".pdf", ".png")
_DASHES = ("-", "--", ":", "-.")
_MARKERS = "osD^v<>"
_IDYOM = {"melody.name": "piece", "note.id": "note", "information.content": "information"}
_MAX_LEAVES = 2000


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
    """Write the figure of some axes as SVG, PDF or PNG, by the suffix, and close it."""
    check_suffix(Path(path))
    saving.write(Path(path), content(ax, Path(path).suffix.lower()))


def _tidy(ax: Axes, x: str, y: str) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(xlabel=x, ylabel=y)
    return ax


def _legend(ax: Axes, handles: list[Any], names: Sequence[object]) -> None:
    place: Any = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    ax.legend(handles, list(map(plain, names)), frameon=False, fontsize="small", **place)


def plot_comparison(
    table: "pd.DataFrame | Mapping[str, pd.DataFrame]",
    ax: Axes | None = None,
    *,
    measure: str = "bits_per_note",
) -> Axes:
    """Bits per note by model, from `compare`; or by corpus too, from a dict or a `corpus` column.

    Where a model has several rows, as with several priors, a bar spans them and the best is marked.
    Rows on different terms, such as two voices, are kept apart. Held-out figures get their
    intervals.
    """
    import pandas as pd

    from melogram.experiments.differences import TERMS

    if isinstance(table, Mapping):
        table = pd.concat([it.assign(corpus=name) for name, it in table.items()])
    table = table if "corpus" in table else table.assign(corpus="")
    for term in TERMS[1:]:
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
        _legend(ax, handles, corpora)
    return _tidy(ax, "", measure.replace("_", " "))


def plot_switches(model: Any, switch: str | None = None, ax: Axes | None = None) -> Axes:
    """A fitted model's probabilities: bars for one switch, or shades for all those of one name.

    By default, the name that most rules were chosen under. `ppm` shows its mixture's weights.
    """
    table = model.switches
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
    return _tidy(ax, plain(switch), "probability")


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


def plot_information(table: "pd.DataFrame", ax: Axes | None = None) -> Axes:
    """Each note's bits under each model, from `surprise` or `Study.note_bits`, for one melody."""
    table = table.rename(columns=_IDYOM)
    if (
        len(table[[it for it in ("piece", "voice", "melody.id") if it in table]].drop_duplicates())
        != 1
    ):
        raise MelogramError("an information profile is of one melody: name one piece and one voice")
    ax, handles, models = axes(ax, 9, 3), [], list(dict.fromkeys(table["model"]))
    for at, model in enumerate(models):
        own = table[table["model"] == model]
        style: Any = {"ls": _DASHES[at % len(_DASHES)], "lw": 1.3}
        handles += ax.plot(
            own["note"], own["information"], color=PALETTE[at % len(PALETTE)], **style
        )
    if "phrase" in table:
        for note in own["note"][own["phrase"].diff().fillna(0) != 0]:
            ax.axvline(note - 0.5, color="0.8", lw=0.8, zorder=0)
    ax.set_ylim(bottom=0)
    ax.set_title(plain(table["piece"].iloc[0]), loc="left", fontsize="medium")
    _legend(ax, handles, models)
    return _tidy(ax, "note", "information in bits")


def plot_dendrogram(
    distances: "pd.DataFrame", labels: Mapping[str, Any] | None = None, ax: Axes | None = None
) -> Axes:
    """The tunes of `distances`, joined by average linkage, each perhaps with its label."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if not 2 <= len(distances) <= _MAX_LEAVES:
        raise LimitError(
            f"a dendrogram has from 2 to {_MAX_LEAVES:,} tunes, not {len(distances):,}"
        )
    own = [dict(labels if labels is not None else {}).get(name) for name in distances.index]
    names = [
        plain(it if to is None else f"{it}: {to}")
        for it, to in zip(distances.index, own, strict=True)
    ]
    ax = axes(ax, 7, 1 + 0.15 * len(names))
    links = hierarchy.linkage(squareform(distances.to_numpy()), "average")
    style = {"orientation": "left", "leaf_font_size": 8, "link_color_func": lambda _: "0.25"}
    order = hierarchy.dendrogram(links, labels=names, ax=ax, **style)["leaves"]
    families = list(dict.fromkeys(own[at] for at in order if own[at] is not None))
    for at, text in zip(order, ax.get_yticklabels(), strict=True):
        if own[at] is not None:
            text.set_color(PALETTE[families.index(own[at]) % 4])
    ax.spines[["top", "left", "right"]].set_visible(False)
    ax.set_xlabel("normalised compression distance")
    return ax
