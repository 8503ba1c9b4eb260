"""The result of reading one file: for each score in it, a piece or the reason for having none."""

import warnings
from pathlib import Path
from typing import NamedTuple

from melogram.scores import readers
from melogram.scores.assembly import assemble
from melogram.scores.piece import Piece
from melogram.scores.readers import markup
from melogram.scores.readers.brackets import matching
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
        scores = _scores_in(data, suffix)
    except ReadError as error:
        return [Entry("", "", None, str(error))]
    return [entry_of(score, reading) for score in scores]


def analysed_entry(tree: bytes, suffix: str, data: bytes, name: str, reading: Reading) -> Entry:
    """Read a tree file with this suffix, and the score that it analyses, as one piece.

    `data` and `name` are the content and the name of the score's file.
    """
    try:
        with markup.place(f"its score, {name}"):
            scores = _scores_in(data, Path(name).suffix)
            if len(scores) != 1:
                raise ReadError(f"it holds {len(scores)} pieces, and a tree is of one")
            entry = entry_of(scores[0], reading)
            if entry.piece is None:
                raise ReadError(entry.remark)
        if suffix.lower() == ".tree":
            piece = matching.annotated(entry.piece, tree)
        else:
            # This imports music21, which is slow.
            from melogram.scores.readers import timespans

            piece = timespans.annotated(entry.piece, tree, scores[0], data, reading)
    except ReadError as error:
        return Entry("", "", None, str(error))
    return entry._replace(piece=piece, remark=_remark(scores[0]))


def _scores_in(data: bytes, suffix: str) -> list[Score]:
    """Read the content of a file, and raise ReadError for whatever is wrong with it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return readers.read(data, suffix)
    except (ReadError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise ReadError(_describe_failure(error, suffix)) from None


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
    return Entry(score.name, score.number, piece, _remark(score))


def _remark(score: Score) -> str:
    more = len(score.warnings) - 1
    return "".join(score.warnings[:1]) + f" (and {more} more)" * (more > 0)
