"""Loading music, and looking at what was read."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from melogram.api.session import working
from melogram.scores import loading, manifests, pitch, viewpoints
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.scores.reading import Chords, Phrases, Repeats, Ties

if TYPE_CHECKING:
    import pandas as pd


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
    voice
        Keep one voice of each piece, by number or name; 'top' for the melody; 'chords' for its
        chord symbols; or 'all'.
    ties : {'merge', 'split'}
    chords : {'top', 'spell'}
    repeats : {'written', 'unfold'}
    phrases : {'marks', 'lines'}
        Each is its first choice unless it is given here or in the corpus's manifest.
    strict
        Raise ScoreError for a piece that would be skipped or repaired. Otherwise each is a
        MelogramWarning, and is listed in `Corpus.problems`.
    jobs
        How many cores to use; by default, all.
    progress
        Whether to show progress on standard error.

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

    corpus = load(source, voice=voice)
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


def symbols(
    source: Source, viewpoint: viewpoints.Viewpoint, *, voice: Voice = "top"
) -> "pd.DataFrame":
    """A row for each symbol in a viewpoint, with the first and last note (from 1) it stands for.

    Examples
    --------
    >>> symbols([60, 62, 67], "interval")[["symbol", "first_note", "last_note"]].values.tolist()
    [[2, 1, 2], [5, 2, 3]]
    """
    import pandas as pd

    viewpoints.check(viewpoint)
    rows = []
    for line in (line for piece in load(source, voice=voice) for line in piece.lines):
        view = viewpoints.view(line, viewpoint)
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
