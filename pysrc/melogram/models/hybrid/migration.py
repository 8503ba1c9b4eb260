"""Versions 1 and 2 of a saved `hybrid`, which hold a grammar without features, and a dense table.

Their grammar becomes the one that models/hybrid.pl uses, and each row and column of their table
gets the values that the feature of the same meaning has in that file. So those features must not
change.
"""

import base64
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from melogram import locations
from melogram.models.hybrid import moves
from melogram.pdcg import sources
from melogram.saving import Fields

_SIZES, _DEGREES, _SEVEN = range(32), range(12), range(7)
_INTERVALS, _STEPS = [*range(-12, 13), None], [*range(-8, 9), None]
_DISTANCES = [[it] for it in range(-19, 20)]
# Each feature's name, the values of its context, and its outcomes, in the order of the table.
_FEATURES: list[tuple[str, list[Sequence[Any]], list[list[Any]]]] = [
    ("interval", [], _DISTANCES),
    ("length", [_SIZES], _DISTANCES),
    ("after_an_interval", [_INTERVALS], _DISTANCES),
    ("after_two", [_STEPS] * 2, _DISTANCES),
    ("after_three", [_STEPS] * 3, _DISTANCES),
    ("from_degree", [_DEGREES], _DISTANCES),
    ("degree_and_interval", [_DEGREES, _INTERVALS], _DISTANCES),
    ("degree_and_two", [_DEGREES, _INTERVALS, _INTERVALS], _DISTANCES),
    ("in_the_key", [], _DISTANCES),
    ("in_the_mode", [_DEGREES], _DISTANCES),
    (
        "pitch_classes",
        [range(16)],
        [[n, *it[::-1]] for n in _SEVEN for it in product((0, 1), (0, 1))],
    ),
    ("from_height", [range(-19, 21)], _DISTANCES),
    ("from_pitch", [range(128)], _DISTANCES),
    ("from_extremes", [_SEVEN, _SEVEN], _DISTANCES),
    ("height", [], _DISTANCES),
    ("register", [], _DISTANCES),
    ("recency", [range(16)], [[it] for it in _SIZES]),
]
_WIDTH = len(_DISTANCES) + 1


def to_version_3(stored: Fields) -> Fields:
    """Give the fields that version 3 has for the same model."""
    table = np.zeros((sum(len([*product(*it[1])]) for it in _FEATURES), _WIDTH), "<f4")
    table[stored["rows"]] = np.frombuffer(base64.b64decode(stored["leanings"]), "<f4").reshape(
        -1, _WIDTH
    )
    features = {}
    for name, values, outcomes in _FEATURES:
        contexts = list(product(*values))
        own, table = (
            table[: len(contexts), [_WIDTH - 1, *range(len(outcomes))]],
            table[len(contexts) :],
        )
        rows = np.flatnonzero(own.any(axis=1))
        features[name] = {
            "contexts": [contexts[it] for it in rows],
            "outcomes": outcomes,
            "weights": base64.b64encode(own[rows].tobytes()).decode(),
        }
    log_factors = moves.first_log_factors()
    log_factors[: len(stored["log_factors"])] = stored["log_factors"]
    descriptors = sources.read(locations.MODELS / "library" / "descriptors.pl")
    used = [{"user": 0, "name": "gilbert2", "origin": stored["name"], "text": stored["grammar"]}]
    used += [it | {"user": it["user"] + 1} for it in stored.get("used", ())]
    used += [{"user": 0, "name": "descriptors", "origin": "descriptors", "text": descriptors}]
    return stored | {
        "name": "hybrid",
        "grammar": sources.read(sources.shipped()["hybrid"]),
        "used": used,
        "given": [],
        "log_factors": log_factors,
        "pitch": features,
        "onset": None,
        "marks": "",
    }
