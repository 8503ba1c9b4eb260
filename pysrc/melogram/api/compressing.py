"""Finding straight-line grammars."""

import os
from pathlib import Path

import numpy as np

from melogram import runtime
from melogram.analysis.compression import Compression, compress_piece, compress_strings
from melogram.api.session import working
from melogram.exceptions import ScoreError
from melogram.scores import files, loading, viewpoints
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.slg.methods import method_named


def compress(
    source: Source,
    *,
    viewpoint: viewpoints.Viewpoint = "pitch",
    method: str = "zz",
    voice: Voice = "all",
    jobs: int | None = None,
    progress: bool = True,
) -> Compression | list[Compression]:
    """Find a small straight-line grammar for each piece.

    Parameters
    ----------
    source
        Anything that `load` takes, or what it gave.
    viewpoint
        A name, names joined by +, or a function of a voice's note array.
    method : {'zz', 'bits'}
        Search for the fewest symbols by ZZ, or for the fewest bits.
    voice, jobs, progress
        As for `load`.

    Returns
    -------
    The grammar of a single piece; or a list of them, for a Corpus or a source of several pieces.

    Examples
    --------
    >>> compress([60, 62, 64] * 3).rules
    {'S': ['R1', 'R1', 'R1'], 'R1': [60, 62, 64]}
    """
    search = method_named(method)
    viewpoints.check(viewpoint)

    def one(piece: Piece) -> Compression:
        runtime.checkpoint()
        compression = compress_piece(piece, viewpoint, search)
        advance()
        return compression

    with working(jobs, progress):
        corpus = loading.load(source, voice=voice)
        with runtime.task("Compressing", len(corpus)) as advance:
            found = runtime.parallel(one, corpus)
    return found if isinstance(source, Corpus) or len(found) > 1 or corpus.skipped else found[0]


def compress_bytes(
    source: bytes | str | os.PathLike[str], *, method: str = "zz", progress: bool = True
) -> Compression:
    """Find a small straight-line grammar for some bytes, or for those of any file.

    Examples
    --------
    >>> compress_bytes(b"abcabcdbcebc").size
    12
    """
    search, name = method_named(method), "bytes"
    if not isinstance(source, bytes):
        path = Path(source)
        try:
            name, source = path.name, files.content(path)
        except OSError as error:
            raise ScoreError(f"{path}: {error.strerror}") from None
    with working(1, progress), runtime.task(f"Compressing {name}"):
        return compress_strings(name, [np.frombuffer(source, np.uint8)], search)
