"""Running an experiment."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from melogram.exceptions import MelogramWarning
from melogram.experiments import files, results
from melogram.experiments.results import Results
from melogram.experiments.running import Run
from melogram.experiments.store import Store
from melogram.tasks.options import documented
from melogram.tasks.session import working

if TYPE_CHECKING:
    import pandas as pd

Given = str | os.PathLike[str] | Mapping[str, Any]


def _prepared(experiment: Given, output: str | os.PathLike[str] | None, trusted: bool) -> Run:
    found = files.read(experiment)
    if found.options["parquet"]:
        results.check_parquet()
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

    Parameters
    ----------
    experiment
        A .toml file, or the name of a ready-made one, such as fig-7-10. It may also be a dict of
        the same keys.
    output
        The folder for the results; by default, NAME-results in the working folder.
    scheduler
        The address of a dask scheduler to run the jobs on, in place of this machine's cores.

    Returns
    -------
    Results
        The tables by name. A job that fails is listed in ``failures``, and is tried again
        next time.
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


def dry_run(
    experiment: Given,
    output: str | os.PathLike[str] | None = None,
    *,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Check an experiment, and list its jobs and whether each is done. Nothing is written.

    Examples
    --------
    >>> dry_run({"compare": {"corpus": "chorales185", "model": "ppm", "folds": 2}})["part"].tolist()
    ['fold 1', 'fold 2']
    """
    import pandas as pd

    with working(jobs, progress):
        return pd.DataFrame(_prepared(experiment, output, trusted).job_rows())
