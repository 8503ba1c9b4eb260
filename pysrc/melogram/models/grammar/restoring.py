"""Rebuilding a fitted grammar from what `Fitted.stored` wrote."""

from typing import get_args

import numpy as np

from melogram.inference.estimates import Method
from melogram.models import storage
from melogram.models.grammar import programs
from melogram.models.grammar.explained import Explainer
from melogram.models.grammar.fitted import Fitted
from melogram.models.grammar.posterior import Posterior
from melogram.pdcg.ground import Switch
from melogram.saving import Fields


def restored(stored: Fields, trusted: bool) -> Fitted:
    """Check the fields of a model file, and ground its grammar again."""
    program, priors = programs.from_fields(stored, trusted)
    encoding = programs.encoding_of(program)
    data = encoding.data([tuple(map(storage.symbol_from, stored["symbols"]))])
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
    explainer = Explainer(program, encoding, data, ground)
    posterior = Posterior(
        explainer, priors, stored["method"], openings, consulted, switches, counts
    )
    return Fitted(posterior, storage.training_from(stored["training"]))
