"""What an experiment gives: tidy tables, paired differences, and a record of what made them."""

import platform
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from melogram.experiments import differences
from melogram.experiments.jobs import code_hash
from melogram.experiments.running import Run
from melogram.pdcg import engine

_PACKAGES = ("melogram", "numpy", "numba", "scipy", "pandas", "music21", "symusic", "pyswip")
_FAILURES = ["task", "corpus", "settings", "part", "cause"]


@dataclass(frozen=True, repr=False)
class Results(Mapping[str, pd.DataFrame]):
    """The tables of an experiment, as a read-only mapping from names to DataFrames.

    `run` returns one. It has these tables:

    - ``compare``, ``compress`` and so on: for each task that was run, a row for each combination of
      settings.
    - ``compare-pieces`` and so on: a row for each piece under each combination.
    - ``differences``: each combination against the best one on the same terms, with paired 95%
      bootstrap intervals.
    - ``failures``: a row for each job that failed, with its ``task``, ``corpus``, ``settings``,
      ``part`` and ``cause``.

    Attributes
    ----------
    folder
        The path of the folder that the results were written to.
    tables
        The same tables, as a dict.
    record
        What is needed to repeat the run, as in record.json: the versions, the options, every
        combination of settings, and hashes of the grammars and the corpora.

    Examples
    --------
    >>> import melogram as mg
    >>> results = mg.run({"compress": {"corpus": "chorales185:bwv270"}}, "results", jobs=1)
    >>> list(results)
    ['compress', 'compress-pieces', 'differences', 'failures']
    """

    folder: Path
    tables: Mapping[str, pd.DataFrame]
    record: Mapping[str, Any]

    @classmethod
    def of(cls, run: Run) -> "Results":
        """Gather the tables from the finished jobs of an experiment. `run` calls this.

        Parameters
        ----------
        run
            The experiment, with the outcome of each of its jobs.

        Returns
        -------
        Results
            The tables and the record, which are not yet written to the folder.
        """
        outcomes, failures = run.rows()
        tables, compared = {}, list[dict[str, Any]]()
        for task in dict.fromkeys(it.cell.task for it in outcomes):
            own = [it for it in outcomes if it.cell.task == task]
            tables[task] = _frame([it.cell.settings | it.row for it in own])
            if pieces := [it.cell.settings | piece for it in own for piece in it.pieces]:
                tables[f"{task}-pieces"] = _frame(pieces)
            compared += differences.rows(task, own, run.experiment.options["measure"])
        tables["differences"] = pd.DataFrame(compared, columns=differences.COLUMNS)
        tables["failures"] = pd.DataFrame(failures, columns=_FAILURES)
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
