"""The arguments that say what to read, which every command on scores takes in the same way."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import melogram as mg
from melogram.cli import options

if TYPE_CHECKING:
    from melogram.api.session import Pending
    from melogram.scores.corpus import Corpus


@dataclass(frozen=True)
class Scores:
    """How to read, and how to run."""

    ties: options.Ties = None
    chords: options.Chords = None
    repeats: options.Repeats = None
    phrases: options.Phrases = None
    strict: options.Strict = False
    jobs: options.Jobs = None
    quiet: options.Quiet = False

    @property
    def run(self) -> dict[str, Any]:
        return {"jobs": self.jobs, "progress": not self.quiet}

    @property
    def _reading(self) -> dict[str, Any]:
        return {it: getattr(self, it) for it in ("ties", "chords", "repeats", "phrases", "strict")}

    def load(self, sources: list[str]) -> "Corpus":
        return mg.load(list(map(_Named, sources)), **self._reading, **self.run)

    def pending(self, sources: list[str] | None) -> "Pending | None":
        """Sources that will be read once it is known what the model needs."""
        from melogram.api.session import Pending

        return Pending(list(map(_Named, sources)), self._reading) if sources else None


@dataclass(frozen=True)
class _Named:
    """A source as it was typed. As a path, it cannot be taken for a pitch such as 60 or C4."""

    text: str

    def __fspath__(self) -> str:
        return self.text


def check_output(path: Path | None, *inputs: object) -> None:
    """Refuse a path that cannot be written, or that the command reads."""
    if path:
        from melogram.api import session

        session.check_output(path, *inputs)


def on_scores(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of Scores as options, and pass it them as its first argument."""
    shared = inspect.signature(Scores).parameters
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        command(Scores(**{name: given.pop(name) for name in shared}), **given)

    parameters = [*own, *shared.values()]
    wrapped.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapped
