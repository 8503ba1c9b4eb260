"""What every public function does first: take its cores, read its sources, check its outputs."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from melogram import runtime, saving
from melogram.drawing import notebook  # noqa: F401
from melogram.drawing.progress import ConsoleDisplay
from melogram.exceptions import MelogramWarning
from melogram.models import registry  # noqa: F401
from melogram.scores import loading
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.scores.sources import files_of
from melogram.viewpoints import Link

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Pending:
    """A source that is not yet read, with the options for `loading.load`.

    How to read it depends on the viewpoint: as notes, or as sequences of symbols.
    """

    source: Source
    options: dict[str, Any]


def _pending(source: Source) -> Pending:
    return source if isinstance(source, Pending) else Pending(source, {})


def working(jobs: int | None = None, progress: bool = True) -> AbstractContextManager[None]:
    """Use `jobs` cores, and show progress or stay quiet. Within other work, go on as that does."""
    if runtime.is_running():
        return nullcontext()
    return runtime.running(jobs, ConsoleDisplay() if progress else None)


def corpus_of(source: Source, voice: Voice = "all", link: Link | None = None) -> Corpus:
    """Read a source. If a viewpoint is given that needs symbols, read its chords or symbols."""
    given = _pending(source)
    if link and "symbols" in link.needs:
        return loading.load_symbols(given.source, **given.options)
    return loading.load(given.source, voice=voice, **given.options)


def are_symbols(pieces: Sequence[Piece]) -> bool:
    """Tell whether some pieces are sequences of symbols, and not of notes."""
    return bool(pieces) and pieces[0].symbol_table is not None


def with_chords(source: Source) -> Corpus:
    """Read a source again, with every note of its chords if it can still be read that way."""
    with warnings.catch_warnings(action="ignore", category=MelogramWarning):
        if isinstance(source, Corpus | Piece):
            return corpus_of(source)
        given = _pending(source)
        return corpus_of(Pending(given.source, given.options | {"chords": "spell"}))


def check_output(path: FilePath | None, *inputs: Source) -> None:
    """Refuse a path that cannot be written, or that is read for one of some sources."""
    check_outputs([Path(path)] if path else [], *inputs)


def check_outputs(paths: Sequence[Path], *inputs: Source) -> None:
    """Do what `check_output` does, for each of several paths."""
    read = list(_files_of(inputs)) if any(map(os.path.exists, paths)) else []
    saving.check(*paths, inputs=read)


def _files_of(source: Source) -> Iterator[Path]:
    if isinstance(source, Pending):
        yield from _files_of(source.source)
    elif isinstance(source, list | tuple | dict):
        for each in source.values() if isinstance(source, dict) else source:
            yield from _files_of(each)
    elif isinstance(source, str | os.PathLike):
        yield from files_of(source)
