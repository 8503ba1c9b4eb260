"""An experiment's results as files: tables, a record, charts and a summary page."""

import base64
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from melogram import saving
from melogram.experiments.results import FORMAT, VERSION, Results
from melogram.render import pages, plots, tables
from melogram.render.shapes import PALETTE

if TYPE_CHECKING:
    import pandas as pd

_CHARTED_ROWS = 60


def write(results: Results) -> None:
    """Write every file, and take away those of an earlier run that this one does not make."""
    folder, contents = results.folder, dict[str, bytes]()
    for name, table in results.items():
        text = io.StringIO()
        tables.write(tables.columns_of(table), "csv", text)
        contents[f"{name}.csv"] = text.getvalue().encode(errors="backslashreplace")
        if results.record["options"]["parquet"]:
            contents[f"{name}.parquet"] = table.to_parquet(index=False)
    charts = {name: plots.content(ax, ".svg") for name, ax in _charts(results)}
    contents |= {f"{name}.svg": chart for name, chart in charts.items()}
    contents["summary.html"] = _page(results, charts).encode(errors="replace")
    earlier = []
    with suppress(OSError, ValueError, LookupError, TypeError):
        earlier = json.loads((folder / "record.json").read_bytes())["files"]
    for name, content in contents.items():
        saving.write(folder / name, content)
    for path in folder.iterdir():
        if path.name in earlier and path.name not in contents:
            path.unlink()
    record = saving.stored(FORMAT, VERSION, files=list(contents), **results.record)
    saving.write(folder / "record.json", record.encode())


def _charts(results: Results) -> Iterator[tuple[str, Axes]]:
    if "compare" in results:
        table, measure = results["compare"], results.record["options"]["measure"]
        terms = [it for it in ("unit", "folds", "test", "codes") if it in table]
        terms = [it for it in terms if table[it].nunique(dropna=False) > 1] or ["unit"]
        for at, (values, group) in enumerate(table.groupby(terms, dropna=False, sort=False), 1):
            width = min(4 + 0.6 * group["model"].nunique(), 30)
            ax = Figure((width, 4.5), layout="constrained").subplots()
            title = ", ".join(f"{key}: {it}" for key, it in zip(terms, values, strict=True))
            ax.set_title(plots.plain(title), loc="left", fontsize="medium")
            yield f"compare-{at}", plots.plot_comparison(group, ax, measure=measure)
    for task, rows in results["differences"].groupby("task", sort=False):
        if task != "compare":
            yield str(task), _intervals(rows[:_CHARTED_ROWS])


def _intervals(rows: "pd.DataFrame") -> Axes:
    ax, places = (
        Figure((9, 1 + 0.25 * len(rows)), layout="constrained").subplots(),
        np.arange(len(rows)),
    )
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
            own = results["differences"].query("task == @name").drop(columns="task")
            pictures = (it for key, it in charts.items() if key.partition("-")[0] == name)
            tasks.append(
                {"name": name, "table": pages.table(table), "differences": pages.table(own)}
                | {"charts": [base64.b64encode(it).decode() for it in pictures]}
            )
    failures = pages.table(results["failures"])
    return pages.fill("summary.html", record=results.record, tasks=tasks, failures=failures)
