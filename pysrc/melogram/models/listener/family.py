"""The entry of `listener` in the registry. The rest is imported when it is needed."""

from collections.abc import Mapping

from melogram.exceptions import MelogramError
from melogram.models.base import Model
from melogram.models.family import Family, Settings


def _build(_: str, options: Mapping[str, str], settings: Settings) -> Model:
    from melogram.models.listener.model import ListenerModel

    if options:
        raise MelogramError(f"listener takes no options, and so not {next(iter(options))}")
    return ListenerModel(settings.given)


FAMILY = Family(
    models={"listener": "what listeners expect: ppm together with a model that infers the key"},
    build=_build,
)
