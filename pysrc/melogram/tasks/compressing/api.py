"""Finding straight-line grammars."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from melogram import runtime, viewpoints
from melogram.exceptions import ScoreError
from melogram.scores import files
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.slg.methods import DEFAULT, Search
from melogram.tasks.compressing import storage
from melogram.tasks.compressing.compression import Compression
from melogram.tasks.compressing.inputs import Input
from melogram.tasks.compressing.transforms import Transforms
from melogram.tasks.options import documented
from melogram.tasks.session import corpus_of, working

if TYPE_CHECKING:
    import pandas as pd

Bytes = bytes | str | os.PathLike[str]


@documented
def compress(
    source: Source,
    *,
    viewpoint: viewpoints.Given = "pitch",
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
    viewpoint
        What to compress, such as interval, interval+duration or chord. It may also be a function of
        a voice's note array.
    together
        Find one grammar for all the pieces.

    Returns
    -------
    Compression or list of Compression
        One grammar for a single piece, or with `together`. Otherwise, and for any `Corpus`, a list.

    Examples
    --------
    >>> compress([60, 62, 64] * 3).rules
    {'S': ['R1', 'R1', 'R1'], 'R1': [60, 62, 64]}
    """
    search = Search(method.lower(), effort=effort, seed=seed)
    link = viewpoints.link(viewpoint)
    transforms = transforms if isinstance(transforms, bool | str) else list(transforms)

    def one(pieces: list[Piece]) -> Compression:
        runtime.checkpoint()
        name = pieces[0].name if len(pieces) == 1 else f"{len(pieces)} pieces"
        compression = Input.of_pieces(name, pieces, link).compress(search, transforms)
        advance()
        return compression

    with working(jobs, progress):
        corpus = corpus_of(source, voice, link)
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
    return storage.load(Path(path), Compression)


def census(
    source: Source,
    *,
    viewpoint: viewpoints.Given = "pitch",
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
                for it in corpus_of(source, voice, viewpoints.link(viewpoint))
            ]
        counts = runtime.parallel(lambda given: sorted(count(given.text).items()), inputs)
    rows = [
        (given.name, *row) for given, found in zip(inputs, counts, strict=True) for row in found
    ]
    return pd.DataFrame(rows, columns=["piece", "size", "optima"])
