"""The entry of `ppm` in the registry. The rest of the family is imported when it is needed."""

from collections.abc import Mapping

from melogram.models.base import Model, Trained
from melogram.models.family import Family, Settings, read_options
from melogram.saving import Fields


def _build(_: str, options: Mapping[str, str], settings: Settings) -> Model:
    from melogram.models.ppm.model import Options, PpmModel

    return PpmModel(read_options(Options, options))


def _restore(stored: Fields, trusted: bool) -> Trained:
    from melogram.models.ppm.model import restored

    return restored(stored)


FAMILY = Family(
    models={"ppm": "variable-order Markov models of several viewpoints, mixed"},
    build=_build,
    # Version 1 holds melodies of pitches, and never sequences of symbols.
    formats={("melogram ppm", version): _restore for version in (1, 2)},
)
