"""Running an experiment's jobs, keeping each result as it comes, and gathering them into rows."""

import json
import warnings
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from melogram import runtime, saving
from melogram.exceptions import MelogramError, MelogramWarning
from melogram.experiments import workers
from melogram.experiments.files import KEYS, Cell, Experiment
from melogram.experiments.inputs import Inputs
from melogram.experiments.jobs import Job, Outcome, batches
from melogram.experiments.tasks import TASKS, Plan, Row


@dataclass(frozen=True)
class Store:
    """Finished jobs, a file each. One is renamed into place, so it is whole or is not there."""

    folder: Path

    def _path(self, key: str) -> Path:
        return self.folder / "jobs" / key[:2] / f"{key}.json"

    def check(self) -> None:
        """Refuse a folder whose files a run might write over."""
        if self.folder.is_file() or (
            self.folder.is_dir()
            and any(self.folder.iterdir())
            and not (self.folder / "jobs").is_dir()
        ):
            raise MelogramError(f"{self.folder} is in use for something else: give a new folder")

    def get(self, key: str) -> Outcome | None:
        try:
            return Outcome(*json.loads(self._path(key).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def put(self, outcome: Outcome) -> None:
        saving.make_folder(self._path(outcome.key).parent)
        saving.write(self._path(outcome.key), json.dumps(outcome).encode())


class Run:
    """An experiment with all its inputs read and checked, and nothing yet done."""

    def __init__(self, experiment: Experiment, store: Store, *, trusted: bool) -> None:
        store.check()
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
        settings = (
            f"{key}={it}"
            for key, it in cell.settings.items()
            if it not in (None, KEYS[cell.task][key]) and key != "corpus"
        )
        return {
            "task": cell.task,
            "corpus": cell["corpus"],
            "settings": " ".join(settings),
            "part": job.what,
        }

    def job_rows(self) -> list[Row]:
        return [
            self._listed(cell, job) | {"done": job.key in self.outcomes}
            for cell, plan in self.plans
            for job in plan.jobs
        ]

    def work(self, scheduler: str | None) -> None:
        """Do the jobs that have no result yet."""
        every = {job.key: job for _, plan in self.plans for job in plan.jobs}
        if not (left := [job for key, job in every.items() if key not in self.outcomes]):
            return
        runtime.notice(f"{len(left):,} of {len(every):,} jobs to do.")
        saving.make_folder(self.store.folder / "jobs")
        some = list(batches(left))
        coming = (
            workers.on_cluster(some, scheduler)
            if scheduler
            else workers.on_cores(some, runtime.jobs())
        )
        with closing(coming), runtime.task("Running jobs", len(left)) as advance:
            for outcome in (outcome for outcomes in coming for outcome in outcomes):
                if outcome.failure is None:
                    self.store.put(outcome)
                self.outcomes[outcome.key] = outcome
                advance()

    def rows(self) -> dict[str, list[Row]]:
        """The tables by name. A cell that needs a failed job has no row."""
        tables: dict[str, list[Row]] = defaultdict(list)
        said: dict[str, Any] = {}
        for cell, plan in self.plans:
            outcomes = [self.outcomes[job.key] for job in plan.jobs]
            said |= dict.fromkeys(text for outcome in outcomes for text in outcome.warnings)
            failures = [
                self._listed(cell, job) | {"cause": outcome.failure}
                for job, outcome in zip(plan.jobs, outcomes, strict=True)
                if outcome.failure is not None
            ]
            tables["failures"] += failures
            if plan.separate or not failures:
                row, pieces = plan.rows([outcome.result for outcome in outcomes])
                row["skipped"] = self.inputs.corpus(cell).skipped
                row["seconds"] = sum(outcome.seconds for outcome in outcomes)
                tables[cell.task].append(cell.settings | row)
                tables[f"{cell.task}-pieces"] += [cell.settings | piece for piece in pieces]
        for text in said:
            warnings.warn(text, MelogramWarning, stacklevel=3)
        return tables
