"""Fitted models as JSON. A file holds its grammar, so it needs nothing else; and it is never run
outside the sandbox unless its reader says so."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from melogram import saving
from melogram.exceptions import MelogramError
from melogram.inference.estimates import Method
from melogram.models import catalogue
from melogram.models.base import CodeLength, Trained, Training
from melogram.models.explained import Explainer
from melogram.models.fitted import Fitted
from melogram.models.message import Unit
from melogram.models.priors import Priors
from melogram.pdcg import terms
from melogram.pdcg.ground import Switch
from melogram.pdcg.program import Program
from melogram.pdcg.sources import Used
from melogram.scores import readers

# Version 1 has no shared priors, and version 2 (1 for hybrid) no grammars that are used.
FORMAT, VERSION = "melogram model", 3
PPM_FORMAT, PPM_VERSION = "melogram ppm", 1
HYBRID_FORMAT, HYBRID_VERSION = "melogram hybrid", 2


def check_path(path: Path) -> None:
    """Refuse to write a model under a score's suffix, or over a file of some other kind."""
    saving.check(path)
    if path.suffix.lower() in readers.FORMATS or (
        path.suffix.lower() != ".json" and path.is_file() and not saving.is_stored(path)
    ):
        raise MelogramError(f"{path}: a model is written as JSON, so give it the suffix .json")


def dumps(fitted: Trained) -> str:
    """The text of a model file."""
    if isinstance(fitted, Fitted):
        return _grammar_file(fitted)
    if not fitted.program:
        return _ppm_file(fitted)
    from melogram.models.hybrid.storage import fields_of

    fields = _grammar_fields(fitted.program, fitted) | fields_of(fitted)
    return saving.stored(HYBRID_FORMAT, HYBRID_VERSION, **fields)


def _grammar_fields(program: Program, fitted: Any) -> dict[str, Any]:
    return {
        "name": Path(program.origin).name,
        "grammar": program.text,
        "used": [use._replace(origin=Path(use.origin).name)._asdict() for use in program.used],
        "options": dict(program.options),
        "priors": asdict(fitted.priors),
        "training": asdict(fitted.training),
    }


def _grammar(stored: dict[str, Any], trusted: bool) -> tuple[Program, Priors]:
    priors = stored["priors"]
    fixed = {name: chances or "uniform" for name, chances in priors["fixed"].items()}
    used = tuple(Used(**use) for use in stored.get("used", ()))
    return (
        Program(stored["grammar"], str(stored["name"]), stored["options"], trusted, used),
        Priors().updated(priors["alpha"], priors["decay"], fixed, priors.get("shared")),
    )


def _hybrid(stored: dict[str, Any], trusted: bool) -> tuple[str, Trained]:
    from melogram.models.hybrid.storage import restored

    return "hybrid", restored(stored, *_grammar(stored, trusted), _training(stored["training"]))


def _ppm_file(fitted: Any) -> str:
    """The counts are far larger than the melodies that they come from, so those are kept."""
    return saving.stored(
        PPM_FORMAT,
        PPM_VERSION,
        options=fitted.model.options,
        training=asdict(fitted.training),
        weights=[it.tolist() for it in fitted.weights],
        melodies=[melody.tolist() for melody in fitted.melodies],
    )


def _ppm(stored: dict[str, Any]) -> tuple[str, Trained]:
    from melogram.models.ppm import PpmModel

    melodies = [np.array(it, np.int64).reshape(len(it)) for it in stored["melodies"]]
    if not all(0 <= it.min() <= it.max() < 128 for it in melodies):
        raise ValueError("a pitch is not from 0 to 127")
    fitted = PpmModel(stored["options"]).learn(melodies, Training(), 0.0)
    for table, values in zip(fitted.weights, stored["weights"], strict=True):
        table[:] = values
        if not np.all(np.abs(table[0]) < 1e3):
            raise ValueError("a weight is out of range")
    return "ppm", replace(fitted, training=_training(stored["training"]))


def _training(stored: dict[str, Any]) -> Training:
    if stored["unit"] not in get_args(Unit):
        raise ValueError("its unit is unknown")
    return Training(
        stored["unit"],
        int(stored["notes"]),
        tuple(map(float, stored["history"])),
        bool(stored["converged"]),
        None if stored["length"] is None else _length(stored["length"]),
    )


def _length(stored: dict[str, Any]) -> CodeLength:
    bits, opening, side = (float(stored[it]) for it in ("bits", "opening_bits", "side_bits"))
    return CodeLength(bits, opening, side, bool(stored["converged"]))


def _grammar_file(fitted: Fitted) -> str:
    explainer, counts = fitted.explainer, iter(fitted.counts.tolist())
    domains = {
        values: at for at, values in enumerate(dict.fromkeys(it.values for it in fitted.switches))
    }
    stored = _grammar_fields(explainer.program, fitted) | {
        "method": fitted.method,
        "symbols": [*explainer.data.symbols, *explainer.data.endings],
        "consulted": fitted.consulted,
        "openings": fitted.openings.tolist(),
        "domains": list(domains),
        "switches": [
            {
                "kind": kind,
                "name": name,
                "domain": domains[values],
                "counts": {value: count for value in values if (count := next(counts))},
            }
            for kind, name, values in fitted.switches
        ],
    }
    return saving.stored(FORMAT, VERSION, **stored)


def load(path: Path, *, trusted: bool) -> tuple[str, Trained]:
    """Read a model file: the model's name, and the model."""
    return saving.restore(
        path,
        {
            (FORMAT, 1): lambda stored: _fitted(stored, trusted),
            (FORMAT, 2): lambda stored: _fitted(stored, trusted),
            (FORMAT, VERSION): lambda stored: _fitted(stored, trusted),
            (PPM_FORMAT, PPM_VERSION): _ppm,
            (HYBRID_FORMAT, 1): lambda stored: _hybrid(stored, trusted),
            (HYBRID_FORMAT, HYBRID_VERSION): lambda stored: _hybrid(stored, trusted),
        },
    )


def _fitted(stored: dict[str, Any], trusted: bool) -> tuple[str, Trained]:
    program, priors = _grammar(stored, trusted)
    encoding = catalogue.encoding_of(program)
    symbols = (tuple(it) if isinstance(it, list) else it for it in stored["symbols"])
    data = encoding.data([tuple(map(terms.plain, symbols))])
    domains = [tuple(map(str, values)) for values in stored["domains"]]
    switches = tuple(
        Switch(str(it["kind"]), str(it["name"]), domains[it["domain"]]) for it in stored["switches"]
    )
    tables = (it["counts"] for it in stored["switches"])
    counts = np.array(
        [
            table.get(it, 0.0)
            for switch, table in zip(switches, tables, strict=True)
            for it in switch.values
        ],
        np.float64,
    )
    openings = np.array(stored["openings"], np.int64).reshape(128)
    if not all(np.all(np.isfinite(it) & (it >= 0)) for it in (counts, openings)):
        raise ValueError("a count is negative or not finite")
    if stored["method"] not in get_args(Method):
        raise ValueError("its method is unknown")
    ground = None if program.options.get("route") == "tabled" else program.ground(data)
    consulted = tuple(
        (str(name), *(str(int(it)) for it in rest)) for name, *rest in stored["consulted"]
    )
    return program.origin, Fitted(
        Explainer(program, encoding, data, ground),
        priors,
        stored["method"],
        openings,
        consulted,
        switches,
        counts,
        _training(stored["training"]),
    )
