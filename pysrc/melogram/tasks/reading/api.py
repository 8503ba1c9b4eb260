"""Loading music, and looking at what was read."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from melogram import viewpoints
from melogram.exceptions import MelogramError
from melogram.scores import loading, manifests, pitch
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.scores.reading import Chords, Phrases, Repeats, Ties
from melogram.tasks.options import documented
from melogram.tasks.session import FilePath, corpus_of, working

if TYPE_CHECKING:
    import pandas as pd


@documented
def load(
    source: Source,
    *,
    voice: Voice = "all",
    ties: Ties | None = None,
    chords: Chords | None = None,
    repeats: Repeats | None = None,
    phrases: Phrases | None = None,
    strict: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> Corpus:
    """Read some music.

    Parameters
    ----------
    source
        A corpus name, a file, a folder, a glob or a manifest, perhaps with `:piece` after it; a
        music21 stream; a DataFrame of notes; a list of pitches or of chord symbols; or a list or
        dict of any of these.
    ties
        Merge tied notes (the default), or split them. Like the next three options, it may also be
        set in a corpus's manifest.
    chords
        Take a chord's top note (the default), or spell it from the bottom up.
    repeats
        Read repeats as written (the default), or unfold them as they are played.
    phrases
        Take phrases from marks and fermatas (the default), or from the lines of an ABC file.
    strict
        Stop at a score that would be skipped or repaired. Otherwise each gives a `MelogramWarning`,
        and is listed in `Corpus.problems`.

    Returns
    -------
    Corpus
        The pieces, in order.

    Examples
    --------
    >>> load([60, 62, "E4"])[0].pitches
    array([60, 62, 64])
    """
    with working(jobs, progress):
        reading = {"ties": ties, "chords": chords, "repeats": repeats, "phrases": phrases}
        return loading.load(source, voice=voice, strict=strict, **reading)


def notes(source: Source, *, voice: Voice = "top") -> "pd.DataFrame":
    """A row for each note, in order of piece, voice and onset. Times are in quarter notes.

    `seconds` is the onset in seconds, where the source has a tempo. A row for a chord symbol has
    `chord` in place of `pitch` and `name`.

    Examples
    --------
    >>> notes([60, 62, 64])[["pitch", "onset", "name"]].values.tolist()
    [[60, 0.0, 'C4'], [62, 1.0, 'D4'], [64, 2.0, 'E4']]
    """
    import pandas as pd

    with working():
        corpus = corpus_of(source, voice)
    runs = groupby(corpus, lambda piece: piece.symbol_table is None)
    frames = [pd.DataFrame(_columns(list(pieces))) for _, pieces in runs]
    if len(frames) == 1:
        return frames[0]
    return pd.concat(frames, ignore_index=True).astype({"pitch": "Int64"})


def _columns(pieces: list[Piece]) -> dict[str, Any]:
    """The columns of `notes`, for pieces that are all of notes or all of symbols."""
    table = np.concatenate([piece.notes for piece in pieces])
    what: dict[str, Any]
    if pieces[0].symbol_table is None:
        spelled = list(zip(table["pitch"].tolist(), table["step"].tolist(), strict=True))
        names = {each: pitch.name(*each) for each in set(spelled)}
        what, spelling = (
            {"pitch": table["pitch"].astype(np.int64)},
            {"name": [*map(names.get, spelled)]},
        )
    else:
        what, spelling = {"chord": [it for piece in pieces for it in piece.symbols or ()]}, {}
    return {
        "piece": np.repeat(np.array([it.name for it in pieces], object), list(map(len, pieces))),
        **{field: table[field].astype(np.int64) for field in ("voice", "phrase")},
        **what,
        **{field: table[field] for field in ("onset", "duration")},
        **spelling,
        "bar": table["bar"].astype(np.int64),
        **{field: table[field] for field in ("beat", "seconds")},
    }


def symbols(source: Source, viewpoint: viewpoints.Given, *, voice: Voice = "top") -> "pd.DataFrame":
    """A row for each symbol in a viewpoint, with the first and last note (from 1) it stands for.

    Examples
    --------
    >>> symbols([60, 62, 67], "interval")[["symbol", "first_note", "last_note"]].values.tolist()
    [[2, 1, 2], [5, 2, 3]]
    """
    import pandas as pd

    link, rows = viewpoints.link(viewpoint), []
    with working():
        corpus = corpus_of(source, voice, link)
    for line in (line for piece in corpus for line in piece.lines):
        view = link.view(line)
        spans = zip(view.symbols, (view.first + 1).tolist(), (view.last + 1).tolist(), strict=True)
        rows += [(line.name, line.top, *span) for span in spans]
    return pd.DataFrame(rows, columns=["piece", "voice", "symbol", "first_note", "last_note"])


def corpora() -> "pd.DataFrame":
    """The named corpora, with their credit and licence."""
    import pandas as pd

    found = map(manifests.read_manifest, manifests.bundled().values())
    return pd.DataFrame(
        [(it.name, it.title, not it.layout, it.credit, it.licence) for it in found],
        columns=["name", "title", "bundled", "credit", "licence"],
    )


def save(pieces: Piece | Sequence[Piece], path: FilePath) -> list[Path]:
    """Write pieces as MusicXML or MIDI, by the path's suffix, and return the files' paths.

    If there are several, each has its name added to the path's stem.
    """
    from melogram.drawing import scores

    pieces = [pieces] if isinstance(pieces, Piece) else pieces
    if any(piece.symbols is not None for piece in pieces):
        raise MelogramError("only melodies of notes can be written as scores")
    paths = scores.paths_for(pieces, Path(path))
    for piece, each in zip(pieces, paths, strict=True):
        scores.save(piece, each)
    return paths
