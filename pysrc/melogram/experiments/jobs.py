"""A job is a call whose result is JSON. Its key is a hash of all that the result depends on."""

import functools
import hashlib
import inspect
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from melogram import locations, runtime, viewpoints
from melogram.exceptions import MelogramError, MelogramWarning
from melogram.models import registry
from melogram.scores.piece import Piece

# The work in one batch. The unit is the cost of compressing one note.
_BATCH_WORK = 4000


@dataclass(frozen=True)
class Job:
    """One call of `function`, whose result is stored under `key`.

    `name` is shown to the user. `work` estimates the cost, so that small jobs can be batched.
    """

    key: str
    name: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    work: int = _BATCH_WORK


class Outcome(NamedTuple):
    """A job's result or its error message, with its running time and its warnings."""

    key: str
    result: Any
    failure: str | None
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()


def digest(*parts: object) -> str:
    """Return a hash of the reprs of some values, as 32 hexadecimal digits."""
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


@functools.cache
def code_hash() -> str:
    """Hash melogram's own source code and weights, since any change to them may change a result."""
    package = Path(__file__).parent.parent
    paths = sorted([*package.rglob("*.py"), *package.glob("tasks/*/*.json")])
    paths += sorted(locations.PROLOG.glob("*.pl")) + sorted(locations.MODELS.glob("*.json"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:32]


@functools.cache
def _source_hash(function: Callable[..., Any]) -> str:
    """Hash the source file of a function that a user registered.

    If there is no such file the hash is random, so that results from other runs are not reused.
    """
    try:
        return digest(Path(inspect.getfile(function)).read_bytes())
    except (OSError, TypeError):
        return uuid.uuid4().hex


def notes_hash(piece: Piece) -> str:
    """Hash everything in a piece that an analysis can depend on, which excludes its name."""
    marked = sorted(piece.marked & set(piece.voices))
    facts = f"{piece.top}{marked}{piece.symbols or ''!a}{dict(piece.trees) or ''}"
    return hashlib.sha256(facts.encode() + piece.notes.tobytes()).hexdigest()[:32]


def job(
    name: str, function: Callable[..., Any], *arguments: Any, on: object, work: int = _BATCH_WORK
) -> Job:
    """Make a job that calls `function(*arguments)`.

    Its key is a hash of the code and of `on`, which must identify the arguments: `on` holds hashes
    in place of large values such as pieces.
    """
    functions: list[Any] = [it.build for it in registry.registered()]
    added = [*map(_source_hash, functions + [it.function for it in viewpoints.registered()])]
    return Job(digest(code_hash(), added, function.__name__, on), name, function, arguments, work)


def batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    """Group consecutive jobs into batches that are worth sending to a worker."""
    batch, work = list[Job](), 0
    for each in jobs:
        batch.append(each)
        if (work := work + each.work) >= _BATCH_WORK:
            yield batch
            batch, work = [], 0
    if batch:
        yield batch


def perform(batch: Sequence[Job], code: str, cores: int = 1) -> list[Outcome]:
    """Run a batch of jobs in a worker, and return their outcomes, failures included.

    `code` is the sender's `code_hash`. If the worker's differs, every job fails.
    """
    if code != code_hash():
        return [Outcome(it.key, None, "the worker has another version of melogram") for it in batch]
    outcomes = []
    with runtime.running(cores):
        for each in batch:
            began, result, failure = time.perf_counter(), None, None
            with warnings.catch_warnings(
                record=True, action="always", category=MelogramWarning
            ) as caught:
                try:
                    result = each.function(*each.arguments)
                except MelogramError as error:
                    failure = str(error)
                except Exception as error:
                    failure = f"{type(error).__name__}: {error}"
            texts = tuple(str(it.message) for it in caught if it.category is MelogramWarning)
            outcomes.append(Outcome(each.key, result, failure, time.perf_counter() - began, texts))
    return outcomes
