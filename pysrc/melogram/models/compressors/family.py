"""The compressors' entry in the registry. A fitted one is a grammar, and is saved as one."""

from collections.abc import Mapping

from melogram.exceptions import MelogramError, unknown
from melogram.models.base import Model
from melogram.models.family import Family, Settings


def _build(name: str, options: Mapping[str, str], settings: Settings) -> Model:
    from melogram.models.compressors.model import StraightLineModel
    from melogram.models.compressors.rhythm import WithOnsets
    from melogram.slg.methods import Search

    known = ["method"] if name.lower() == "slg" else []
    for option in set(options).difference(known):
        raise MelogramError(unknown("option", option, known))
    method = options.get("method", "bits") if known else name
    model = StraightLineModel(Search(method.lower(), seed=settings.seed))
    return model if settings.target == "pitch" else WithOnsets(model)


FAMILY = Family(
    models={
        "slg": "one straight-line grammar of all the intervals, searched for the fewest bits",
        "sequitur": "Sequitur's grammar of all the intervals",
        "lzw": "Lempel-Ziv-Welch on the intervals",
        "bwt": "the Burrows-Wheeler transform of the intervals, with run lengths",
        "gzip": "gzip on the intervals",
        "xz": "xz on the intervals",
    },
    build=_build,
)
