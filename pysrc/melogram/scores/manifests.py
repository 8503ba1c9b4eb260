"""Manifests: small TOML files that say which scores make up a corpus, and whom to credit."""

import importlib.util
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, get_origin

from melogram import locations
from melogram.exceptions import MelogramError, ScoreError, unknown
from melogram.scores import files
from melogram.scores.reading import Reading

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
        """Return the folder of the scores, which is beside the manifest or in a package."""
        base = self.path.parent
        if self.package:
            found = self.package.isidentifier() and importlib.util.find_spec(self.package)
            if not found or not found.origin:
                raise ScoreError(f"{self.path}: the package {self.package!r} is not installed")
            base = Path(found.origin).parent
        return base / Path(self.root).expanduser()


def read_manifest(path: Path) -> Manifest:
    """Read and check a manifest."""
    text = files.read_text(path)
    try:
        table = tomllib.loads(text)
        _check(table)
    except (tomllib.TOMLDecodeError, MelogramError) as error:
        raise ScoreError(f"{path}: {error}") from None
    return Manifest(path, **table)


def _check(table: dict[str, Any]) -> None:
    if not table:
        raise MelogramError("the manifest is empty")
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
    """Return the paths of the manifests that come with melogram, by corpus name."""
    return {path.stem: path for path in sorted(locations.CORPORA.glob("*.toml"))}
