"""The entry of `hybrid` in the registry. The rest of the family is imported when it is needed."""

from collections.abc import Mapping

from melogram.models.base import Model, Trained
from melogram.models.family import Family, Settings
from melogram.saving import Fields


def _build(_: str, options: Mapping[str, str], settings: Settings) -> Model:
    from melogram.models.hybrid.model import HybridModel

    return HybridModel.of(options, settings)


def _restore(stored: Fields, trusted: bool) -> Trained:
    from melogram.models.hybrid.restoring import restored

    return restored(stored, trusted)


FAMILY = Family(
    models={
        "hybrid": "an elaboration grammar whose spans may be motifs, of the piece or of the corpus"
    },
    build=_build,
    # Version 1 names no grammar that its own uses.
    formats={("melogram hybrid", version): _restore for version in (1, 2)},
    needs_prolog=True,
)
