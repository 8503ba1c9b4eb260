"""For each task: the jobs of one cell, what a worker does for each, and the rows that they make."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np

from melogram.analysis import bootstrap, errors, held_out, variation
from melogram.analysis.compressing import Input
from melogram.analysis.errors import Detector, Recipe
from melogram.analysis.families import distances, neighbours
from melogram.analysis.patterns import exchange, scoring, search
from melogram.analysis.patterns.results import Pattern
from melogram.analysis.trials import Trial
from melogram.exceptions import MelogramError
from melogram.experiments.files import Cell
from melogram.experiments.inputs import Inputs
from melogram.experiments.jobs import Job, digest, job
from melogram.models import catalogue
from melogram.models.base import CodeLength, Model, topped_up
from melogram.models.message import Melody, Message, Unit
from melogram.scores import viewpoints
from melogram.scores.labels import with_labels
from melogram.scores.piece import Piece
from melogram.slg.methods import Search

Row = dict[str, Any]
_TILE = 128
_trained: OrderedDict[str, Detector] = OrderedDict()


@dataclass(frozen=True)
class Plan:
    """`rows` takes the jobs' results, and gives the cell's own row and one for each piece.

    If the jobs are `separate`, each is one piece's, and a failed one is passed as None.
    """

    jobs: list[Job]
    rows: Callable[[list[Any]], tuple[Row, list[Row]]]
    separate: bool = False


def _by_piece(
    pieces: Sequence[Piece], jobs: list[Job], summary: Callable[[list[Row]], Row]
) -> Plan:
    def rows(results: list[Any]) -> tuple[Row, list[Row]]:
        pairs = zip(pieces, results, strict=True)
        found = [{"piece": piece.name} | row for piece, row in pairs if row is not None]
        counts = {"pieces": len(found), "failed": len(pieces) - len(found)}
        return counts | (summary(found) if found else {}), found

    return Plan(jobs, rows, separate=True)


def _means(rows: list[Row]) -> Row:
    numbers = [key for key, value in rows[0].items() if isinstance(value, int | float)]
    return {key: float(np.mean([row[key] for row in rows if key in row])) for key in numbers}


def _code(model: Model, train: Sequence[Melody] | None, test: Sequence[Melody], unit: Unit) -> Row:
    message = Message.of(test, unit)
    length, shares = (
        model.shares(message) if train is None else model.held_out(Message.of(train, unit), message)
    )
    openings = np.zeros(len(shares))
    if length.opening_bits:
        counts = None if train is None else Message.of(train, unit).opening_counts
        openings = message.opening_shares if counts is None else message.opening_information(counts)
    extras = topped_up(openings, CodeLength(length.opening_bits + length.side_bits), message)
    rows = [np.array([len(it) for it in message.melodies], np.float64), shares, shares - extras]
    return asdict(length) | {"by_piece": bootstrap.by_piece(message, rows).T.tolist()}


def compare(cell: Cell, inputs: Inputs) -> Plan:
    settings = {"alpha": cell["alpha"], "seed": cell["seed"], "trusted": inputs.trusted}
    model = catalogue.resolve(inputs.experiment.model(cell["model"]), **settings)
    if not model.encoding.of_notes:
        raise MelogramError(f"{cell['model']} is a grammar of symbols, and cannot code notes")
    corpus, unit = inputs.corpus(cell), Message.of((), cell["unit"]).unit
    splits: Sequence[tuple[Any, Sequence[Melody]]] = [(None, corpus)]
    group: Any = cell["group"] or "variants"
    if cell["test"] and cell["folds"]:
        raise MelogramError("give folds or test, not both")
    if cell["test"]:
        splits = [held_out.against(corpus, inputs.corpus(cell, "test"), group)]
    elif cell["folds"]:
        splits = held_out.folds(corpus, cell["folds"], cell["seed"], group)
    # A prior means nothing to a model with no grammar, so all its cells share their jobs.
    own = (inputs.model_hash(cell, model), cell["alpha"] if model.source else None, unit)
    jobs = [
        job(f"fold {at}" * (len(splits) > 1), _code, model, train, test, unit,
            on=(own, train and inputs.hash(train), inputs.hash(test)))
        for at, (train, test) in enumerate(splits, 1)
    ]  # fmt: skip

    def rows(results: list[Any]) -> tuple[Row, list[Row]]:
        pieces = [
            {"piece": piece.name, "notes": int(notes), "bits": bits, "chapter_bits": chapter}
            for (_, test), result in zip(splits, results, strict=True)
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
        facts = {"codes": model.coded, "converged": all(each["converged"] for each in results)}
        return rates | sums | {"notes": notes, "pieces": len(pieces)} | facts, pieces

    return Plan(jobs, rows)


def _compress(piece: Piece, viewpoint: str, grammar: Search, transforms: bool) -> Row:
    found = Input.of_pieces(piece.name, [piece], viewpoint).compress(grammar, transforms)
    rules = found.found.grammar.rules if found.found.grammar else 0
    sizes = {name: getattr(found, name) for name in ("length", "size", "bits")}
    return sizes | {"rules": rules, "transforms_used": len(found.transforms)}


def compress(cell: Cell, inputs: Inputs) -> Plan:
    grammar = Search(cell["method"].lower(), effort=cell["effort"], seed=cell["seed"])
    viewpoint = "+".join(viewpoints.linked(cell["viewpoint"]))
    replace(grammar, allowed=variation.allowed_in(viewpoint, cell["transforms"]))
    corpus, options = inputs.corpus(cell), (viewpoint, grammar, cell["transforms"])
    slow = cell["transforms"] or grammar.method in ("anneal", "exact")
    jobs = [
        job(
            it.name,
            _compress,
            it,
            *options,
            on=(options, inputs.hash([it])),
            work=len(it) * (1 + 3 * slow),
        )
        for it in corpus
    ]

    def summary(rows: list[Row]) -> Row:
        sums = {key: sum(row[key] for row in rows) for key in ("length", "size", "bits")}
        using = sum(row["transforms_used"] > 0 for row in rows)
        return {"ratio": sums["size"] / max(sums["length"], 1)} | sums | {"with_transforms": using}

    return _by_piece(corpus, jobs, summary)


def _check(piece: Piece, recipe: Recipe, train: Sequence[Melody], key: str, cell: Cell) -> Row:
    if cell["afresh"]:
        assert isinstance(recipe.model, Search)
        return Trial.of(piece, cell["seed"]).afresh(recipe.model)
    if key not in _trained:
        if len(_trained) > 1:
            _trained.popitem(last=False)
        _trained[key] = recipe.trained(train)
    if cell["wrong"]:
        return Trial.of(piece, cell["seed"]).by_detector(_trained[key])
    found = errors.suspects(piece, piece.voice(cell["voice"]).lines, _trained[key], None)
    fields = ("voice", "note", "bar", "pitch", "suggestion", "bits_saved")
    return {"alarms": len(found), "suspects": [{it: row[it] for it in fields} for row in found]}


def check(cell: Cell, inputs: Inputs) -> Plan:
    name = inputs.experiment.model(cell["model"])
    recipe = Recipe.of(name, seed=cell["seed"], trusted=inputs.trusted)
    if cell["afresh"] and not (cell["wrong"] and isinstance(recipe.model, Search)):
        raise MelogramError("afresh needs wrong = true, and a compressor as the model")
    if cell["wrong"] and cell["voice"] != "top":
        raise MelogramError("a wrong note is put in the top voice: leave out voice")
    inputs.corpus(cell)
    corpus, jobs = inputs.corpus(cell, voice="all"), {}
    melodies = recipe.melodies(inputs.corpus(cell, "train", "top") if cell["train"] else None)
    options = [cell[it] for it in ("wrong", "afresh", "voice")]
    for train, pieces in held_out.apart(melodies, corpus):
        key = digest(inputs.model_hash(cell, recipe.model), inputs.hash(train))
        for piece in (corpus[it.name] for it in pieces):
            on = (key, options, inputs.hash([piece]))
            jobs[piece] = job(
                piece.name, _check, piece, recipe, train, key, cell, on=on, work=len(piece)
            )
    return _by_piece(list(jobs), list(jobs.values()), _means)


def _tile(ones: list[Piece], others: list[Piece], measure: distances.Measure) -> list[float]:
    """Each of some pieces with each of some others; or with no others, each two of them."""
    pairs = np.triu_indices(len(ones), 1)
    if others:
        left, right = np.indices((len(ones), len(others))).reshape(2, -1)
        pairs = (left, right + len(ones))
    found: list[float] = distances.between(ones + others, measure, *pairs).tolist()
    return found


def classify(cell: Cell, inputs: Inputs) -> Plan:
    labels = cell["labels"] and inputs.experiment.place(cell["labels"])
    pieces = with_labels(inputs.corpus(cell), labels)
    known, count = neighbours.labelled(pieces, cell["combine"]), len(pieces)
    distances.check_size(count, count)
    measures = distances.measures(
        cell["viewpoint"], cell["method"], cell["transforms"], cell["seed"]
    )
    parts = [slice(low, low + _TILE) for low in range(0, count, _TILE)]
    tiles, jobs = list(combinations_with_replacement(parts, 2)), []
    for measure in measures:
        for one, other in tiles:
            sides = (pieces[one], pieces[other] if one != other else [])
            what = f"{measure}, from pieces {one.start + 1} and {other.start + 1}"
            jobs.append(job(what, _tile, *sides, measure, on=(measure, *map(inputs.hash, sides))))

    def rows(results: list[Any]) -> tuple[Row, list[Row]]:
        tables, values = np.zeros((len(measures), count, count)), iter(results)
        for table in tables:
            for one, other in tiles:
                block = table[one, other]
                wanted = np.triu(np.ones(block.shape, np.bool_), 1 if one == other else -count)
                block[wanted] = next(values)
            table += table.T
        found = neighbours.classify(pieces, [it[:, known] for it in tables], cell["combine"])
        for row in found:
            row["correct"] = None if row["label"] is None else int(row["label"] == row["predicted"])
        accuracy = sum(row["correct"] or 0 for row in found) / len(known)
        return {"accuracy": accuracy, "pieces": count, "labelled": len(known)}, found

    return Plan(jobs, rows)


def _discover(piece: Piece, fuller: Piece, grammar: Search, top: int | None, truth: Any) -> Row:
    found = Pattern.ranked(piece, fuller, search.find(piece, grammar, top, search.LEAST_SHARE))
    scores = scoring.score(truth, [pattern.points() for pattern in found]) if truth else {}
    counts = {"patterns": len(found), "occurrences": sum(len(it.occurrences) for it in found)}
    return scores | counts | {"bits_saved": sum(pattern.bits_saved for pattern in found)}


def patterns(cell: Cell, inputs: Inputs) -> Plan:
    grammar, corpus, jobs = (
        Search(cell["method"].lower(), seed=cell["seed"]),
        inputs.corpus(cell),
        [],
    )
    chords = inputs.corpus(cell, chords=True) if cell["voice"] == "all" else corpus
    for piece in corpus:
        fuller, truth = chords[piece.name], None
        if cell["annotations"]:
            place = inputs.experiment.place(cell["annotations"])
            truth = exchange.read(Path(place.replace("{piece}", piece.name)), fuller)
        options = (grammar, cell["top"], truth)
        on = (options, inputs.hash([piece, fuller]))
        jobs.append(job(piece.name, _discover, piece, fuller, *options, on=on, work=8 * len(piece)))
    return _by_piece(corpus, jobs, _means)


TASKS = {"compare": compare, "compress": compress, "errors": check, "classify": classify}
TASKS |= {"patterns": patterns}
