"""The setting in which a public function does its work."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from melogram import runtime, saving
from melogram.exceptions import MelogramWarning
from melogram.models.message import Melody, Message, Unit
from melogram.models.sentences import Encoding
from melogram.render.progress import ConsoleDisplay
from melogram.scores import loading, strings
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.scores.sources import files_of


@dataclass(frozen=True)
class Pending:
    """Sources that are named, with the options for `loading.load`, but not yet read.

    How to read them depends on the model: as scores, or as strings of symbols.
    """

    sources: Sequence[os.PathLike[str]]
    options: dict[str, Any]


def working(jobs: int | None, progress: bool) -> AbstractContextManager[None]:
    """Use `jobs` cores, or all of them, and show progress or stay quiet."""
    return runtime.running(jobs, ConsoleDisplay() if progress else None)


def corpus_of(source: Source, voice: Voice = "all", **reading: Any) -> Corpus:
    """The pieces of a source, which may be Pending."""
    if isinstance(source, Pending):
        return loading.load(source.sources, voice=voice, **source.options | reading)
    return loading.load(
        source, voice=voice, **{} if isinstance(source, Corpus | Piece) else reading
    )


def with_chords(source: Source) -> Corpus:
    """A source that has been read once, again with every note of its chords."""
    with warnings.catch_warnings(action="ignore", category=MelogramWarning):
        return corpus_of(source, chords="spell")


def check_output(path: str | os.PathLike[str] | None, *inputs: Source) -> None:
    """Refuse a path that cannot be written, or that is read for one of some sources."""
    check_outputs([Path(path)] if path else [], *inputs)


def check_outputs(paths: Sequence[Path], *inputs: Source) -> None:
    """`check_output` for each of several paths."""
    read = list(_files_of(inputs)) if any(map(os.path.exists, paths)) else []
    saving.check(*paths, inputs=read)


def _files_of(source: Source) -> Iterator[Path]:
    if isinstance(source, Pending):
        yield from _files_of(source.sources)
    elif isinstance(source, list | tuple | dict):
        for each in source.values() if isinstance(source, dict) else source:
            yield from _files_of(each)
    elif isinstance(source, str | os.PathLike):
        yield from files_of(source)


def melodies_of(source: Source, encoding: Encoding, voice: Voice) -> Sequence[Melody]:
    """What a source holds for a model with some encoding."""
    if encoding.of_notes:
        return corpus_of(source, voice)
    pending = isinstance(source, Pending)
    return strings.load_strings([*map(Path, source.sources)] if pending else source)


def message_of(source: Source, encoding: Encoding, unit: Unit, voice: Voice) -> Message:
    return Message.of(melodies_of(source, encoding, voice), unit)
