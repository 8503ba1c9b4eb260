"""The entry of `ppm` in the registry. The rest of the family is imported when it is needed."""

from collections.abc import Mapping

from melogram.models.base import Model, Trained
from melogram.models.family import Family, Settings, read_options
from melogram.saving import Fields


def _build(_: str, options: Mapping[str, str], settings: Settings) -> Model:
    from melogram.models.ppm.access import Access
    from melogram.models.ppm.model import PpmModel
    from melogram.models.ppm.options import Options

    read = read_options(Options, options)
    return PpmModel(read, Access(settings.given, settings.target, read.phrases))


def _restore(stored: Fields, trusted: bool) -> Trained:
    from melogram.models.ppm.restoring import restored

    return restored(stored)


FAMILY = Family(
    models={"ppm": "variable-order Markov models of several viewpoints, mixed"},
    build=_build,
    # Version 1 holds melodies of pitches, and never sequences of symbols. Version 3 adds what is
    # given and coded, with the fields of the notes that this lets the model read.
    formats={("melogram ppm", version): _restore for version in (1, 2, 3)},
)
