"""For each task, how a cell is divided into jobs, and how their results become table rows."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np

from melogram import viewpoints
from melogram.exceptions import MelogramError
from melogram.experiments.files import Cell
from melogram.experiments.inputs import Inputs
from melogram.experiments.jobs import Job, digest, job
from melogram.models import registry
from melogram.models.base import Model
from melogram.models.family import Settings
from melogram.models.message import Message, Unit, lines_of
from melogram.scores.corpus import Corpus
from melogram.scores.labels import with_labels
from melogram.scores.piece import Piece
from melogram.slg.methods import Search
from melogram.tasks import terms
from melogram.tasks.comparing.comparison import check_comparable, piece_bits
from melogram.tasks.compressing.api import compress
from melogram.tasks.compressing.compression import Compression
from melogram.tasks.compressing.transforms import allowed_in
from melogram.tasks.errors import detectors
from melogram.tasks.errors.detectors import Detector, Recipe
from melogram.tasks.errors.trials import Trial
from melogram.tasks.evaluating import baselines
from melogram.tasks.evaluating import scoring as tree_scoring
from melogram.tasks.families import classes, distances, neighbours
from melogram.tasks.held_out import splits
from melogram.tasks.patterns import exchange, scoring, search
from melogram.tasks.patterns.results import Pattern
from melogram.tasks.session import are_symbols
from melogram.tasks.training import Choice, no_weights

Row = dict[str, Any]
_TILE = 128
_trained: OrderedDict[str, Detector] = OrderedDict()


@dataclass(frozen=True)
class Plan:
    """The jobs of one cell, and the function that assembles their results.

    `rows` takes the results in the order of `jobs`, and returns the cell's row and a row for each
    piece. If `separate` is true, each job handles one piece, and a failed job's result is None.
    """

    corpus: Corpus
    jobs: list[Job]
    rows: Callable[[list[Any]], tuple[Row, list[Row]]]
    separate: bool = False


def _by_piece(pieces: Corpus, jobs: list[Job], summary: Callable[[list[Row]], Row]) -> Plan:
    """Make a plan with one job per piece. `summary` turns the pieces' rows into the cell's."""

    def rows(results: list[Any]) -> tuple[Row, list[Row]]:
        pairs = zip(pieces, results, strict=True)
        done = [{"piece": piece.name} | row for piece, row in pairs if row is not None]
        counts = {"pieces": len(done), "failed": len(pieces) - len(done)}
        return counts | (summary(done) if done else {}), done

    return Plan(pieces, jobs, rows, separate=True)


def _means(rows: list[Row]) -> Row:
    numbers = [key for key, value in rows[0].items() if isinstance(value, int | float)]
    return {key: float(np.mean([row[key] for row in rows if key in row])) for key in numbers}


def plan_compare(cell: Cell, inputs: Inputs) -> Plan:
    """Plan one job for each fold, or a single job if the cell has no folds."""
    settings = Settings(cell["seed"], inputs.trusted, cell["alpha"])
    settings = terms.on_terms(settings, cell["given"], cell["target"])
    model = registry.resolve(inputs.experiment.model(cell["model"]), settings)
    corpus, unit = inputs.corpus(cell, link=model.encoding.link), Message.of((), cell["unit"]).unit
    check_comparable({cell["model"]: model})
    model = model.for_symbols() if are_symbols(corpus) else model
    terms.check_ranked(cell["model"], model, settings)
    splits.check_choice(cell["folds"], cell["test"])
    tested = inputs.corpus(cell, "test", link=model.encoding.link) if cell["test"] else None
    for each in filter(None, (corpus, tested)):
        terms.check_source(each, settings.given, settings.target)
    given = terms.given_text(settings.given)
    folds: Sequence[tuple[Any, Sequence[Piece]]] = splits.chosen(
        corpus, tested, cell["folds"], cell["seed"], cell["group"]
    ) or [(None, corpus)]
    # A prior means nothing to a model with no grammar, so all its cells share their jobs.
    model_key = (inputs.model_hash(cell, model), cell["alpha"] if model.source else None, unit)
    jobs = [
        job(f"fold {at}" * (len(folds) > 1), piece_bits, model, train, test, unit,
            on=(model_key, given, settings.target, train and inputs.hash(train),
                inputs.hash(test)))
        for at, (train, test) in enumerate(folds, 1)
    ]  # fmt: skip

    def rows(results: list[Any]) -> tuple[Row, list[Row]]:
        pieces = [
            {"piece": piece.name, "notes": int(notes), "bits": bits, "chapter_bits": chapter}
            for (_, test), result in zip(folds, results, strict=True)
            for piece, (notes, bits, chapter) in zip(test, result["by_piece"], strict=True)
        ]
        sums = {
            it: sum(each[it] for each in results) for it in ("bits", "opening_bits", "side_bits")
        }
        notes, (bits, opening, side) = sum(it["notes"] for it in pieces), sums.values()
        rates = {
            "bits_per_note": bits / notes,
            "chapter_bits_per_note": (bits - opening - side) / notes,
        }
        facts: Row = {"given": given, "codes": model.coded}
        facts |= {"converged": all(each["converged"] for each in results)}
        return rates | sums | {"notes": notes, "pieces": len(pieces)} | facts, pieces

    return Plan(corpus, jobs, rows)


def _evaluate(name: str, model: Model, train: Any, test: Sequence[Piece], unit: Unit) -> list[Row]:
    """Score a model on some melodies, after training if there is a training set."""
    choice = Choice(name, (train is None and model.pretrained()) or model, test, train)
    return tree_scoring.by_model(choice, unit, phrases=model.finds_phrases)


def plan_evaluate(cell: Cell, inputs: Inputs) -> Plan:
    """Plan one job for each fold, or a single job if there are none or the model is a baseline."""
    name, unit = cell["model"], Message.of((), cell["unit"]).unit
    if cell["folds"] and cell["train"]:
        raise MelogramError("give folds or train, not both")
    if name in baselines.EVERY:
        corpus = inputs.corpus(cell)
        melodies = tree_scoring.annotated(corpus, phrases=name in baselines.OF_PHRASES)
        jobs = [job("", tree_scoring.by_baseline, name, melodies, on=(name, inputs.hash(melodies)))]
    else:
        model = registry.resolve(
            inputs.experiment.model(name), Settings(cell["seed"], inputs.trusted)
        )
        corpus = inputs.corpus(cell, link=model.encoding.link)
        model = model.for_symbols() if are_symbols(corpus) else model
        melodies = tree_scoring.annotated(corpus, phrases=model.finds_phrases)
        parts: Sequence[tuple[Any, Sequence[Piece]]] = [(None, melodies)]
        if cell["train"]:
            given = inputs.corpus(cell, "train", link=model.encoding.link)
            parts = [splits.against(lines_of(given), melodies, cell["group"])]
        elif cell["folds"]:
            parts = splits.folds(melodies, cell["folds"], cell["seed"], cell["group"])
        elif model.is_conditional and not model.pretrained():
            raise no_weights(name)
        key = (inputs.model_hash(cell, model), unit)
        jobs = [
            job(f"fold {at}" * (len(parts) > 1), _evaluate, name, model, train, test, unit,
                on=(key, train and inputs.hash(train), inputs.hash(test)))
            for at, (train, test) in enumerate(parts, 1)
        ]  # fmt: skip

    def rows(results: list[Any]) -> tuple[Row, list[Row]]:
        pieces = [row for result in results for row in result]
        tree_scoring.warn_if_seen(name, pieces)
        return tree_scoring.totals(pieces) | tree_scoring.counts(pieces), pieces

    return Plan(corpus, jobs, rows)


def _compress(piece: Piece, options: dict[str, Any]) -> Row:
    result = compress(piece, **options)
    assert isinstance(result, Compression)
    rules = result.found.grammar.rules if result.found.grammar else 0
    sizes = {name: getattr(result, name) for name in ("length", "size", "bits")}
    return sizes | {"rules": rules, "transforms_used": len(result.transforms)}


def plan_compress(cell: Cell, inputs: Inputs) -> Plan:
    """Plan one job for each piece, which finds its straight-line grammar."""
    compressor = Search(cell["method"].lower(), effort=cell["effort"], seed=cell["seed"])
    link = viewpoints.link(cell["viewpoint"])
    # The result is not needed: bad options are refused here, before any job runs.
    replace(compressor, allowed=allowed_in(link.name, cell["transforms"]))
    options = {key: cell[key] for key in ("method", "transforms", "effort", "seed")}
    options |= {"viewpoint": link}
    corpus = inputs.corpus(cell, link=link)
    cost = 4 if cell["transforms"] or compressor.method in ("anneal", "exact") else 1
    jobs = [
        job(it.name, _compress, it, options, on=(options, inputs.hash([it])), work=cost * len(it))
        for it in corpus
    ]

    def summary(rows: list[Row]) -> Row:
        sums = {key: sum(row[key] for row in rows) for key in ("length", "size", "bits")}
        using = sum(row["transforms_used"] > 0 for row in rows)
        return {"ratio": sums["size"] / max(sums["length"], 1)} | sums | {"with_transforms": using}

    return _by_piece(corpus, jobs, summary)


def _check(piece: Piece, recipe: Recipe, train: Sequence[Piece], key: str, cell: Cell) -> Row:
    """Look for wrong notes in one piece. A worker keeps its last two detectors, by `key`."""
    if cell["afresh"]:
        assert isinstance(recipe.model, Search)
        return Trial.of(piece, cell["seed"]).afresh(recipe.model)
    if key not in _trained:
        if len(_trained) > 1:
            _trained.popitem(last=False)
        _trained[key] = recipe.trained(train)
    if cell["wrong"]:
        return Trial.of(piece, cell["seed"]).by_detector(_trained[key])
    notes = detectors.suspects(piece, piece.voice(cell["voice"]).lines, _trained[key], None)
    fields = ("voice", "note", "bar", "pitch", "suggestion", "bits_saved")
    return {"alarms": len(notes), "suspects": [{it: row[it] for it in fields} for row in notes]}


def plan_errors(cell: Cell, inputs: Inputs) -> Plan:
    """Plan one job for each piece, which checks it with a model not trained on its variants."""
    name = inputs.experiment.model(cell["model"])
    recipe = Recipe.of(name, Settings(cell["seed"], inputs.trusted))
    if cell["afresh"] and not (cell["wrong"] and isinstance(recipe.model, Search)):
        raise MelogramError("afresh needs wrong = true, and a compressor as the model")
    if cell["wrong"] and cell["voice"] != "top":
        raise MelogramError("a wrong note is put in the top voice: leave out voice")
    inputs.corpus(cell)
    corpus, jobs = inputs.corpus(cell, voice="all"), {}
    melodies = recipe.melodies(inputs.corpus(cell, "train", "top") if cell["train"] else None)
    options = [cell[it] for it in ("wrong", "afresh", "voice")]
    for train, pieces in splits.apart(melodies, corpus):
        key = digest(inputs.model_hash(cell, recipe.model), inputs.hash(train))
        for piece in pieces:
            on = (key, options, inputs.hash([piece]))
            jobs[piece] = job(
                piece.name, _check, piece, recipe, train, key, cell, on=on, work=len(piece)
            )
    return _by_piece(Corpus(jobs, corpus.problems), list(jobs.values()), _means)


def _tile(ones: list[Piece], others: list[Piece], measure: distances.Measure) -> list[float]:
    """Compute one block of the distance matrix, flattened row by row.

    The block has each of `ones` against each of `others`. If `others` is empty, it has each pair
    within `ones`, which is the upper triangle of a block on the diagonal.
    """
    pairs = np.triu_indices(len(ones), 1)
    if others:
        left, right = np.indices((len(ones), len(others))).reshape(2, -1)
        pairs = (left, right + len(ones))
    block: list[float] = distances.between(ones + others, measure, *pairs).tolist()
    return block


def plan_classify(cell: Cell, inputs: Inputs) -> Plan:
    """Plan one job for each distance measure and each block of the distance matrix.

    With a model, there is a single job.
    """
    labels = cell["labels"] and inputs.experiment.place(cell["labels"])
    pieces = with_labels(inputs.corpus(cell), labels)
    known, count = neighbours.labelled(pieces, cell["combine"]), len(pieces)
    measured = cell["viewpoint"] or cell["method"] or cell["transforms"] or cell["combine"] != "sum"
    classes.check_choice(cell["model"], for_model=bool(cell["folds"]), for_distances=measured)

    def scored(predictions: list[Row]) -> tuple[Row, list[Row]]:
        for row in predictions:
            row["correct"] = None if row["label"] is None else int(row["label"] == row["predicted"])
        accuracy = sum(row["correct"] or 0 for row in predictions) / len(known)
        return {"accuracy": accuracy, "pieces": count, "labelled": len(known)}, predictions

    if cell["model"]:
        settings = Settings(cell["seed"], inputs.trusted)
        model = registry.resolve(inputs.experiment.model(cell["model"]), settings)
        terms.check_source(pieces, model.given, settings.target)
        options, names = (
            (cell["folds"], cell["seed"], cell["group"]),
            [(it.name, it.label) for it in pieces],
        )
        on = (inputs.model_hash(cell, model), inputs.hash(pieces), names, options)
        whole = job("", classes.classify, pieces, model, *options, on=on)
        return Plan(inputs.corpus(cell), [whole], lambda results: scored(results[0]))
    distances.check_size(count, count)
    measures = distances.measures(
        cell["viewpoint"], cell["method"], cell["transforms"], cell["seed"]
    )
    parts = [slice(low, low + _TILE) for low in range(0, count, _TILE)]
    tiles, jobs = list(combinations_with_replacement(parts, 2)), []
    for measure in measures:
        for one, other in tiles:
            sides = (pieces[one], pieces[other] if one != other else [])
            name = f"{measure}, from pieces {one.start + 1} and {other.start + 1}"
            jobs.append(job(name, _tile, *sides, measure, on=(measure, *map(inputs.hash, sides))))

    def rows(results: list[Any]) -> tuple[Row, list[Row]]:
        tables, values = np.zeros((len(measures), count, count)), iter(results)
        for table in tables:
            for one, other in tiles:
                block = table[one, other]
                wanted = np.triu(np.ones(block.shape, np.bool_), 1 if one == other else -count)
                block[wanted] = next(values)
            table += table.T
        return scored(neighbours.classify(pieces, [it[:, known] for it in tables], cell["combine"]))

    return Plan(inputs.corpus(cell), jobs, rows)


def _discover(piece: Piece, full: Piece, method: Search, top: int | None, truth: Any) -> Row:
    """Find a piece's patterns, and score them against the annotations `truth`, if any.

    `full` is the same piece, read with every note of its chords.
    """
    ranked = Pattern.ranked(piece, full, search.find(piece, method, top, search.LEAST_SHARE))
    scores = scoring.score(truth, [pattern.points() for pattern in ranked]) if truth else {}
    counts = {"patterns": len(ranked), "occurrences": sum(len(it.occurrences) for it in ranked)}
    return scores | counts | {"bits_saved": sum(pattern.bits_saved for pattern in ranked)}


def plan_patterns(cell: Cell, inputs: Inputs) -> Plan:
    """Plan one job for each piece, which discovers its repeated patterns."""
    method = Search(cell["method"].lower(), seed=cell["seed"])
    corpus, jobs = inputs.corpus(cell), []
    chords = inputs.corpus(cell, chords=True) if cell["voice"] == "all" else corpus
    for piece in corpus:
        full, truth = chords[piece.name], None
        if cell["annotations"]:
            place = inputs.experiment.place(cell["annotations"])
            truth = exchange.read(Path(place.replace("{piece}", piece.name)), full)
        options = (method, cell["top"], truth)
        on = (options, inputs.hash([piece, full]))
        jobs.append(job(piece.name, _discover, piece, full, *options, on=on, work=8 * len(piece)))
    return _by_piece(corpus, jobs, _means)


TASKS = {"compare": plan_compare, "compress": plan_compress, "errors": plan_errors}
TASKS |= {"classify": plan_classify, "patterns": plan_patterns, "evaluate": plan_evaluate}
