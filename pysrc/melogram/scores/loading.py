"""Everything that may stand for some music, as a corpus."""

import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from melogram.exceptions import MelogramError, MelogramWarning, ScoreError
from melogram.scores import files
from melogram.scores.corpus import Corpus, Problem
from melogram.scores.entries import Entry, entries_in, entry_of
from melogram.scores.piece import Piece, Voice
from melogram.scores.readers import cells
from melogram.scores.reading import Reading
from melogram.scores.score import Event, ReadError, Score
from melogram.scores.sources import read_source

Source = Any
_SHOWN_PROBLEMS = 10


def load(
    source: Source, *, voice: Voice = "all", strict: bool = False, **reading: str | None
) -> Corpus:
    """Read a source. What cannot be read is warned of and counted, or fatal if `strict`."""
    options = {name: value for name, value in reading.items() if value is not None}
    if isinstance(source, Corpus | Piece) and options:
        raise MelogramError(f"{', '.join(options)} must be chosen when the scores are first loaded")
    corpus = source if isinstance(source, Corpus) else _corpus(source, "melody", options)
    fatal = [problem for problem in corpus.problems if strict or not corpus]
    if fatal:
        others = f" (and {len(fatal) - 1} more)" * (len(fatal) > 1)
        raise ScoreError(f"{fatal[0]}{others}")
    if not corpus:
        raise ScoreError("the corpus is empty")
    if corpus is not source:
        _warn(corpus.problems)
    return corpus.voice(voice)


def _warn(problems: Iterable[Problem]) -> None:
    skipped = [f"skipped {problem}" for problem in problems if problem.skipped]
    repaired = [str(problem) for problem in problems if not problem.skipped]
    if len(repaired) > _SHOWN_PROBLEMS:
        more = len(repaired) - _SHOWN_PROBLEMS
        repaired[_SHOWN_PROBLEMS:] = [f"{more} more pieces were repaired: see Corpus.problems"]
    for message in skipped + repaired:
        warnings.warn(message, MelogramWarning, stacklevel=4)


def _is_a(source: object, module: str, name: str) -> bool:
    """A test of type that does not import the module: if nobody has, the answer is no."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _corpus(source: Source, name: str, options: dict[str, Any]) -> Corpus:
    if isinstance(source, Corpus):
        return source
    if isinstance(source, Piece):
        return Corpus([source])
    if isinstance(source, str | os.PathLike):
        return read_source(os.fsdecode(source), options)
    reading = Reading(**options)
    if _is_a(source, "music21.stream", "Stream"):
        from melogram.scores.readers.stream import scores_of

        entries = [entry_of(score, reading) for score in scores_of(source)]
    elif _is_a(source, "pandas", "DataFrame"):
        entries = entries_in(source.to_csv(index=False).encode(), ".csv", reading)
    elif isinstance(source, Mapping):
        return _join(source.items(), options, rename=True)
    elif not isinstance(source, Iterable):
        raise ScoreError(f"{source!r} is not a source, a piece, a stream or a list of pitches")
    elif (items := list(source)) and all(map(_is_note, items)):
        entries = [entry_of(_score_of(items, name), reading)]
    else:
        numbered = ((f"{name}-{index}", item) for index, item in enumerate(items, 1))
        return _join(numbered, options, rename=False)
    return files.gather([(name, name, entries)])


def _is_note(item: object) -> bool:
    return isinstance(item, Real) or (isinstance(item, str) and cells.is_pitch(item))


def _score_of(notes: list[object], name: str) -> Score:
    try:
        pitches = [cells.pitch(index, str(note)) for index, note in enumerate(notes, 1)]
    except ReadError as error:
        raise ScoreError(f"{name}, note{str(error).removeprefix('line')}") from None
    return Score([""], [Event(0, 0, float(at), 1.0, *pitch) for at, pitch in enumerate(pitches)])


def _join(named: Iterable[tuple[Any, Source]], options: dict[str, Any], *, rename: bool) -> Corpus:
    groups, problems = [], list[Problem]()
    for name, source in named:
        corpus = _corpus(source, str(name), options)
        if not corpus and not corpus.problems:
            raise ScoreError(f"{name} has no notes")
        keep = not rename or len(corpus) > 1
        groups.append(("", str(name), [Entry(it.name * keep, "", it, "") for it in corpus]))
        problems += corpus.problems
    return Corpus(files.gather(groups), problems)
