"""Fitted models as JSON. A file holds its grammar, so it needs nothing else; and it is never run
outside the sandbox unless its reader says so."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import numpy as np

from melogram import saving
from melogram.inference.estimates import Method
from melogram.models import catalogue
from melogram.models.base import CodeLength
from melogram.models.explained import Explainer
from melogram.models.fitted import Fitted, Training
from melogram.models.message import Unit
from melogram.models.priors import Priors
from melogram.pdcg import terms
from melogram.pdcg.ground import Switch
from melogram.pdcg.program import Program

FORMAT, VERSION = "melogram model", 1


def dumps(fitted: Fitted) -> str:
    """The text of a model file."""
    explainer, counts = fitted.explainer, iter(fitted.counts.tolist())
    domains = {
        values: at for at, values in enumerate(dict.fromkeys(it.values for it in fitted.switches))
    }
    stored = {
        "name": Path(explainer.program.origin).name,
        "grammar": explainer.program.text,
        "options": dict(explainer.program.options),
        "method": fitted.method,
        "priors": asdict(fitted.priors),
        "training": asdict(fitted.training),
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


def load(path: Path, *, trusted: bool) -> Fitted:
    """Read a model file."""
    return saving.restore(path, FORMAT, VERSION, lambda stored: _fitted(stored, trusted))


def _fitted(stored: dict[str, Any], trusted: bool) -> Fitted:
    program = Program(stored["grammar"], str(stored["name"]), stored["options"], trusted)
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
    openings, training = np.array(stored["openings"], np.int64).reshape(128), stored["training"]
    if not all(np.all(np.isfinite(it) & (it >= 0)) for it in (counts, openings)):
        raise ValueError("a count is negative or not finite")
    if stored["method"] not in get_args(Method) or training["unit"] not in get_args(Unit):
        raise ValueError("its method or unit is unknown")
    priors = stored["priors"]
    fixed = {name: chances or "uniform" for name, chances in priors["fixed"].items()}
    ground = None if program.options.get("route") == "tabled" else program.ground(data)
    consulted = tuple(
        (str(name), *(str(int(it)) for it in rest)) for name, *rest in stored["consulted"]
    )
    return Fitted(
        Explainer(program, encoding, data, ground),
        Priors().updated(priors["alpha"], priors["decay"], fixed),
        stored["method"],
        openings,
        consulted,
        switches,
        counts,
        Training(
            training["unit"],
            int(training["notes"]),
            tuple(map(float, training["history"])),
            bool(training["converged"]),
            training["length"] and CodeLength(**training["length"]),
        ),
    )
