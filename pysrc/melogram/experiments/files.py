"""Reading and checking an experiment file, and expanding its grids of settings into cells."""

import inspect
import math
import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from melogram import locations
from melogram.exceptions import LimitError, MelogramError, unknown
from melogram.models import registry
from melogram.scores import files
from melogram.scores.sources import files_of
from melogram.tasks.comparing.api import compare
from melogram.tasks.compressing.api import compress
from melogram.tasks.errors.api import errors
from melogram.tasks.errors.detectors import JOINT
from melogram.tasks.evaluating.api import evaluate
from melogram.tasks.families.api import classify
from melogram.tasks.patterns.api import patterns

VERSION = 1
MAX_CELLS = 100_000
Settings = dict[str, Any]

READING = ("ties", "chords", "repeats", "phrases")
_WHOLE_NUMBERS = ("folds", "top")


def _keys(function: Callable[..., Any], names: str, **extra: Any) -> Settings:
    """Return a task's keys, each with its default, or with its type if it has no default.

    The keys in `names` take their defaults from the task's public `function`. `extra` adds further
    keys, or overrides those.
    """
    parameters = inspect.signature(function).parameters
    keys: Settings = {"corpus": str, "voice": None, "every": 1, "seed": None}
    keys |= dict.fromkeys(READING, str) | dict.fromkeys(names.split()) | extra
    for name in (name for name, default in keys.items() if default is None):
        default = parameters[name].default
        keys[name] = (int if name in _WHOLE_NUMBERS else str) if default is None else default
    return keys


# Each key's default, or its type if it has none.
KEYS: dict[str, Settings] = {
    "compare": _keys(compare, "model given target alpha unit folds test group", model=str),
    "evaluate": _keys(evaluate, "folds train group unit", model=str),
    "compress": _keys(compress, "viewpoint method transforms effort"),
    "errors": _keys(errors, "model train", model=JOINT, wrong=False, afresh=False),
    "classify": _keys(classify, "labels model folds group viewpoint method transforms combine"),
    "patterns": _keys(patterns, "method top", annotations=str),
}
_TOP: Settings = {"version": VERSION, "title": "", "measure": "bits_per_note", "parquet": False}
_WORDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}
_LEAST = {"every": 1, "seed": 0, "top": 1, "folds": 2}


@dataclass(frozen=True)
class Cell:
    """One point of a grid. A key that has no default and was not given is None."""

    task: str
    settings: Settings

    def __getitem__(self, key: str) -> Any:
        return self.settings[key]


@dataclass(frozen=True)
class Experiment:
    """A checked experiment file.

    Relative paths start from `folder`. `table` is the parsed TOML, and `options` holds its
    top-level keys with their defaults filled in.
    """

    name: str
    folder: Path
    table: Mapping[str, Any]
    options: Settings
    cells: list[Cell]

    def place(self, source: str) -> str:
        """Expand ${VARIABLES} in a source, and resolve it against `folder` if it is a path."""
        for name in re.findall(r"\$\{(\w+)\}", source):
            if not os.environ.get(name):
                raise MelogramError(f"{source}: the environment variable {name} is not set")
        source = re.sub(r"\$\{(\w+)\}", lambda match: os.environ[match[1]], source)
        head = source.partition(":")[0]
        named = re.fullmatch(r"[\w-]*", head) and not (self.folder / head).exists()
        return source if named else str(self.folder / Path(source).expanduser())

    def named_files(self) -> list[Path]:
        """Return the input files that the cells name. Folders are not searched."""
        keys = ("corpus", "test", "train", "labels", "annotations")
        sources = {cell[key] for cell in self.cells for key in keys if cell.settings.get(key)}
        places = map(self.place, sources)
        return [path for it in places if not os.path.isdir(it) for path in files_of(it)]  # noqa: PTH112

    def model(self, spec: str) -> str:
        """Apply `place` to each file that is named in a model's specification."""
        name, options = registry.split(spec)
        name, *values = (
            self.place(it) if registry.is_file(it) or it.lower().endswith(".json") else it
            for it in (name, *options.values())
        )
        return f"{name}:{','.join(map('{}={}'.format, options, values))}".rstrip(":")


def bundled() -> dict[str, Path]:
    """The experiments that come with melogram, by name."""
    return {path.stem: path for path in sorted(locations.EXPERIMENTS.glob("*.toml"))}


