"""Loading music, and looking at what was read."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from melogram import viewpoints
from melogram.exceptions import MelogramError
from melogram.libraries import pd
from melogram.scores import loading, manifests, pitch
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.scores.reading import Chords, Phrases, Repeats, Ties
from melogram.tasks.options import documented
from melogram.tasks.session import FilePath, corpus_of, working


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
    """Read some music. The other functions take the result wherever they take a source.

    Parameters
    ----------
    source
        A corpus name, a file, a folder, a glob or a manifest, perhaps with ``:piece`` after it; a
        music21 stream; a DataFrame of notes; a list of pitches or of chord symbols; a `Piece` or a
        `Corpus`; or a list or dict of any of these. A dict's keys name its pieces.
    voice
        The voice to keep in each piece: a number, a name, "top" for the melody, "chords" for the
        chord symbols, or "all".
    ties
        Merge tied notes (the default), or split them. The values are "merge" and "split". Like the
        next three options, it may also be set in a corpus's manifest.
    chords
        Take a chord's top note (the default), or spell it from the bottom up. The values are "top"
        and "spell".
    repeats
        Read repeats as written (the default), or unfold them as they are played. The values are
        "written" and "unfold".
    phrases
        Take phrases from marks and fermatas (the default), from the lines of an ABC file, or from
        the grammar grouping, whatever the marks. The values are "marks", "lines" and "guess".
    strict
        Stop at a score that would be skipped or repaired. Otherwise each such score gives a
        `MelogramWarning`, and is listed in the corpus's ``problems``.

    Returns
    -------
    Corpus
        The pieces, in order.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.load([60, 62, "E4"])[0].pitches
    array([60, 62, 64])
    """
    with working(jobs, progress):
        reading = {"ties": ties, "chords": chords, "repeats": repeats, "phrases": phrases}
        return loading.load(source, voice=voice, strict=strict, **reading)


@documented
def notes(source: Source, *, voice: Voice = "top") -> "pd.DataFrame":
    """List the notes that are read from a source.

    Parameters
    ----------
    voice
        The voices to list: a number, a name, top, chords or all.

    Returns
    -------
    pandas.DataFrame
        A row for each note, in order of piece, voice and onset. The columns are:

        - ``piece``, ``voice``, ``phrase``, ``bar`` and ``beat``, which say where it is.
        - ``pitch``, its MIDI pitch, and ``name``, such as F#4. A chord symbol has ``chord`` in
          place of these.
        - ``onset`` and ``duration``, in quarter notes.
        - ``seconds``, the onset in seconds, where the source has a tempo.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.notes([60, 62, 64])[["pitch", "onset", "name"]].values.tolist()
    [[60, 0.0, 'C4'], [62, 1.0, 'D4'], [64, 2.0, 'E4']]
    """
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


@documented
def symbols(source: Source, viewpoint: viewpoints.Given, *, voice: Voice = "top") -> "pd.DataFrame":
    """List the symbols that a viewpoint derives from the notes of a source.

    Parameters
    ----------
    voice
        The voices to list: a number, a name, top, chords or all.

    Returns
    -------
    pandas.DataFrame
        A row for each ``symbol``, with its ``piece`` and ``voice``, and the ``first_note`` and
        ``last_note`` that it stands for. Notes count from 1 within the voice.

    Examples
    --------
    >>> import melogram as mg
    >>> table = mg.symbols([60, 62, 67], "interval")
    >>> table[["symbol", "first_note", "last_note"]].values.tolist()
    [[2, 1, 2], [5, 2, 3]]
    """
    link, rows = viewpoints.link(viewpoint), []
    with working():
        corpus = corpus_of(source, voice, link)
    for line in (line for piece in corpus for line in piece.lines):
        view = link.view(line)
        spans = zip(view.symbols, (view.first + 1).tolist(), (view.last + 1).tolist(), strict=True)
        rows += [(line.name, line.top, *span) for span in spans]
    return pd.DataFrame(rows, columns=["piece", "voice", "symbol", "first_note", "last_note"])


def corpora() -> "pd.DataFrame":
    """List the named corpora.

    Returns
    -------
    pandas.DataFrame
        A row for each corpus, with its ``name``, ``title``, ``credit`` and ``licence``. If it is
        ``bundled``, its name is all that `load` needs. Otherwise `load` takes the path of your own
        copy of its folder.

    Examples
    --------
    >>> import melogram as mg
    >>> "chorales185" in mg.corpora()["name"].tolist()
    True
    """
    found = map(manifests.read_manifest, manifests.bundled().values())
    return pd.DataFrame(
        [(it.name, it.title, not it.layout, it.credit, it.licence) for it in found],
        columns=["name", "title", "bundled", "credit", "licence"],
    )


def save(pieces: Piece | Sequence[Piece], path: FilePath) -> list[Path]:
    """Write pieces as MusicXML or MIDI files.

    Parameters
    ----------
    pieces
        A `Piece`, or a `Corpus` or list of them. Sequences of symbols cannot be written.
    path
        The file to write. Its suffix chooses the format: .musicxml, .xml, .mid or .midi. If there
        are several pieces, each has a file of its own, with the piece's name added to the stem.

    Returns
    -------
    list of pathlib.Path
        The files that were written, in the order of the pieces.

    Examples
    --------
    >>> import melogram as mg
    >>> tunes = mg.load({"up": [60, 62, 64], "down": [64, 62, 60]})
    >>> [path.name for path in mg.save(tunes, "tune.mid")]
    ['tune-up.mid', 'tune-down.mid']
    """
    from melogram.drawing import scores

    pieces = [pieces] if isinstance(pieces, Piece) else pieces
    if any(piece.symbols is not None for piece in pieces):
        raise MelogramError("only melodies of notes can be written as scores")
    paths = scores.paths_for(pieces, Path(path))
    for piece, each in zip(pieces, paths, strict=True):
        scores.save(piece, each)
    return paths
