"""Writing files so that a failure leaves what was there before, and versioned JSON."""

import json
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from melogram.exceptions import MelogramError

Fields = dict[str, Any]
Value = TypeVar("Value")


def write(path: Path, content: bytes) -> None:
    """Write under another name, and then rename."""
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise MelogramError(f"{path}: cannot write it: {error.strerror}") from None


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MelogramError(f"{path}: cannot make it: {error.strerror}") from None


def stored(kind: str, version: int, /, **fields: Any) -> str:
    """JSON with a field on each line, after its format and version."""
    fields = {"format": kind, "version": version} | fields
    lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def restore(path: Path, builders: Mapping[tuple[str, int], Callable[[Fields], Value]]) -> Value:
    """Read what `stored` wrote, with the builder for its format and version.

    Whatever that trips over is reported as damage.
    """
    try:
        fields = json.loads(path.read_bytes())
    except OSError as error:
        raise MelogramError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise MelogramError(f"{path}: it is not JSON: {error}") from None
    kind = fields.get("format") if isinstance(fields, dict) else None
    if not (versions := [version for known, version in builders if known == kind]):
        raise MelogramError(f"{path}: it is not a {next(iter(builders))[0]}")
    if fields.get("version") not in versions:
        raise MelogramError(
            f"{path}: its format has version {fields.get('version')!r}, and this melogram reads "
            f"{max(versions)}: upgrade melogram"
        )
    try:
        return builders[fields["format"], fields["version"]](fields)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise MelogramError(f"{path}: it is damaged ({type(error).__name__}: {error})") from None
    except MelogramError as error:
        raise type(error)(f"{path}: {error}") from None
