"""Finding the score that a tree file analyses, so that the two files give one piece."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from melogram.scores import readers
from melogram.scores.readers import markup
from melogram.scores.readers.brackets import syntax
from melogram.scores.score import ReadError

_MUSICXML = [suffix for suffix, it in readers.FORMATS.items() if it == readers.FORMATS[".xml"]]
_SCORES = [it for suffix in readers.FORMATS if suffix != ".tree" for it in (suffix, suffix.upper())]
_NUMBERED = re.compile(r"(?:(?:MSC|TS)[-_ ]?)?([0-9]{1,9})", re.IGNORECASE)


def score_beside(path: Path) -> Path | None:
    """Return the score that a file analyses, or None if the file stands alone.

    Raise ReadError if it needs a score that is missing, or if several would do.
    """
    if path.suffix.lower() == ".tree":
        found = _scores_of_brackets(path)
    elif _root(path) == readers.TIME_SPANS:
        if not (found := _scores_of_time_spans(path)):
            raise ReadError(
                "it is a time-span tree, and its score is missing: put the MusicXML file beside it"
                + (f", as {_usual_name(path)}.xml" if _usual_name(path) != path.stem else "")
            )
    else:
        return None
    if len(found) > 1:
        names = ", ".join(sorted(it.name for it in found))
        raise ReadError(f"it is not clear which score it analyses: keep only one of {names}")
    return found[0] if found else None


def with_scores(paths: Sequence[Path]) -> list[Path]:
    """Return some files, followed by the scores that they analyse."""
    return [*paths, *_analysed(paths)]


def one_for_each_piece(paths: Sequence[Path]) -> list[Path]:
    """Leave out the scores that a tree among the files brings along, and GTTM's other analyses.

    If nothing else is left, those analyses are kept, so that reading them says what they are.
    """
    taken = set(_analysed(paths))
    kept = [it for it in paths if it not in taken and _root(it) not in readers.OTHER_ANALYSES]
    return kept or list(paths)


def _analysed(paths: Sequence[Path]) -> list[Path]:
    scores = []
    for path in paths:
        # The fault is reported when the file is read.
        with suppress(ReadError, OSError):
            scores.append(score_beside(path))
    return [score for score in scores if score]


def _root(path: Path) -> str:
    """Return the name of an XML file's root element, or '' for any other file."""
    if path.suffix.lower() != ".xml" or not path.is_file():
        return ""
    try:
        with path.open("rb") as file:
            return markup.root_name(file)
    except OSError:
        return ""


def _scores_of_brackets(path: Path) -> list[Path]:
    """Return the scores with the same stem, unless the file holds several trees."""
    found: list[Path] = []
    for score in map(path.with_suffix, _SCORES):
        # On a file system that ignores case, two spellings are one file.
        if score.is_file() and not any(map(score.samefile, found)):
            found.append(score)
    if found:
        with suppress(ReadError), path.open("rb") as file:
            if len(syntax.trees_in(readers.text_of(file.read(readers.MAX_BYTES)))) > 1:
                return []
    return found


def _usual_name(path: Path) -> str:
    return re.sub("^TS", "MSC", path.stem, flags=re.IGNORECASE)


def _number(path: Path) -> int | None:
    return int(found[1]) if (found := _NUMBERED.match(path.stem)) else None


def _scores_of_time_spans(path: Path) -> list[Path]:
    """Return the MusicXML files beside a tree that pass the first test that any passes.

    For TS-01 the tests are the name MSC-01, a name that begins with the number 1, and a name with
    no number at its start. The last counts only in a folder with no other tree.
    """
    beside = [
        it
        for it in path.parent.iterdir()
        if it.suffix.lower() in _MUSICXML and not it.name.startswith(".")
    ]

    def scores(paths: list[Path]) -> list[Path]:
        roots = ((it, _root(it)) for it in paths if it.is_file())
        return [it for it, root in roots if not root or root.startswith("score-")]

    number, usual = _number(path), _usual_name(path).lower()
    found = scores([it for it in beside if it.stem.lower() == usual])
    if not found and number is not None:
        found = scores([it for it in beside if _number(it) == number])
    if not found and sum(_root(it) == readers.TIME_SPANS for it in beside) <= 1:
        found = scores([it for it in beside if number is None or _number(it) is None])
    return found
