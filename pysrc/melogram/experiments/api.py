"""Running an experiment."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from melogram.exceptions import MelogramWarning
from melogram.experiments import files
from melogram.experiments.results import Results
from melogram.experiments.running import Run
from melogram.experiments.store import Store
from melogram.libraries import need_extra, pd
from melogram.tasks.options import documented
from melogram.tasks.session import working

Given = str | os.PathLike[str] | Mapping[str, Any]


def _prepared(experiment: Given, output: str | os.PathLike[str] | None, trusted: bool) -> Run:
    found = files.read(experiment)
    if found.options["parquet"]:
        need_extra("pyarrow", "parquet", "Parquet")
    return Run(found, Store(Path(output or f"{found.name}-results")), trusted=trusted)


@documented
def run(
    experiment: Given,
    output: str | os.PathLike[str] | None = None,
    *,
    scheduler: str | None = None,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> Results:
    """Run an experiment, or what is left of it, and write its tables, record and summary.

    Each finished job is stored in the output folder, and a later call does only the other jobs.

    Parameters
    ----------
    experiment
        A .toml file, or the name of a ready-made experiment, such as fig-7-10. It may also be a
        dict of the same keys.
    output
        The folder for the results; by default, NAME-results in the working folder.
    scheduler
        The address of a dask scheduler to run the jobs on, in place of this machine's cores.

    Returns
    -------
    Results
        The tables, by name. A job that fails gives a warning, is listed in the table ``failures``,
        and is tried again next time.

    Examples
    --------
    >>> import melogram as mg
    >>> grid = {"corpus": "chorales185:bwv270", "viewpoint": ["pitch", "interval"]}
    >>> results = mg.run({"compress": grid}, "results", jobs=1)
    >>> results["compress"]["viewpoint"].tolist()
    ['pitch', 'interval']
    """
    from melogram.experiments.summary import contents

    with working(jobs, progress):
        prepared = _prepared(experiment, output, trusted)
        prepared.work(scheduler)
        found = Results.of(prepared)
    prepared.store.publish(contents(found), found.record)
    if len(failures := found["failures"]):
        first = f"{failures['corpus'][0]} {failures['part'][0]}".strip()
        message = f"{len(failures)} job(s) failed, the first on {first}: {failures['cause'][0]}"
        warnings.warn(message, MelogramWarning, stacklevel=2)
    return found


@documented
def dry_run(
    experiment: Given,
    output: str | os.PathLike[str] | None = None,
    *,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Check an experiment and list its jobs, without running any or writing to its folder.

    Parameters
    ----------
    experiment
        A .toml file, the name of a ready-made experiment, or a dict of the same keys.
    output
        The folder in which to look for finished jobs; by default, NAME-results in the working
        folder.

    Returns
    -------
    pandas.DataFrame
        A row for each job, with its ``task``, its ``corpus``, its ``settings``, the ``part`` of the
        work that it does, such as a fold or a piece, and whether it is ``done``.

    Examples
    --------
    >>> import melogram as mg
    >>> grid = {"corpus": "chorales185:bwv270", "viewpoint": ["pitch", "interval"]}
    >>> mg.dry_run({"compress": grid})[["part", "done"]].values.tolist()
    [['bwv270', False], ['bwv270', False]]
    """
    with working(jobs, progress):
        return pd.DataFrame(_prepared(experiment, output, trusted).job_rows())
