"""Manifests: small TOML files that say which scores make up a corpus, and whom to credit."""

import csv
import importlib.util
import io
import re
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, get_origin

from melogram import locations
from melogram.exceptions import MelogramError, ScoreError, unknown
from melogram.scores import files
from melogram.scores.readers import text_of
from melogram.scores.reading import Reading
from melogram.scores.score import ReadError

VERSION = 1


@dataclass(frozen=True)
class Manifest:
    """The keys of a manifest, which docs/corpora.md describes, and the file that it came from."""

    path: Path
    version: int = VERSION
    title: str = ""
    credit: str = ""
    licence: str = ""
    package: str = ""
    layout: str = ""
    root: str = "."
    files: list[str] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    voice: str = ""
    labels: str = ""
    reading: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path.stem

    def folder(self) -> Path:
        """Where the scores are: beside the manifest, or within an installed package."""
        base = self.path.parent
        if self.package:
            found = self.package.isidentifier() and importlib.util.find_spec(self.package)
            if not found or not found.origin:
                raise ScoreError(f"{self.path}: the package {self.package!r} is not installed")
            base = Path(found.origin).parent
        return base / Path(self.root).expanduser()


def _text(path: Path) -> str:
    try:
        return text_of(files.content(path))
    except OSError as error:
        raise ScoreError(f"{path}: {error.strerror}") from None
    except ReadError as error:
        raise ScoreError(f"{path}: {error}") from None


def read_manifest(path: Path) -> Manifest:
    """Read and check a manifest."""
    text = _text(path)
    try:
        table = tomllib.loads(text)
        _check(table)
    except (tomllib.TOMLDecodeError, MelogramError) as error:
        raise ScoreError(f"{path}: {error}") from None
    return Manifest(path, **table)


def _check(table: dict[str, Any]) -> None:
    kinds: dict[str, Any] = {
        key.name: get_origin(key.type) or key.type for key in fields(Manifest)[1:]
    }
    words = {str: "text in quotes", int: "a number", list: "a list of texts", dict: "a table"}
    for key, value in table.items():
        if key not in kinds:
            raise MelogramError(unknown("key", key, kinds))
        items = value if isinstance(value, list) else []
        if not isinstance(value, kinds[key]) or not all(isinstance(item, str) for item in items):
            raise MelogramError(f"{key} must be {words[kinds[key]]}, not {value!r}")
    if table.get("version", VERSION) > VERSION:
        raise MelogramError(f"version {table['version']} is newer than this melogram reads")
    options = [option.name for option in fields(Reading)]
    for key in table.get("reading", {}).keys() - options:
        raise MelogramError(unknown("reading option", key, options))
    Reading(**table.get("reading", {}))


def bundled() -> dict[str, Path]:
    """The manifests that come with melogram, by name."""
    return {path.stem: path for path in sorted(locations.CORPORA.glob("*.toml"))}


def read_labels(path: Path, names: list[str]) -> dict[str, str]:
    """The labels of some pieces, from rows of piece and label.

    A header, a title and rows for other pieces name none of them, and so are passed over. A piece
    may be given by its file's name.
    """
    text, known = _text(path), {name.lower(): name for name in names} | {n: n for n in names}
    tables = []
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        tables.append(
            [
                (line, name, row[1])
                for line, row in rows
                if len(row) > 1 and row[1] and (name := _piece_named(row[0], known))
            ]
        )
    labels: dict[str, str] = {}
    for line, name, label in max(tables, key=len):
        if labels.setdefault(name, label) != label:
            raise ScoreError(f"{path}, line {line}: {name} already has the label {labels[name]!r}")
    return labels


def _piece_named(cell: str, known: dict[str, str]) -> str | None:
    stem = re.sub(r"\.[A-Za-z]+$", "", cell)
    return next(
        (known[key] for key in (cell, cell.lower(), stem, stem.lower()) if key in known), None
    )
