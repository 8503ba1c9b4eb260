"""A command takes the options of a public function, with that function's defaults and help."""

import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import melogram as mg

Function = Callable[..., Any]
_SOURCES = ("source", "train", "test", "query", "opening")
_READING = ("ties", "chords", "repeats", "phrases", "strict")
# How a parameter is typed, where the function takes more kinds of value than a terminal has.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(_SOURCES, list[str] | None),
    **dict.fromkeys(("output", "params", "labels"), Path | None),
    **dict.fromkeys(("alpha", "voice", "viewpoint"), str),
    "model": str | None,
    "models": list[str] | None,
    "transforms": bool,
    **dict.fromkeys(("constituent", "elaborates", "given"), list[str] | None),
    "structural": list[int] | None,
}
_FLAGS = {
    "model": ("--model", "-m"),
    "models": ("--model", "-m"),
    "output": ("--output", "-o"),
    "count": ("--count", "-n"),
    "jobs": ("--jobs", "-j"),
}
_LEAST = {"jobs": 1, "seed": 0}
_QUIET = Annotated[bool, Option("--quiet", "-q", help="Show no progress and no notices.")]


@dataclass(frozen=True)
class _Typed:
    """A source as it was typed. As a path, it cannot be taken for a pitch such as 60 or C4."""

    text: str

    def __fspath__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Call:
    """A public function, and the arguments that the command line gave for it."""

    function: Function
    given: dict[str, Any]

    def __call__(self, function: Function | None = None, /, **changes: Any) -> Any:
        """Call the function, or one like it, with those of the arguments that it takes."""
        function = function or self.function
        given = self.given | {"progress": not self.quiet} | changes
        taken = {key: given[key] for key in inspect.signature(function).parameters if key in given}
        return function(**{key: self._value(key, value) for key, value in taken.items()})

    def _value(self, name: str, value: Any) -> Any:
        from melogram.tasks.session import Pending

        if name in _SOURCES and isinstance(value, list):
            return Pending([*map(_Typed, value)], {key: self.given[key] for key in _READING})
        return value

    @property
    def quiet(self) -> bool:
        """Whether the user asked for nothing but results and warnings."""
        return bool(self.given["quiet"])

    def read(self) -> Any:
        """Read the command's source now, in its voice, or as chords if its viewpoint needs them."""
        from melogram import viewpoints
        from melogram.tasks.session import corpus_of, working

        link = viewpoints.link(self.given["viewpoint"] or "pitch")
        with working(self.given["jobs"], not self.quiet):
            return corpus_of(self._value("source", self.given["source"]), self.given["voice"], link)

    def check_outputs(self, *paths: Path | None, also: object = None) -> None:
        """Refuse a path that cannot be written, or that the command reads."""
        from melogram.tasks.session import check_outputs

        inputs = [self.given.get(name) for name in (*_SOURCES, "params", "labels")]
        check_outputs([path for path in paths if path], inputs, also)


@dataclass(frozen=True)
class Command:
    """`run` prints what the public function `wraps` gives. Its first argument is a `Call`.

    Its other arguments are further options, or replace those of the same name. The function's
    parameters that are named in `without` are left to Python.
    """

    run: Callable[..., None]
    wraps: str
    without: Collection[str]

    def bound(self) -> Callable[..., None]:
        """Make the function that typer calls. This imports the task."""
        function = getattr(mg, self.wraps)
        _, *own = inspect.signature(self.run).parameters.values()
        replaced = [*self.without, *(each.name for each in own)]
        taken = _parameters(function, lambda name: name not in replaced)
        if any(each.name in _SOURCES for each in taken):
            shared = {*_READING, "jobs", "progress"} - {*inspect.signature(function).parameters}
            taken += _parameters(mg.load, lambda name: name in shared)
        parameters = [it.replace(kind=it.KEYWORD_ONLY) for it in (*taken, *own)]

        def command(**given: Any) -> None:
            self.run(Call(function, given), **{each.name: given[each.name] for each in own})

        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command


COMMANDS: dict[str, Command] = {}


def command(wraps: str = "", without: Collection[str] = ()) -> Callable[[Function], Function]:
    """Declare a command. By default it wraps the public function of its own name."""

    def declare(run: Function) -> Function:
        COMMANDS[run.__name__] = Command(run, wraps or run.__name__, without)
        return run

    return declare


def _parameters(function: Function, wanted: Callable[[str], bool]) -> list[inspect.Parameter]:
    from melogram.tasks.options import descriptions

    found, texts = inspect.signature(function).parameters, descriptions(function)
    return [_for_typer(found[name], texts[name]) for name in found if wanted(name)]


def _for_typer(parameter: inspect.Parameter, description: str) -> inspect.Parameter:
    name, kind = parameter.name, _TYPES.get(parameter.name, parameter.annotation)
    words = re.split(r"(?<=\.) (?=[A-Z])", description.replace("`", ""))[0]
    if name == "progress":
        return parameter.replace(name="quiet", annotation=_QUIET, default=False)
    if name == "source":
        return parameter.replace(
            annotation=Annotated[list[str], Argument(metavar="SOURCE...", help=words)]
        )
    if parameter.default is parameter.empty:
        return parameter.replace(
            annotation=Annotated[str, Argument(metavar=name.upper(), help=words)]
        )
    flags = _FLAGS.get(name, ("--" + name.replace("_", "-"),) * (parameter.default is False))
    words += " Repeat for more." * (kind in (list[str] | None, list[int] | None))
    metavar = "SOURCE" if name in _SOURCES else None
    option = Option(*flags, help=words, metavar=metavar, min=_LEAST.get(name))
    default = f"{parameter.default:g}" if name == "alpha" else parameter.default
    return parameter.replace(annotation=Annotated[kind, option], default=default)
