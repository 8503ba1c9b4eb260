"""Writing files, so that a failure leaves what was there before."""

import uuid
from contextlib import suppress
from pathlib import Path

from melogram.exceptions import MelogramError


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
