"""What one file holds: for each of its scores, a piece or the reason why there is none."""

import warnings
from typing import NamedTuple

from melogram.scores import readers
from melogram.scores.assembly import assemble
from melogram.scores.piece import Piece
from melogram.scores.reading import Reading
from melogram.scores.score import ReadError, Score


class Entry(NamedTuple):
    """`name` and `number` are as in Score. With no piece, `remark` is the cause."""

    name: str
    number: str
    piece: Piece | None
    remark: str


def entries_in(data: bytes, suffix: str, reading: Reading) -> list[Entry]:
    """Read a file's content."""
    try:
        with warnings.catch_warnings(action="ignore"):
            scores = readers.read(data, suffix)
    except ReadError as error:
        return [Entry("", "", None, str(error))]
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        return [Entry("", "", None, _damage(error, suffix))]
    return [entry_of(score, reading) for score in scores]


def _damage(error: Exception, suffix: str) -> str:
    """The cause of an error from a library, whose words are kept if they are about the file."""
    if isinstance(error, RecursionError):
        return "its elements are nested too deeply to be read"
    cause = f"it is damaged, or has something that melogram cannot read in a {suffix.lower()} file"
    about_code = type(error).__module__ == "builtins" or not str(error)
    return cause if about_code else f"{cause} ({error})"


def entry_of(score: Score, reading: Reading) -> Entry:
    """Apply the policy to one score."""
    if score.fault:
        return Entry(score.name, score.number, None, score.fault)
    try:
        piece = assemble(score, reading)
    except ReadError as error:
        return Entry(score.name, score.number, None, str(error))
    more = len(score.warnings) - 1
    remark = "".join(score.warnings[:1]) + f" (and {more} more)" * (more > 0)
    return Entry(score.name, score.number, piece, remark)
