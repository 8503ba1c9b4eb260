"""For each task: the jobs of one cell, what a worker does for each, and the rows that they make."""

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
from melogram.models.family import Settings
from melogram.models.message import Message
from melogram.scores.corpus import Corpus
from melogram.scores.labels import with_labels
from melogram.scores.piece import Piece
from melogram.slg.methods import Search
from melogram.tasks.comparing.comparison import piece_bits
from melogram.tasks.compressing import api as compressing
from melogram.tasks.compressing import transforms as variation
from melogram.tasks.compressing.compression import Compression
from melogram.tasks.errors import detectors
from melogram.tasks.errors.detectors import Detector, Recipe
from melogram.tasks.errors.trials import Trial
from melogram.tasks.families import distances, neighbours
from melogram.tasks.held_out import splits as held_out
from melogram.tasks.patterns import exchange, scoring, search
from melogram.tasks.patterns.results import Pattern
from melogram.tasks.session import are_symbols

Row = dict[str, Any]
_TILE = 128
_trained: OrderedDict[str, Detector] = OrderedDict()


@dataclass(frozen=True)
class Plan:
    """`rows` takes the jobs' results, and gives the cell's own row and one for each piece.

    If the jobs are `separate`, each is one piece's, and a failed one is passed as None.
    """

    corpus: Corpus
    jobs: list[Job]
    rows: Callable[[list[Any]], tuple[Row, list[Row]]]
    separate: bool = False


def _by_piece(pieces: Corpus, jobs: list[Job], summary: Callable[[list[Row]], Row]) -> Plan:
    def rows(results: list[Any]) -> tuple[Row, list[Row]]:
        pairs = zip(pieces, results, strict=True)
        found = [{"piece": piece.name} | row for piece, row in pairs if row is not None]
        counts = {"pieces": len(found), "failed": len(pieces) - len(found)}
        return counts | (summary(found) if found else {}), found

    return Plan(pieces, jobs, rows, separate=True)


def _means(rows: list[Row]) -> Row:
    numbers = [key for key, value in rows[0].items() if isinstance(value, int | float)]
    return {key: float(np.mean([row[key] for row in rows if key in row])) for key in numbers}


def compare(cell: Cell, inputs: Inputs) -> Plan:
    settings = Settings(cell["seed"], inputs.trusted, cell["alpha"])
    model = registry.resolve(inputs.experiment.model(cell["model"]), settings)
    corpus, unit = inputs.corpus(cell, link=model.encoding.link), Message.of((), cell["unit"]).unit
    model = model.for_symbols() if are_symbols(corpus) else model
    held_out.check_choice(cell["folds"], cell["test"])
    tested = inputs.corpus(cell, "test", link=model.encoding.link) if cell["test"] else None
    splits: Sequence[tuple[Any, Sequence[Piece]]] = held_out.chosen(
        corpus, tested, cell["folds"], cell["seed"], cell["group"]
    ) or [(None, corpus)]
    # A prior means nothing to a model with no grammar, so all its cells share their jobs.
    own = (inputs.model_hash(cell, model), cell["alpha"] if model.source else None, unit)
    jobs = [
        job(f"fold {at}" * (len(splits) > 1), piece_bits, model, train, test, unit,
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

    return Plan(corpus, jobs, rows)


def _compress(piece: Piece, options: dict[str, Any]) -> Row:
    found = compressing.compress(piece, **options)
    assert isinstance(found, Compression)
    rules = found.found.grammar.rules if found.found.grammar else 0
    sizes = {name: getattr(found, name) for name in ("length", "size", "bits")}
    return sizes | {"rules": rules, "transforms_used": len(found.transforms)}


def compress(cell: Cell, inputs: Inputs) -> Plan:
    grammar = Search(cell["method"].lower(), effort=cell["effort"], seed=cell["seed"])
    link = viewpoints.link(cell["viewpoint"])
    replace(grammar, allowed=variation.allowed_in(link.name, cell["transforms"]))
    options = {key: cell[key] for key in ("method", "transforms", "effort", "seed")}
    options |= {"viewpoint": link}
    corpus = inputs.corpus(cell, link=link)
    pace = 4 if cell["transforms"] or grammar.method in ("anneal", "exact") else 1
    jobs = [
        job(it.name, _compress, it, options, on=(options, inputs.hash([it])), work=pace * len(it))
        for it in corpus
    ]

    def summary(rows: list[Row]) -> Row:
        sums = {key: sum(row[key] for row in rows) for key in ("length", "size", "bits")}
        using = sum(row["transforms_used"] > 0 for row in rows)
        return {"ratio": sums["size"] / max(sums["length"], 1)} | sums | {"with_transforms": using}

    return _by_piece(corpus, jobs, summary)


def _check(piece: Piece, recipe: Recipe, train: Sequence[Piece], key: str, cell: Cell) -> Row:
    if cell["afresh"]:
        assert isinstance(recipe.model, Search)
        return Trial.of(piece, cell["seed"]).afresh(recipe.model)
    if key not in _trained:
        if len(_trained) > 1:
            _trained.popitem(last=False)
        _trained[key] = recipe.trained(train)
    if cell["wrong"]:
        return Trial.of(piece, cell["seed"]).by_detector(_trained[key])
    found = detectors.suspects(piece, piece.voice(cell["voice"]).lines, _trained[key], None)
    fields = ("voice", "note", "bar", "pitch", "suggestion", "bits_saved")
    return {"alarms": len(found), "suspects": [{it: row[it] for it in fields} for row in found]}


def check(cell: Cell, inputs: Inputs) -> Plan:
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
    for train, pieces in held_out.apart(melodies, corpus):
        key = digest(inputs.model_hash(cell, recipe.model), inputs.hash(train))
        for piece in pieces:
            on = (key, options, inputs.hash([piece]))
            jobs[piece] = job(
                piece.name, _check, piece, recipe, train, key, cell, on=on, work=len(piece)
            )
    return _by_piece(Corpus(jobs, corpus.problems), list(jobs.values()), _means)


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

    return Plan(inputs.corpus(cell), jobs, rows)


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
