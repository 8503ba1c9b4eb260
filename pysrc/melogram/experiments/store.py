"""An experiment's folder: its finished jobs, and the files of its results.

A run replaces or removes a file only if the folder's record says that an earlier run wrote it.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from melogram import saving
from melogram.exceptions import MelogramError
from melogram.experiments.files import KEYS
from melogram.experiments.jobs import Outcome

FORMAT, VERSION = "melogram results", 1
_RECORD = "record.json"
_RESULT = re.compile(
    rf"(({'|'.join(KEYS)})(-pieces|-\d+)?|differences|failures)\.(csv|parquet|svg)|summary\.html"
)
_JOB = re.compile(r"[0-9a-f]{32}\.json")


@dataclass(frozen=True)
class Store:
    """The output folder of an experiment. Every file in it is written atomically."""

    folder: Path

    def check(self, inputs: Iterable[Path]) -> None:
        """Refuse a folder that is in use for something else, or whose results are `inputs`."""
        try:
            names = {path.name for path in self.folder.iterdir()}
        except FileNotFoundError:
            return
        except NotADirectoryError:
            raise self._taken("it is a file") from None
        except OSError as error:
            raise MelogramError(f"{self.folder}: {error.strerror}") from None
        written = self._written()
        if written is None and names and not self._holds_a_run(alone=names == {"jobs"}):
            raise self._taken("it holds no run")
        ours = set() if written is None else {_RECORD, *written}
        for name in sorted(names - ours):
            if name == _RECORD or _RESULT.fullmatch(name.lower()):
                raise self._taken(f"its {name} was not written by a run")
        saving.check(*(self.folder / name for name in sorted(ours)), inputs=inputs)

    def _taken(self, cause: str) -> MelogramError:
        return MelogramError(
            f"{self.folder} is in use for something else ({cause}): give a new folder"
        )

    def _written(self) -> list[str] | None:
        """The result files that the record lists, or None if there is no record of a run."""

        def listed(record: saving.Fields) -> list[str]:
            return list(filter(_RESULT.fullmatch, record["files"]))

        try:
            return saving.restore(self.folder / _RECORD, {(FORMAT, VERSION): listed})
        except MelogramError:
            return None

    def _holds_a_run(self, *, alone: bool) -> bool:
        """Tell whether the subfolder `jobs` was left by a run that stopped before its record.

        An empty subfolder counts only if it is `alone` in the output folder.
        """
        jobs = self.folder / "jobs"
        names = [name for _, _, files in os.walk(jobs) for name in files if name[0] != "."]
        return jobs.is_dir() and (alone or bool(names)) and all(map(_JOB.fullmatch, names))

    def open(self) -> None:
        """Create the folder now, so that a run which cannot save results fails before any work."""
        saving.make_folder(self.folder / "jobs")

    def _path(self, key: str) -> Path:
        return self.folder / "jobs" / key[:2] / f"{key}.json"

    def get(self, key: str) -> Outcome | None:
        """Return the stored outcome of a job, or None if it is missing or unreadable."""
        try:
            return Outcome(*json.loads(self._path(key).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def put(self, outcome: Outcome) -> None:
        """Keep a finished job's outcome."""
        saving.make_folder(self._path(outcome.key).parent)
        saving.write(self._path(outcome.key), json.dumps(outcome).encode())

    def publish(self, contents: Mapping[str, bytes], record: Mapping[str, Any]) -> None:
        """Write the result files, and remove those of an earlier run that this one does not make.

        The record lists a file before that is written, so a run that is stopped can be resumed.
        """
        self.check([])
        for name in set(self._written() or ()) - set(contents):
            saving.remove(self.folder / name)
        text = saving.stored(FORMAT, VERSION, files=list(contents), **record)
        saving.write(self.folder / _RECORD, text.encode())
        for name, content in contents.items():
            saving.write(self.folder / name, content)
