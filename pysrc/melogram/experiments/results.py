"""What an experiment gives: tidy tables, paired differences, and a record of what made them."""

import platform
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from melogram.analysis import held_out
from melogram.exceptions import MelogramError
from melogram.experiments.files import KEYS
from melogram.experiments.jobs import code_hash
from melogram.experiments.running import Run
from melogram.pdcg import engine

FORMAT, VERSION = "melogram results", 1
_PACKAGES = ("melogram", "numpy", "numba", "scipy", "pandas", "music21", "symusic", "pyswip")
# Each task's figure; what a piece adds to it and to its divisor; and whether more is better.
FIGURES = {
    "compare": ("bits_per_note", "bits", "notes", False),
    "compress": ("ratio", "size", "length", False),
    "errors": ("f_measure", "f_measure", None, True),
    "classify": ("accuracy", "correct", None, True),
    "patterns": ("establishment_f1", "establishment_f1", None, True),
}
# Two cells can be compared only if they agree in these.
_TERMS = ["corpus", "every", "voice", "ties", "chords", "repeats", "phrases", "unit", "folds"]
_TERMS += ["test", "codes", "labels", "annotations"]
_FAILURES = ["task", "corpus", "settings", "part", "cause"]
_DIFFERENCES = ["task", "terms", "setting", "figure", "value", "low", "high", "difference"]
_DIFFERENCES += ["difference_low", "difference_high"]


@dataclass(frozen=True, repr=False)
class Results(Mapping[str, pd.DataFrame]):
    """The tables by name: `compare` and `compare-pieces`, and so on; `differences`; `failures`."""

    folder: Path
    tables: Mapping[str, pd.DataFrame]
    record: Mapping[str, Any]

    @classmethod
    def of(cls, run: Run) -> "Results":
        rows = run.rows()
        tables = {name: _frame(own) for name, own in rows.items() if own and name != "failures"}
        differences = [
            row for task in KEYS if rows.get(f"{task}-pieces") for row in _differences(task, tables)
        ]
        tables["differences"] = pd.DataFrame(differences, columns=_DIFFERENCES)
        tables["failures"] = pd.DataFrame(rows["failures"], columns=_FAILURES)
        return cls(run.store.folder, tables, _record(run))

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    def __repr__(self) -> str:
        return f"<Results in {self.folder}: {', '.join(self)}>"


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Without the settings that no cell gives. A whole number stays one beside a missing one."""
    table = pd.DataFrame(rows).dropna(axis="columns", how="all")
    return table.astype({it: "Int64" for it in ("folds", "top", "correct") if it in table})


def _words(row: "pd.Series[Any]", keys: list[str]) -> str:
    bare = ("corpus", "model", "method", "viewpoint")
    return " ".join(
        f"{key}=" * (key not in bare) + str(row[key]) for key in keys if pd.notna(row[key])
    )


def _differences(task: str, tables: Mapping[str, pd.DataFrame]) -> Iterator[dict[str, Any]]:
    """Each cell against the best one on the same terms, over the pieces that all of them have."""
    (figure, part, divisor, more), cells = FIGURES[task], tables[task]
    if figure not in cells:
        return
    keys, pieces = [key for key in KEYS[task] if key in cells], tables[f"{task}-pieces"]
    own = dict(list(pieces.groupby(pieces[keys].astype(str).fillna("").agg("\0".join, axis=1))))
    cells = cells[cells[figure].notna()].sort_values(figure, ascending=not more, kind="stable")
    varying = [
        key for key in (*keys, "codes") if key in cells and cells[key].nunique(dropna=False) > 1
    ]
    terms = ["corpus", *(key for key in varying if key in _TERMS[1:])]
    settings = [key for key in varying if key not in terms] or keys[-1:]
    for _, group in sorted(cells.groupby(terms, dropna=False), key=lambda it: it[1].index.min()):
        names = group[keys].astype(str).fillna("").agg("\0".join, axis=1)
        parts = pd.concat(
            [own[name].set_index("piece")[part] for name in names], axis=1, join="inner"
        )
        parts = parts.dropna(how="all").sort_index()
        sizes = (
            own[names.iloc[0]].set_index("piece")[divisor][parts.index]
            if divisor
            else np.ones(len(parts))
        )
        totals = np.vstack([sizes, parts.to_numpy(np.float64, na_value=np.nan).T])
        intervals = held_out.intervals(totals, 0) if len(parts) else [{}] * len(group)
        for (_, row), interval in zip(group.iterrows(), intervals, strict=True):
            names_of = {"task": task, "terms": _words(row, terms), "setting": _words(row, settings)}
            lead = row[figure] - group[figure].iloc[0]
            yield names_of | {"figure": figure, "value": row[figure], "difference": lead} | interval


def _record(run: Run) -> dict[str, Any]:
    versions = {"python": platform.python_version(), "platform": sys.platform}
    versions |= {name: metadata.version(name) for name in _PACKAGES} | {"code": code_hash()}
    if run.inputs.grammars:
        versions["swi-prolog"] = engine.version()
    return {
        "title": run.experiment.options["title"] or run.experiment.name,
        "versions": versions,
        "options": run.experiment.options,
        "cells": [{"task": cell.task} | cell.settings for cell in run.experiment.cells],
        "grammars": run.inputs.grammars,
        "corpora": run.inputs.corpora,
    }


def check_parquet() -> None:
    try:
        metadata.version("pyarrow")
    except metadata.PackageNotFoundError:
        raise MelogramError(
            "Parquet needs pyarrow: install melogram with its extra [parquet]"
        ) from None
