"""Parsing melodies into trees, and saving what is read from them."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from melogram.analysis import parsing, reduction, trees
from melogram.analysis.parses import Parses
from melogram.api.fitting import Choice
from melogram.api.model import FittedModel
from melogram.api.session import melodies_of, working
from melogram.exceptions import MelogramError, unknown
from melogram.models.catalogue import ModelName
from melogram.models.message import Unit, place_of
from melogram.models.priors import Weights
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice

if TYPE_CHECKING:
    import pandas as pd

Rows = Literal["parses", "notes", "nodes", "spans"]


class Analyses(list[Parses]):
    """The parses of some melodies or phrases, in order."""

    def table(self, rows: Rows = "parses") -> "pd.DataFrame":
        """A row for each parse; for each note or node of each parse; or for each possible span.

        Notes count from 1 within the melody or phrase that was parsed.
        """
        import pandas as pd

        if rows not in get_args(Rows):
            raise MelogramError(unknown("kind of row", rows, get_args(Rows)))
        table = pd.DataFrame([row for parses in self for row in _rows(parses, rows)])
        whole = [name for name in ("voice", "phrase", "parent") if name in table]
        return table.astype(dict.fromkeys(whole, "Int64"))

    def reductions(self) -> list[Piece]:
        """For each melody, a score of its best parse: all notes on top, and fewer on each staff."""
        scores = []
        for _, group in groupby(self, lambda it: (it.melody.name, place_of(it.melody)["voice"])):
            best = [parses[0] for parses in group]
            phrases = [parse.reductions()[-1] for parse in best]
            scores.append(
                reduction.stacked(phrases, [depth for it in best for _, depth in it.roles])
            )
        return scores

    def __repr__(self) -> str:
        return "\n".join(map(repr, self))

    def _repr_html_(self) -> str:
        return "".join(parses._repr_html_() for parses in self)


def _rows(parses: Parses, kind: Rows) -> Iterable[dict[str, Any]]:
    melody, place = parses.melody, place_of(parses.melody)
    if kind == "spans":
        yield from (place | row for row in parses.span_rows())
        return
    for parse in parses:
        ranked = place | {"rank": parse.rank}
        if kind == "parses":
            overall = {"parses": parses.parses, "entropy": parses.entropy}
            yield parse.figures() | overall | {"tree": parse.bracketed()}
        elif kind == "nodes":
            yield from (ranked | row for row in trees.node_rows(parse.root))
        else:
            what = "pitch" if isinstance(melody, Piece) else "symbol"
            values = melody.pitches.tolist() if isinstance(melody, Piece) else melody.symbols
            for note, (value, (role, depth)) in enumerate(zip(values, parse.roles, strict=True), 1):
                yield ranked | {"note": note, what: value, "role": role, "depth": depth}


def parse(
    source: Source,
    model: "ModelName | FittedModel | None" = None,
    *,
    top: int = 1,
    train: Source | None = None,
    params: ModelName | None = None,
    uniform: bool = False,
    unit: Unit = "phrase",
    alpha: Weights = 1.0,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> Analyses:
    """Find the best parses of each phrase or melody.

    Parameters
    ----------
    model
        A fitted model, or one to fit; by default, gilbert2.
    top
        How many parses to give for each.
    train, params, uniform
        Fit the model to this source, by the unit that is parsed; or load this saved model; or
        leave every switch uniform. With none of them, the model is fitted to chorales185,
        without the copies, excerpts and variants of the melody that it is given.
    unit, alpha, voice, seed, trusted, jobs, progress
        As for `compare`.

    Examples
    --------
    >>> parse([60, 62, 64], uniform=True, unit="melody").table()["tree"][0]
    '(s (i[4]:pass (i[2]:term 2) (i[2]:term 2)) (i[end]:term end))'
    """
    with working(jobs, progress):
        choice = Choice.of(
            model,
            train=train,
            params=params,
            uniform=uniform,
            alpha=alpha,
            voice=voice,
            seed=seed,
            trusted=trusted,
        )
        pieces = melodies_of(source, choice.encoding, voice)
        found = choice.applied(partial(parsing.parse, choice.name, top=top), pieces, unit)
    return Analyses(parses for _, parses in found)


def save(pieces: Piece | Sequence[Piece], path: str | os.PathLike[str]) -> list[Path]:
    """Write pieces as MusicXML or MIDI, by the path's suffix, and return the files' paths.

    If there are several, each has its name added to the path's stem.
    """
    from melogram.render import scores

    pieces = [pieces] if isinstance(pieces, Piece) else pieces
    if not all(isinstance(piece, Piece) for piece in pieces):
        raise MelogramError("only melodies of notes can be written as scores")
    paths = scores.paths_for(pieces, Path(path))
    for piece, each in zip(pieces, paths, strict=True):
        scores.save(piece, each)
    return paths
