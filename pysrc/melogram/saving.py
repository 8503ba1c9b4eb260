"""Writing files atomically, and reading and writing JSON that names its format and version."""

import errno
import json
import os
import shutil
import stat
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from melogram.exceptions import MelogramError

Fields = dict[str, Any]
Value = TypeVar("Value")


def check(*paths: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the inputs, before any work."""
    read = {_identity(it.stat()) for it in inputs}
    for path in paths:
        try:
            _check(path, read)
        except FileNotFoundError:
            raise MelogramError(f"{path}: cannot write it: its folder does not exist") from None
        except OSError as error:
            raise MelogramError(f"{path}: cannot write it: {error.strerror}") from None


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _check(path: Path, inputs: set[tuple[int, int]]) -> None:
    try:
        status = path.stat()
    except FileNotFoundError:
        folder = path.resolve().parent
        folder.stat()
        _check_access(folder)
        return
    if _identity(status) in inputs:
        raise MelogramError(f"{path} is one of the inputs: write to another file")
    if stat.S_ISDIR(status.st_mode):
        raise OSError(errno.EISDIR, "it is a folder")
    _check_access(path)


def _check_access(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def check_suffix(path: Path, suffixes: Collection[str], what: str) -> str:
    """Give a path's suffix in lower case, and refuse one that `what` is not written with."""
    if path.suffix.lower() not in suffixes:
        raise MelogramError(f"{path}: {what} is written as {', '.join(suffixes)}")
    return path.suffix.lower()


def write(path: Path, content: bytes) -> None:
    """Write a file whole or not at all.

    A symbolic link is followed, and a file that is replaced keeps its mode and its owner.
    """
    check(path)
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise MelogramError(f"{path}: cannot write it: {error.strerror}") from None


def _replace(path: Path, content: bytes) -> None:
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        if path.exists():
            earlier = path.stat()
            partial.touch(0o600)
            with suppress(PermissionError, AttributeError):
                os.chown(partial, earlier.st_uid, earlier.st_gid)
            shutil.copymode(path, partial)
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Remove a file, if it is there."""
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise MelogramError(f"{path}: cannot remove it: {error.strerror}") from None


def make_folder(path: Path) -> None:
    """Create a folder and its parents, unless they exist."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MelogramError(f"{path}: cannot make it: {error.strerror}") from None


def stored(kind: str, version: int, /, **fields: Any) -> str:
    """Return JSON text with one field on each line, beginning with the format and the version."""
    fields = {"format": kind, "version": version} | fields
    lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def is_stored(path: Path) -> bool:
    """Whether a file is empty, or begins like one that `stored` wrote."""
    with suppress(OSError), path.open("rb") as file:
        return b'{\n "format"'.startswith(file.read(11))
    return False


def restore(path: Path, builders: Mapping[tuple[str, int], Callable[[Fields], Value]]) -> Value:
    """Read a file that `stored` wrote, and pass its fields to the matching builder.

    `builders` is keyed by (format, version). If the builder fails on a missing or malformed field,
    a MelogramError reports that the file is damaged.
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
            f"{' and '.join(map(str, versions))}: if it is a later one, upgrade melogram"
        )
    try:
        return builders[fields["format"], fields["version"]](fields)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise MelogramError(f"{path}: it is damaged ({type(error).__name__}: {error})") from None
    except MelogramError as error:
        raise type(error)(f"{path}: {error}") from None
