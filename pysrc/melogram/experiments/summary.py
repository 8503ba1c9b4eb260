"""An experiment's results as files: tables, a record, charts and a summary page."""

import base64
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from melogram.drawing import pages, plots, tables
from melogram.drawing.shapes import PALETTE
from melogram.experiments.results import Results
from melogram.tasks.comparing.comparison import TERMS
from melogram.tasks.comparing.plot import plot_comparison

_ROWS_IN_A_CHART = 60


def contents(results: Results) -> dict[str, bytes]:
    """The content of each result file, by its name."""
    files = {}
    for name, table in results.items():
        text = io.StringIO()
        tables.write(tables.columns_of(table), "csv", text)
        files[f"{name}.csv"] = text.getvalue().encode(errors="backslashreplace")
        if results.record["options"]["parquet"]:
            files[f"{name}.parquet"] = table.to_parquet(index=False)
    charts = {name: plots.content(ax, ".svg") for name, ax in _charts(results)}
    files |= {f"{name}.svg": chart for name, chart in charts.items()}
    return files | {"summary.html": _page(results, charts).encode(errors="replace")}


def _charts(results: Results) -> Iterator[tuple[str, Axes]]:
    """Yield the name and the axes of each chart. Only comparable models share a chart."""
    if "compare" in results:
        table, measure = results["compare"], results.record["options"]["measure"]
        terms = [it for it in TERMS if it in table and table[it].nunique(dropna=False) > 1]
        terms = terms or ["unit"]
        for at, (values, group) in enumerate(table.groupby(terms, dropna=False, sort=False), 1):
            width = min(4 + 0.6 * group["model"].nunique(), 30)
            ax = Figure((width, 4.5), layout="constrained").subplots()
            pairs = zip(terms, values, strict=True)
            title = ", ".join(f"{key}: {it}" for key, it in pairs if pd.notna(it))
            ax.set_title(plots.plain(title), loc="left", fontsize="medium")
            yield f"compare-{at}", plot_comparison(group, ax, measure=measure)
    for task, rows in results["differences"].query("task != 'compare'").groupby("task", sort=False):
        parts = (
            own[low : low + _ROWS_IN_A_CHART]
            for _, own in rows.groupby("figure", sort=False)
            for low in range(0, len(own), _ROWS_IN_A_CHART)
        )
        for at, part in enumerate(parts, 1):
            yield f"{task}" + f"-{at}" * (at > 1), _intervals(part)


def _intervals(rows: pd.DataFrame) -> Axes:
    """Plot each row's value as a point, with its confidence interval as a horizontal line."""
    ax = Figure((9, 1 + 0.25 * len(rows)), layout="constrained").subplots()
    places = np.arange(len(rows))
    ax.hlines(places, rows["low"], rows["high"], PALETTE[0])
    ax.plot(rows["value"], places, "o", color=PALETTE[0], ms=4)
    names = (f"{it.terms}"[-30:] + ": " + f"{it.setting}"[:50] for it in rows.itertuples())
    ax.set_yticks(places, list(map(plots.plain, names)), fontsize="small")
    ax.set(xlabel=rows["figure"].iloc[0].replace("_", " "), ylim=(len(rows) - 0.5, -0.5))
    ax.grid(axis="x", color="0.9")
    return ax


def _page(results: Results, charts: dict[str, bytes]) -> str:
    tasks: list[dict[str, Any]] = []
    for name, table in results.items():
        if f"{name}-pieces" in results:
            ranks = results["differences"].query("task == @name").drop(columns="task")
            pictures = (it for key, it in charts.items() if key.partition("-")[0] == name)
            tasks.append(
                {"name": name, "table": pages.table(table), "differences": pages.table(ranks)}
                | {"charts": [base64.b64encode(it).decode() for it in pictures]}
            )
    template, failures = Path(__file__).with_name("summary.html"), pages.table(results["failures"])
    return pages.fill(template, record=results.record, tasks=tasks, failures=failures)
