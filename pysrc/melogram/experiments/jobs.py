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

# A batch holds about so much work, counted in notes that are compressed.
_BATCH_WORK = 4000


@dataclass(frozen=True)
class Job:
    """`what` names it for people. `work` is a guess at its size, to batch the small ones."""

    key: str
    what: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    work: int = _BATCH_WORK


class Outcome(NamedTuple):
    """A job's result, or why it has none; and what it warned of."""

    key: str
    result: Any
    failure: str | None
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


@functools.cache
def code_hash() -> str:
    """Of melogram's own code, since any change to it may change a result."""
    package = Path(__file__).parent.parent
    paths = [*sorted(package.rglob("*.py")), *sorted(locations.PROLOG.glob("*.pl"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:32]


@functools.cache
def _source_hash(function: Callable[..., Any]) -> str:
    """Hash the file of a function that a user registered. With no file, no job is used again."""
    try:
        return digest(Path(inspect.getfile(function)).read_bytes())
    except (OSError, TypeError):
        return uuid.uuid4().hex


def notes_hash(piece: Piece) -> str:
    """Of all that an analysis can see of a piece. Its name is not part of that."""
    marked = sorted(piece.marked & set(piece.voices))
    facts = f"{piece.top}{marked}{piece.symbols or ''!a}"
    return hashlib.sha256(facts.encode() + piece.notes.tobytes()).hexdigest()[:32]


def job(
    what: str, function: Callable[..., Any], *arguments: Any, on: object, work: int = _BATCH_WORK
) -> Job:
    """`on` stands for the arguments in the key."""
    functions: list[Any] = [it.build for it in registry.registered()]
    added = [*map(_source_hash, functions + [it.function for it in viewpoints.registered()])]
    return Job(digest(code_hash(), added, function.__name__, on), what, function, arguments, work)


def batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    batch, work = list[Job](), 0
    for each in jobs:
        batch.append(each)
        if (work := work + each.work) >= _BATCH_WORK:
            yield batch
            batch, work = [], 0
    if batch:
        yield batch


def perform(batch: Sequence[Job], code: str, cores: int = 1) -> list[Outcome]:
    """What a worker does. `code` is the sender's `code_hash`."""
    if code != code_hash():
        return [Outcome(it.key, None, "the worker has another version of melogram") for it in batch]
    outcomes = []
    with runtime.running(cores):
        for each in batch:
            began, result, failure = time.perf_counter(), None, None
            with warnings.catch_warnings(
                record=True, action="always", category=MelogramWarning
            ) as met:
                try:
                    result = each.function(*each.arguments)
                except MelogramError as error:
                    failure = str(error)
                except Exception as error:
                    failure = f"{type(error).__name__}: {error}"
            said = tuple(str(it.message) for it in met if it.category is MelogramWarning)
            outcomes.append(Outcome(each.key, result, failure, time.perf_counter() - began, said))
    return outcomes
