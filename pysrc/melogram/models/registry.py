"""The one registry of families: from a name such as `phmm:states=18`, or a file, to a model."""

import os
import re
from functools import partial
from pathlib import Path

from melogram import saving
from melogram.exceptions import MelogramError, unknown
from melogram.models.base import Model, Trained
from melogram.models.compressors.family import FAMILY as COMPRESSORS
from melogram.models.family import Family, Settings
from melogram.models.grammar_files import FAMILY as GRAMMARS
from melogram.models.listener.family import listener_family
from melogram.models.ppm.family import FAMILY as PPM

ModelName = str | os.PathLike[str]
_BUILT_IN = (GRAMMARS, PPM, listener_family(PPM), COMPRESSORS)
_registered: list[Family] = []


def register_family(family: Family) -> None:
    """Add a family, whose models can then be named wherever a built-in one can.

    Parameters
    ----------
    family
        Its models' names must be new, unless they replace those of a family that was registered
        before.

    Examples
    --------
    >>> import melogram as mg
    >>> from melogram.models.family import Family
    >>> from melogram.models.registry import resolve
    >>> mg.register_family(Family({"bigram": "a short name"}, lambda *_: resolve("i2gram")))
    >>> mg.compare([60, 62, 64], "bigram")["bits"].round(1).tolist()
    [22.3]
    """
    taken = {name for each in _BUILT_IN for name in each.models}
    for name in family.models:
        if name in taken or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
            raise MelogramError(f"a model needs a new name in lower case, not {name!r}")
    _registered[:] = [it for it in _registered if it.models.keys().isdisjoint(family.models)]
    _registered.append(family)


def registered() -> list[Family]:
    """List the families that were added from outside the package."""
    return list(_registered)


def families() -> list[Family]:
    """List every family."""
    return [*_BUILT_IN, *_registered]


def split(given: ModelName) -> tuple[str, dict[str, str]]:
    """Part a model as a user writes it into its name or path, and the texts of its options."""
    text = os.fspath(given).strip()
    name, _, rest = text.partition(":")
    if not any(name.lower() in family.models for family in families()):
        suffixes = "|".join(re.escape(family.suffix) for family in families() if family.suffix)
        if path := re.fullmatch(rf"(?is)(.*(?:{suffixes}))(?::(.*))?", text):
            name, rest = path[1], path[2] or ""
    options = {}
    # A comma within brackets is part of a switch's name.
    for item in filter(None, re.split(r"[,:](?![^(]*\))", rest)):
        key, _, value = (part.strip() for part in item.partition("="))
        if not value or key in options:
            raise MelogramError(f"{given}: write each option once, as name=value, not {item!r}")
        options[key] = value
    return name, options


def _has_suffix(name: str, family: Family) -> bool:
    return bool(family.suffix) and name.lower().endswith(family.suffix)


def is_file(name: str) -> bool:
    """Tell whether a name, or an option's value, is the path of a model's file."""
    return any(_has_suffix(name, family) for family in families())


def family_of(given: ModelName) -> Family:
    """Find the family of a model as a user writes it."""
    name = split(given)[0]
    for family in families():
        if name.lower() in family.models or _has_suffix(name, family):
            return family
    known = [each for family in families() for each in family.models]
    raise MelogramError(unknown("model", name, known) + " (or give a .pl file)")


def resolve(given: ModelName, settings: Settings | None = None) -> Model:
    """Find and check a model. A grammar is loaded, so that its mistakes show before any work."""
    name, options = split(given)
    try:
        return family_of(given).build(name, options, settings or Settings())
    except MelogramError as error:
        if name in str(error):
            raise
        raise type(error)(f"{name}: {error}") from None


def load(path: Path, *, trusted: bool) -> Trained:
    """Read a saved model, with the family that owns its format."""
    formats = {key: read for family in families() for key, read in family.formats.items()}

    def rebuild(key: tuple[str, int], fields: saving.Fields) -> Trained:
        return formats[key](fields, trusted)

    return saving.restore(path, {key: partial(rebuild, key) for key in formats})
