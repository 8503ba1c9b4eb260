"""Running an experiment's jobs, keeping each result as it comes, and gathering them into rows."""

import warnings
from contextlib import closing
from typing import Any, NamedTuple

from melogram import runtime
from melogram.exceptions import MelogramError, MelogramWarning
from melogram.experiments import workers
from melogram.experiments.files import KEYS, Cell, Experiment
from melogram.experiments.inputs import Inputs
from melogram.experiments.jobs import Job, Outcome, batches
from melogram.experiments.plans import TASKS, Plan, Row
from melogram.experiments.store import Store


class CellResult(NamedTuple):
    """A cell, with its row of results and a row for each of its pieces."""

    cell: Cell
    row: Row
    pieces: list[Row]


class Run:
    """One run of an experiment.

    Creating it reads and checks all the inputs, plans the jobs, and loads the outcomes that an
    earlier run stored. No job is run until `work` is called.
    """

    def __init__(self, experiment: Experiment, store: Store, *, trusted: bool) -> None:
        store.check(experiment.named_files())
        self.experiment, self.store = experiment, store
        self.inputs = Inputs(experiment, trusted)
        self.plans = [(cell, self._plan(cell)) for cell in experiment.cells]
        self.outcomes: dict[str, Outcome] = {}
        for _, plan in self.plans:
            for job in plan.jobs:
                if job.key not in self.outcomes and (kept := store.get(job.key)):
                    self.outcomes[job.key] = kept

    def _plan(self, cell: Cell) -> Plan:
        try:
            return TASKS[cell.task](cell, self.inputs)
        except MelogramError as error:
            raise type(error)(f"[[{cell.task}]]: {error}") from None

    def _listed(self, cell: Cell, job: Job) -> Row:
        """Return the columns that identify a job. Settings at their defaults are left out."""
        settings = (
            f"{key}={it}"
            for key, it in cell.settings.items()
            if it not in (None, KEYS[cell.task][key]) and key != "corpus"
        )
        return {
            "task": cell.task,
            "corpus": cell["corpus"],
            "settings": " ".join(settings),
            "part": job.name,
        }

    def job_rows(self) -> list[Row]:
        """Return a row for each job, which says whether it is already done."""
        return [
            self._listed(cell, job) | {"done": job.key in self.outcomes}
            for cell, plan in self.plans
            for job in plan.jobs
        ]

    def work(self, scheduler: str | None) -> None:
        """Run the jobs that have no result yet, on a dask `scheduler` or else on this machine."""
        every = {job.key: job for _, plan in self.plans for job in plan.jobs}
        if not (left := [job for key, job in every.items() if key not in self.outcomes]):
            return
        runtime.notice(f"{len(left):,} of {len(every):,} jobs to do.")
        self.store.open()
        batched = list(batches(left))
        arriving = (
            workers.on_cluster(batched, scheduler)
            if scheduler
            else workers.on_cores(batched, runtime.jobs())
        )
        with closing(arriving), runtime.task("Running jobs", len(left)) as advance:
            for outcome in (outcome for outcomes in arriving for outcome in outcomes):
                if outcome.failure is None:
                    self.store.put(outcome)
                self.outcomes[outcome.key] = outcome
                advance()

    def rows(self) -> tuple[list[CellResult], list[Row]]:
        """Return the results of the cells, and a row for each failed job.

        A cell with a failed job is left out, unless it has a separate job for each piece.
        """
        results, failures = [], list[Row]()
        messages: dict[str, Any] = {}
        for cell, plan in self.plans:
            outcomes = [self.outcomes[job.key] for job in plan.jobs]
            messages |= dict.fromkeys(text for outcome in outcomes for text in outcome.warnings)
            failed = [
                self._listed(cell, job) | {"cause": outcome.failure}
                for job, outcome in zip(plan.jobs, outcomes, strict=True)
                if outcome.failure is not None
            ]
            failures += failed
            if plan.separate or not failed:
                row, pieces = plan.rows([outcome.result for outcome in outcomes])
                row["skipped"] = plan.corpus.skipped
                row["seconds"] = sum(outcome.seconds for outcome in outcomes)
                results.append(CellResult(cell, row, pieces))
        for text in messages:
            warnings.warn(text, MelogramWarning, stacklevel=3)
        return results, failures