def read(source: str | os.PathLike[str] | Mapping[str, Any]) -> Experiment:
    """Read an experiment from a file, by the name of a bundled one, or from a dict of its keys."""
    if isinstance(source, Mapping):
        return _experiment("experiment", Path.cwd(), source)
    path = Path(source)
    if not path.is_file() and not path.suffix and len(path.parts) == 1:
        if path.name.lower() not in bundled():
            raise MelogramError(unknown("experiment", path.name, bundled()) + " (or give a file)")
        path = bundled()[path.name.lower()]
    text = files.read_text(path)
    try:
        return _experiment(path.stem, path.absolute().parent, tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError, MelogramError) as error:
        raise MelogramError(f"{path}: {error}") from None


def _experiment(name: str, folder: Path, table: Mapping[str, Any]) -> Experiment:
    options, cells = dict(_TOP), list[Cell]()
    for key, value in table.items():
        if key in _TOP:
            options[key] = _checked(key, value, _TOP[key])
        elif key not in KEYS:
            homes = [task for task in KEYS if key in KEYS[task]]
            hint = f"{key} belongs under a task, such as [[{homes[0]}]]" if homes else ""
            raise MelogramError(hint or unknown("key", key, [*_TOP, *KEYS]))
        else:
            for grid in value if isinstance(value, list) else [value]:
                cells += _cells(key, grid)
                if len(cells) > MAX_CELLS:
                    raise LimitError(f"its grids have over {MAX_CELLS:,} points")
    if options["version"] > VERSION:
        raise MelogramError(f"version {options['version']} is newer than this melogram reads")
    if options["measure"] not in (measures := ("bits_per_note", "chapter_bits_per_note")):
        raise MelogramError(unknown("measure", options["measure"], measures))
    if not cells:
        raise MelogramError(f"it has no task: add one of {', '.join(f'[[{it}]]' for it in KEYS)}")
    distinct = {repr(cell): cell for cell in cells}
    return Experiment(name, folder, table, options, list(distinct.values()))


def _cells(task: str, grid: object) -> Iterator[Cell]:
    """Check one [[task]] table, and return a cell for each combination of its values."""
    if not isinstance(grid, Mapping):
        raise MelogramError(f"write [[{task}]], with its keys on the lines below")
    known = KEYS[task]
    for key in grid:
        if key not in known:
            raise MelogramError(f"[[{task}]]: {unknown('key', key, known)}")
    for key in ("corpus", "model"):
        if known.get(key) is str and key not in grid and (task, key) != ("classify", "model"):
            raise MelogramError(f"[[{task}]] needs a {key}")
    axes = {key: [None if isinstance(it, type) else it] for key, it in known.items()}
    for key, entry in grid.items():
        values = _listed(key, entry)
        values = [name for it in values for name in _models(it)] if key == "model" else values
        axes[key] = [_checked(key, value, known[key]) for value in values]
    if math.prod(map(len, axes.values())) > MAX_CELLS:
        raise LimitError(f"[[{task}]] has over {MAX_CELLS:,} points")
    return (Cell(task, dict(zip(axes, it, strict=True))) for it in product(*axes.values()))


def _listed(key: str, entry: object) -> list[Any]:
    values = list(entry) if isinstance(entry, list | tuple | range) else [entry]
    if not values:
        raise MelogramError(f"{key} is an empty list")
    return values


def _models(entry: object) -> list[object]:
    """Expand a table of a model's name and options into one specification per combination."""
    if not isinstance(entry, Mapping):
        return [entry]
    if not isinstance(name := entry.get("name"), str):
        raise MelogramError(
            'a table of options needs its model, as in { name = "phmm", states = 6 }'
        )
    axes = [[f"{key}={it}" for it in _listed(key, entry[key])] for key in entry if key != "name"]
    if math.prod(map(len, axes)) > MAX_CELLS:
        raise LimitError(f"{name} has over {MAX_CELLS:,} sets of options")
    return [f"{name}:{','.join(options)}".rstrip(":") for options in product(*axes)]


def _checked(key: str, value: Any, default: Any) -> Any:
    """Check a value's type and range, and return it converted. `default` may be a type."""
    kind = default if isinstance(default, type) else type(default)
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if key == "voice" and type(value) is int:
        return str(value)
    if kind is float and type(value) is int and abs(value) < 1e99:
        return float(value)
    if type(value) not in (kind,):
        raise MelogramError(f"{key} must be {_WORDS[kind]}, not {value!r}")
    if key in _LEAST and not _LEAST[key] <= value < 1 << 32:
        raise MelogramError(f"{key} must be {_LEAST[key]} or more, and below 2^32, not {value}")
    return value
