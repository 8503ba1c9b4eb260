"""Laying both analyses over the same notes."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from melogram import runtime
from melogram.analysis import brackets, held_out, parsing
from melogram.analysis.compressing import Input
from melogram.analysis.parses import Parses
from melogram.analysis.study import SLG, PieceStudy, Study, VoiceStudy
from melogram.analysis.variation import Transforms
from melogram.api.comparing import compare
from melogram.api.fitting import DEFAULT_MODEL, DEFAULT_TRAINING
from melogram.api.session import check_output, corpus_of, with_chords, working
from melogram.arrays import Floats
from melogram.exceptions import MelogramError
from melogram.models import catalogue
from melogram.models.base import Model
from melogram.models.catalogue import ModelName
from melogram.models.message import Message, Unit
from melogram.models.priors import Weights
from melogram.render import engraving
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.slg.methods import Search

_OPENING_BITS = 7.0
_Key = tuple[str, int]


def analyse(
    source: Source,
    models: ModelName | Iterable[ModelName] | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    top: int = 3,
    pieces: int = 8,
    train: Source | None = None,
    transforms: Transforms = True,
    effort: float = 1.0,
    unit: Unit = "melody",
    alpha: Weights = 1.0,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> Study:
    """Parse each piece, find the rules of its intervals, and measure where the two agree.

    Parameters
    ----------
    models
        The first is a grammar, and gives the trees. All give each note's bits. By default,
        gilbert2 and ppm.
    output
        Write the report, as one HTML page.
    top
        How many parses of each phrase it offers.
    pieces
        For how many pieces of a corpus it shows the score.
    train
        What the models learn from; by default, chorales185. A melody's bits are from a model that
        has not seen it.
    transforms, effort
        As for `compress`.
    unit
        What one sentence is, for the bits. Trees are by phrase.
    voice
        The voices that get trees and bits. Rules are found in them all.
    alpha, seed, trusted, jobs, progress
        As for `compare`.

    Examples
    --------
    >>> study = analyse([60, 62, 64, 65, 67, 55] * 3, "gilbert2", train=[[60, 62, 64, 62, 60]])
    >>> study.index().columns.tolist()
    ['piece', 'notes', 'gilbert2', 'slg', 'difference']
    """
    if output and Path(output).suffix.lower() not in (".html", ".htm"):
        raise MelogramError(f"{output}: the report is written as .html")
    check_output(output, source, train)
    given = [models] if isinstance(models, str | os.PathLike) else models or (DEFAULT_MODEL, "ppm")
    names = [name for name in dict.fromkeys(map(str, given)) if name.lower() != SLG]
    settings: dict[str, Any] = {"alpha": alpha, "seed": seed, "trusted": trusted}
    search = Search(effort=effort, seed=seed)
    with working(jobs, progress):
        found = {name: catalogue.resolve(name, **settings) for name in names}
        if not found or not all(model.encoding.of_notes for model in found.values()):
            raise MelogramError("analyse needs a probabilistic grammar of notes")
        corpus, fuller = corpus_of(source), with_chords(source)
        if output and len(corpus) == 1:
            engraving.check_size(fuller[0])
        chosen = corpus.voice(voice)
        training = corpus_of(DEFAULT_TRAINING if train is None else train, "top")
        lines = [line for piece in chosen for line in piece.lines]
        marked = [it for it in lines if np.ptp(it.notes["phrase"]) and unit == "melody"]
        phrases = _parses(names[0], found[names[0]], training, lines, "phrase", top)
        wholes = _parses(names[0], found[names[0]], training, marked, "melody", 1)
        bits = {name: _bits(model, training, chosen, unit) for name, model in found.items()}

        def one(piece: Piece) -> PieceStudy:
            grammar = Input.of_pieces(piece.name, [piece], "interval").compress(search, transforms)
            spread, voices = dict(zip(piece.voices, brackets.note_bits(grammar), strict=True)), []
            for line in chosen[piece.name].lines:
                key = (piece.name, line.top)
                spread[line.top][0] += _OPENING_BITS
                own = {name: it[key] for name, it in bits.items()} | {SLG: spread[line.top]}
                voices.append(VoiceStudy(line, phrases[key], wholes.get(key, [None])[0], own))
            advance()
            return PieceStudy(piece, fuller[piece.name], grammar, voices)

        with runtime.task("Finding rules", len(corpus)) as advance:
            studies = runtime.parallel(one, corpus)
    table = None
    if len(corpus) > 1:
        alike = [name for name in names if found[name].coded == "pitch"]
        settings |= {"unit": unit, "voice": "all", "jobs": jobs, "progress": progress}
        table = compare(chosen, [*alike, SLG], **settings)
    taught = DEFAULT_TRAINING if train is None else f"{len(training):,} melodies"
    study = Study(studies, taught, table)
    if output:
        study.save(output, pieces=pieces)
    return study


def _parses(
    name: str, model: Model, training: Corpus, lines: Sequence[Piece], unit: Unit, top: int
) -> dict[_Key, list[Parses]]:
    found: dict[_Key, list[Parses]] = defaultdict(list)
    if lines:
        if not (fitted := model.fit(Message.of(training, unit))).program:
            raise MelogramError(f"{name} is no grammar, so it cannot come first and give the trees")
        for parses in parsing.parse(name, fitted, Message.of(lines, unit), top):
            assert isinstance(parses.melody, Piece)
            found[parses.melody.name, parses.melody.top].append(parses)
    return found


def _bits(model: Model, training: Corpus, pieces: Corpus, unit: Unit) -> dict[_Key, Floats]:
    """Each note's and then the end's. The end of a phrase is paid by the note that follows it."""
    found: dict[_Key, Floats] = {}
    for kept, some in held_out.apart(training, pieces):
        fitted, message = model.fit(Message.of(kept, unit)), Message.of(some, unit)
        for melody, profile in zip(message.pieces, fitted.information(message), strict=True):
            before, bits = found.get((melody.name, melody.top), np.zeros(1)), profile.information
            found[melody.name, melody.top] = np.r_[before[:-1], before[-1] + bits[0], bits[1:]]
    return found
