"""Looking for wrong notes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from melogram import runtime
from melogram.exceptions import MelogramError
from melogram.libraries import pd
from melogram.models.family import Settings
from melogram.models.priors import Weights
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.tasks.errors import detectors
from melogram.tasks.errors.detectors import Detector
from melogram.tasks.held_out import splits
from melogram.tasks.options import documented
from melogram.tasks.session import check_outputs, corpus_of, with_chords, working
from melogram.tasks.training import ModelLike, NamedModel

_SUSPECT = "#D55E00"


@documented
def errors(
    source: Source,
    model: ModelLike | None = None,
    *,
    top: int | None = None,
    train: Source | None = None,
    output: str | os.PathLike[str] | None = None,
    alpha: Weights = 1.0,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Rank the notes that may be wrong, by the bits that a correction saves.

    Parameters
    ----------
    model
        The detector: a compressor such as zz, or a probabilistic model; by default joint, which
        weighs both kinds together with the harmony. It may also be a fitted model.
    top
        List this many notes of each piece, even if their correction saves nothing. By default, the
        notes whose correction saves bits are listed.
    train
        What a probabilistic model learns from; by default, some folk tunes and chorales. The
        copies, excerpts and variants of a piece that is being checked are left out of it.
    output
        Write each piece as MusicXML, with its suspects coloured. With several pieces, each one's
        name is added to the file's stem.
    voice
        The voices to check: a number, a name, top or all. The others serve as evidence.

    Returns
    -------
    pandas.DataFrame
        A row for each suspect note. The columns are:

        - ``piece``, ``voice``, ``note``, ``bar`` and ``beat``, which say where it is. Notes count
          from 1 within the voice.
        - ``rank``, from 1 within the piece, and ``bits_saved``, by which it is ranked.
        - ``pitch`` and ``name``, the note as it is written.
        - ``suggestion`` and ``suggested_name``, its best correction.

        ``attrs["unchecked"]`` is the number of voices that were not checked.

    Examples
    --------
    >>> import melogram as mg
    >>> theme = [60, 62, 64, 65, 67, 69, 67, 65, 64, 60]
    >>> slipped = [60, 62, 64, 65, 67, 71, 67, 65, 64, 60]
    >>> suspects = mg.errors(theme * 2 + slipped, "zz")
    >>> suspects[["note", "name", "suggested_name"]].values.tolist()[0]
    [26, 'B4', 'A4']
    """
    if top is not None and top < 1:
        raise MelogramError(f"top must be 1 or more, not {top!r}")
    if output:
        from melogram.drawing import scores

        scores.check_suffix(Path(output), scores.NOTATED)
        check_outputs([Path(output)])
    found: dict[str, list[dict[str, Any]]] = {}
    with working(jobs, progress):
        corpus = corpus_of(source)
        paths = scores.paths_for(corpus, Path(output)) if output else []
        check_outputs(paths, source, train)
        checked = {piece.name: piece.lines for piece in corpus_of(corpus, voice)}
        settings = Settings(seed, trusted, alpha)
        with runtime.task("Checking", len(corpus)) as advance:
            for detector, pieces in _detectors(model, train, corpus, settings):

                def check(piece: Piece, detector: Detector = detector) -> None:
                    found[piece.name] = detectors.suspects(
                        piece, checked[piece.name], detector, top
                    )
                    advance()

                runtime.parallel(check, pieces)
        if output:
            _write(source, corpus, found, paths)
    rows = [row for name in corpus.names for row in found[name]]
    table = pd.DataFrame(rows, columns=detectors.COLUMNS)
    table.attrs["unchecked"] = sum(len(it.voices) - len(checked[it.name]) for it in corpus)
    return table


def _detectors(
    model: ModelLike | None,
    train: Source | None,
    corpus: Corpus,
    settings: Settings,
) -> Iterator[tuple[Detector, Sequence[Piece]]]:
    """Each detector, with the pieces that it is for."""
    if isinstance(model, NamedModel):
        if train is not None:
            raise MelogramError(detectors.NO_TRAINING)
        detectors.check_encoding(model.name, model.fitted.encoding)
        yield detectors.predictor(model.fitted), corpus
        return
    recipe = detectors.Recipe.of(os.fspath(model or detectors.JOINT), settings)
    melodies = recipe.melodies(None if train is None else corpus_of(train, "top"))
    for kept, pieces in splits.apart(melodies, corpus):
        yield recipe.trained(kept), pieces


def _write(
    source: Source, corpus: Corpus, found: dict[str, list[dict[str, Any]]], paths: list[Path]
) -> None:
    from melogram.drawing import scores

    fuller = with_chords(source)
    for piece, path in zip(corpus, paths, strict=True):
        places, voices = piece.places_in(fuller[piece.name]), piece.notes["voice"]
        notes = [np.searchsorted(voices, it["voice"]) + it["note"] - 1 for it in found[piece.name]]
        scores.save(fuller[piece.name], path, dict.fromkeys(places[notes].tolist(), _SUSPECT))
