"""Laying both analyses over the same notes."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.drawing import engraving
from melogram.exceptions import MelogramError
from melogram.models import registry
from melogram.models.base import Model
from melogram.models.family import Settings
from melogram.models.message import Message, Unit
from melogram.models.priors import Weights
from melogram.models.registry import ModelName
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.slg.methods import Search
from melogram.tasks.comparing.api import compare
from melogram.tasks.compressing.inputs import Input
from melogram.tasks.compressing.transforms import Transforms
from melogram.tasks.held_out import splits
from melogram.tasks.held_out.splits import Split
from melogram.tasks.options import documented
from melogram.tasks.parsing.parses import Parses, parser
from melogram.tasks.report.findings import SLG, PieceStudy, VoiceStudy
from melogram.tasks.report.study import Study
from melogram.tasks.session import are_symbols, check_output, corpus_of, with_chords, working
from melogram.tasks.training import (
    DEFAULT_MODEL,
    DEFAULT_TRAINING,
    bundled_melodies,
    default_parser,
    no_weights,
)

_Key = tuple[str, int]


@documented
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
    """Parse each piece, find a straight-line grammar of its intervals, and compare the two.

    Parameters
    ----------
    models
        The models that give each note's bits, of which the first also gives the trees; by default,
        gttm for the trees, and gilbert2 and ppm for the bits. With ``train``, or if there is no
        rhythm, gilbert2 gives the trees. The bits of ``slg`` are always added.
    output
        Write the report to this file, as one HTML page.
    top
        How many parses of each phrase the report offers.
    pieces
        For how many pieces of a corpus the report shows the score.
    train
        What the models learn from; by default, chorales185. A melody's trees and bits are from
        models that have seen no copy, excerpt or variant of it. A grammar such as gttm learns only
        from a treebank, and without this option it is used as it comes.
    effort
        How much work the search for rules does, as a multiple of the usual amount.
    unit
        What one sentence is, for the bits: a melody or a phrase. The trees of gttm are of whole
        melodies, and those of gilbert2 are by phrase.
    voice
        The voices that get trees and bits: a number, a name, top or all. Rules are found in all the
        voices.

    Returns
    -------
    Study
        Both analyses of each piece, as tables and as a page.

    Examples
    --------
    >>> import melogram as mg
    >>> study = mg.analyse([60, 62, 64, 65, 67, 55] * 3, "gilbert2", train=[[60, 62, 64, 62, 60]])
    >>> study.index().columns.tolist()
    ['piece', 'notes', 'gilbert2', 'slg', 'difference']
    """
    if output:
        Study.check_path(output)
    given = [models] if isinstance(models, str | os.PathLike) else models or (DEFAULT_MODEL, "ppm")
    names = [name for name in dict.fromkeys(map(str, given)) if name.lower() != SLG]
    check_output(output, source, train)
    if pieces < 0:
        raise MelogramError(f"pieces must be 0 or more, not {pieces!r}")
    settings = Settings(seed, trusted, alpha)
    search = Search(effort=effort, seed=seed)
    with working(jobs, progress):
        found = {name: registry.resolve(name, settings) for name in names}
        if not found or not all(model.encoding.of_notes for model in found.values()):
            raise MelogramError("analyse needs a probabilistic grammar of notes")
        corpus, fuller = corpus_of(source), with_chords(source)
        if output and len(corpus) == 1:
            engraving.check_size(fuller[0])
        chosen = corpus_of(corpus, voice)
        trees = next(iter(found.items()))
        if not models and train is None and alpha in (1, "1") and not are_symbols(chosen):
            trees = (name := default_parser(chosen)), registry.resolve(name, settings)
        if trees[1].is_conditional:
            found.pop(trees[0], None)
        codes = {name: model.coded for name, model in found.items()}
        training = bundled_melodies() if train is None else corpus_of(train, "top")
        lines = [line for piece in chosen for line in piece.lines]
        parts = splits.apart(training, lines)
        marked = [it for it in lines if np.ptp(it.notes["phrase"]) and unit == "melody"]
        wholes: dict[_Key, list[Parses]] = {}
        # A conditional grammar's tree keeps to the marked phrases, so it is not said to find them.
        if trees[1].is_conditional and train is None:
            phrases = _whole_trees(trees[1], lines, top)
        elif trees[1].is_conditional:
            phrases = _parses(trees[1], parts, lines, "melody", top)
        else:
            phrases = _parses(trees[1], parts, lines, "phrase", top)
            wholes = _parses(trees[1], parts, marked, "melody", 1)
        found[SLG] = registry.resolve(SLG, settings)
        by_model = runtime.parallel(lambda it: _bits(it, parts, lines, unit), [*found.values()])
        bits = dict(zip(found, by_model, strict=True))
        codes[SLG] = found[SLG].coded

        with_ends = set(map(_key, marked))

        def one(piece: Piece) -> PieceStudy:
            grammar = Input.of_pieces(piece.name, [piece], "interval").compress(search, transforms)
            voices = []
            for line in chosen[piece.name].lines:
                key, whole = _key(line), wholes.get(_key(line), [None])[0]
                own = {name: it[key] for name, it in bits.items()}
                has_ends = key in with_ends
                voices.append(VoiceStudy(line, phrases[key], whole, own, has_ends))
            advance()
            return PieceStudy(piece, fuller[piece.name], grammar, voices)

        with runtime.task("Finding rules", len(corpus)) as advance:
            studies = runtime.parallel(one, corpus)
    table = None
    if len(corpus) > 1:
        alike = [name for name in codes if codes[name] == codes[SLG]]
        with working(jobs, progress):
            table = compare(
                chosen, alike, unit=unit, alpha=alpha, voice="all", seed=seed, trusted=trusted
            )
    taught = DEFAULT_TRAINING if train is None else f"{len(training):,} melodies"
    study = Study(studies, taught, codes, table, trees[0])
    if output:
        study.save(output, pieces=pieces)
    return study


def _whole_trees(model: Model, lines: Sequence[Piece], top: int) -> dict[_Key, list[Parses]]:
    """Parse each voice whole, with the weights that a conditional grammar has."""
    if not (trained := model.pretrained()):
        raise no_weights(model.name)
    return {_key(it.melody): [it] for it in parser(top)(trained, Message.of(lines))}


def _parses(
    model: Model, parts: list[Split], lines: Sequence[Piece], unit: Unit, top: int
) -> dict[_Key, list[Parses]]:
    """Parse some of the voices that the splits test."""
    wanted, found = set(lines), defaultdict[_Key, list[Parses]](list)
    parts = [Split(train, [it for it in test if it in wanted]) for train, test in parts]
    for melody, parses in splits.applied(
        parser(top), model, [it for it in parts if it.test], lines, unit
    ):
        found[_key(melody)].append(parses)
    return found


def _bits(
    model: Model, parts: list[Split], lines: Sequence[Piece], unit: Unit
) -> dict[_Key, Floats]:
    """Give the bits of each note of each voice, and then of its end.

    The end of any earlier phrase is counted in the note that follows it.
    """
    found: dict[_Key, Floats] = {}
    profiles = splits.applied(lambda it, some: it.information(some), model, parts, lines, unit)
    for melody, (bits, *_) in profiles:
        before = found.get(_key(melody), np.zeros(1))
        found[_key(melody)] = np.r_[before[:-1], before[-1] + bits[0], bits[1:]]
    return found


def _key(melody: Piece) -> _Key:
    return melody.name, melody.top
