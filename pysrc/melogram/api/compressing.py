"""Finding straight-line grammars."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from melogram import runtime
from melogram.analysis import grammar_files
from melogram.analysis.compressing import Input
from melogram.analysis.compression import Compression
from melogram.analysis.variation import Transforms
from melogram.api.session import working
from melogram.exceptions import ScoreError
from melogram.scores import files, loading, viewpoints
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.slg.methods import DEFAULT, Search

if TYPE_CHECKING:
    import pandas as pd

Bytes = bytes | str | os.PathLike[str]


def compress(
    source: Source,
    *,
    viewpoint: viewpoints.Viewpoint = "pitch",
    method: str = DEFAULT,
    transforms: Transforms = False,
    effort: float = 1.0,
    together: bool = False,
    voice: Voice = "all",
    seed: int = 0,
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
    method
        docs/compression.md lists them. 'bits' searches for the fewest bits, and not symbols.
    transforms
        True for all that mean something in the viewpoint; or a list of their names and of your own
        functions, each from a list of symbols to another, or to None.
    effort
        How much work 'anneal' and 'exact' do. It is counted in steps, so results repeat.
    together
        Find one grammar for all the pieces.
    voice, seed, jobs, progress
        As for `compare`.

    Returns
    -------
    One grammar for a single piece, or with `together`. Otherwise, and for any Corpus, a list.

    Examples
    --------
    >>> compress([60, 62, 64] * 3).rules
    {'S': ['R1', 'R1', 'R1'], 'R1': [60, 62, 64]}
    """
    search = Search(method.lower(), effort=effort, seed=seed)
    viewpoints.check(viewpoint)
    transforms = transforms if isinstance(transforms, bool | str) else list(transforms)

    def one(pieces: list[Piece]) -> Compression:
        runtime.checkpoint()
        name = pieces[0].name if len(pieces) == 1 else f"{len(pieces)} pieces"
        compression = Input.of_pieces(name, pieces, viewpoint).compress(search, transforms)
        advance()
        return compression

    with working(jobs, progress):
        corpus = loading.load(source, voice=voice)
        groups = [list(corpus)] if together else [[piece] for piece in corpus]
        with runtime.task("Compressing", len(groups)) as advance:
            found = runtime.parallel(one, groups)
    several = isinstance(source, Corpus) or len(found) > 1 or corpus.skipped
    return found if several and not together else found[0]


def compress_bytes(
    source: Bytes,
    *,
    method: str = DEFAULT,
    transforms: Transforms = False,
    effort: float = 1.0,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> Compression:
    """`compress` for some bytes, or for those of any file.

    Examples
    --------
    >>> compress_bytes(b"abcabcdbcebc").size
    12
    """
    search, given = Search(method.lower(), effort=effort, seed=seed), _bytes(source)
    with working(jobs, progress), runtime.task(f"Compressing {given.name}"):
        return given.compress(search, transforms)


def _bytes(source: Bytes) -> Input:
    if isinstance(source, bytes):
        return Input.of_bytes("bytes", source)
    try:
        return Input.of_bytes(Path(source).name, files.content(Path(source)))
    except OSError as error:
        raise ScoreError(f"{source}: {error.strerror}") from None


def load_grammar(path: str | os.PathLike[str]) -> Compression:
    """Read a grammar that `Compression.save` or `melogram compress -o` wrote as JSON."""
    return grammar_files.load(Path(path))


def census(
    source: Source,
    *,
    viewpoint: viewpoints.Viewpoint = "pitch",
    voice: Voice = "all",
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """For each short piece, or for some bytes: how many locally optimal grammars have each size.

    Examples
    --------
    >>> census(b"abcabcdbcebc").values.tolist()
    [['bytes', 12, 1]]
    """
    import pandas as pd

    from melogram.slg.census import census as count

    with working(jobs, progress):
        if isinstance(source, bytes):
            inputs = [_bytes(source)]
        else:
            inputs = [
                Input.of_pieces(it.name, [it], viewpoint)
                for it in loading.load(source, voice=voice)
            ]
        counts = runtime.parallel(lambda given: sorted(count(given.text).items()), inputs)
    rows = [
        (given.name, *row) for given, found in zip(inputs, counts, strict=True) for row in found
    ]
    return pd.DataFrame(rows, columns=["piece", "size", "optima"])
