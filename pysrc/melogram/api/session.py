"""The setting in which a public function does its work."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from melogram import runtime
from melogram.models.message import Melody, Message, Unit
from melogram.models.sentences import Encoding
from melogram.render.progress import ConsoleDisplay
from melogram.scores import loading, strings
from melogram.scores.loading import Source
from melogram.scores.piece import Voice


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


def melodies_of(source: Source, encoding: Encoding, voice: Voice) -> Sequence[Melody]:
    """What a source holds for a model with some encoding."""
    pending = isinstance(source, Pending)
    if not encoding.of_notes:
        return strings.load_strings([*map(Path, source.sources)] if pending else source)
    if pending:
        return loading.load(source.sources, voice=voice, **source.options)
    return loading.load(source, voice=voice)


def message_of(source: Source, encoding: Encoding, unit: Unit, voice: Voice) -> Message:
    return Message.of(melodies_of(source, encoding, voice), unit)
