"""The arguments that say what to read, which every command on scores takes in the same way."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import melogram as mg
from melogram.cli import options

if TYPE_CHECKING:
    from melogram.scores.corpus import Corpus


@dataclass(frozen=True)
class Scores:
    """What to read, and how to run."""

    sources: options.Sources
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

    def load(self, sources: list[str] | None = None) -> "Corpus":
        """Read the command's sources, or some others in the same way."""
        named = sources or self.sources
        return mg.load(
            named[0] if len(named) == 1 else named,
            ties=self.ties,
            chords=self.chords,
            repeats=self.repeats,
            phrases=self.phrases,
            strict=self.strict,
            **self.run,
        )


def on_scores(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of Scores as options, and pass it them as its first argument."""
    shared = inspect.signature(Scores).parameters
    source, *reading = shared.values()
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        command(Scores(**{name: given.pop(name) for name in shared}), **given)

    parameters = [source, *own, *reading]
    wrapped.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapped
