"""The result of reading one file: for each score in it, a piece or the reason for having none."""

import warnings
from typing import NamedTuple

from melogram.scores import readers
from melogram.scores.assembly import assemble
from melogram.scores.piece import Piece
from melogram.scores.reading import Reading
from melogram.scores.score import ReadError, Score


class Entry(NamedTuple):
    """The result of reading one score.

    `name` and `number` are those of the Score. `remark` is a warning about the piece, or the cause
    of the failure if there is no piece.
    """

    name: str
    number: str
    piece: Piece | None
    remark: str


def entries_in(data: bytes, suffix: str, reading: Reading) -> list[Entry]:
    """Read the content of a file, and return an entry for each score in it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            scores = readers.read(data, suffix)
    except ReadError as error:
        return [Entry("", "", None, str(error))]
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        return [Entry("", "", None, _describe_failure(error, suffix))]
    return [entry_of(score, reading) for score in scores]


def _describe_failure(error: Exception, suffix: str) -> str:
    """Describe an unexpected error. A library's message is kept if it is about the file."""
    if isinstance(error, RecursionError):
        return "its elements are nested too deeply to be read"
    cause = f"it is damaged, or has something that melogram cannot read in a {suffix.lower()} file"
    about_code = type(error).__module__ == "builtins" or not str(error)
    return cause if about_code else f"{cause} ({error})"


def entry_of(score: Score, reading: Reading) -> Entry:
    """Turn one score into a piece under the reading options, or record why that fails."""
    if score.fault:
        return Entry(score.name, score.number, None, score.fault)
    try:
        piece = assemble(score, reading)
    except ReadError as error:
        return Entry(score.name, score.number, None, str(error))
    more = len(score.warnings) - 1
    remark = "".join(score.warnings[:1]) + f" (and {more} more)" * (more > 0)
    return Entry(score.name, score.number, piece, remark)
