"""Finding straight-line grammars."""

import os
from pathlib import Path

from melogram import runtime, viewpoints
from melogram.exceptions import ScoreError
from melogram.libraries import pd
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
    together
        Find one grammar for all the pieces, so that they can share rules.
    voice
        The voices to compress: a number, a name, top, chords or all. The voices of a piece share
        one grammar.

    Returns
    -------
    Compression or list of Compression
        One grammar if the source is a single piece, or with ``together``. Otherwise it is a list
        with a grammar for each piece. A `Corpus` counts as several pieces even if it holds one, and
        so does a source in which something was skipped.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.compress([60, 62, 64] * 3).rules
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


@documented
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
    """Find a small straight-line grammar for some bytes, or for the bytes of any file.

    Parameters
    ----------
    source
        A ``bytes`` object, or the path of a file. A string is always taken as a path.

    Returns
    -------
    Compression
        The grammar, whose terminals are the values of the bytes.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.compress_bytes(b"abcabcdbcebc").size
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
    """Read a straight-line grammar that `Compression.save` or ``melogram compress -o`` wrote.

    Parameters
    ----------
    path
        The grammar's .json file. The .pl and .txt forms cannot be read back.

    Returns
    -------
    Compression
        The grammar as it was saved. The file does not hold the score, so `plot_rules` cannot draw
        it.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.compress([60, 62, 64] * 3).save("grammar.json")
    >>> mg.load_grammar("grammar.json").expand("R1")
    [60, 62, 64]
    """
    return storage.load(Path(path), Compression)


@documented
def census(
    source: Source,
    *,
    viewpoint: viewpoints.Given = "pitch",
    voice: Voice = "all",
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Count the locally optimal straight-line grammars of each size, for short pieces.

    The search begins with no rules, and follows every step that makes the grammar smaller, as in
    section 9.5 of Humphreys's thesis. It raises `LimitError` if there are too many sets of rules to
    visit.

    Parameters
    ----------
    source
        The pieces, as anything that `load` takes or returns; or a ``bytes`` object.
    voice
        The voices to compress: a number, a name, top, chords or all. The voices of a piece share
        one grammar.

    Returns
    -------
    pandas.DataFrame
        A row for each ``piece`` and each ``size`` that a local optimum has, from the smallest up.
        ``optima`` is the number of local optima of that size.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.census(b"abcabcdbcebc").values.tolist()
    [['bytes', 12, 1]]
    """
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
