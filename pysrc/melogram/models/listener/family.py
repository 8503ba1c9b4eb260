"""The entry of `listener` in the registry. The rest is imported when it is needed."""

from collections.abc import Mapping
from functools import partial

from melogram.exceptions import MelogramError
from melogram.models.base import Model
from melogram.models.family import Family, Settings


def _build(ppm: Family, _: str, options: Mapping[str, str], settings: Settings) -> Model:
    from melogram.models.listener.model import ListenerModel

    if options:
        raise MelogramError(f"listener takes no options, and so not {next(iter(options))}")
    return ListenerModel(ppm.build, settings.given)


def listener_family(ppm: Family) -> Family:
    """Make the family, whose model is partly one of the family `ppm`."""
    summary = "what listeners expect: ppm together with a model that infers the key"
    return Family({"listener": summary}, partial(_build, ppm))
