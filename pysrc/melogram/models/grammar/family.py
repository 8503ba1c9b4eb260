"""The grammars' entry in the registry. The rest of the family is imported when it is needed."""

from collections.abc import Mapping

from melogram.models.base import Model, Trained
from melogram.models.family import Family, Settings
from melogram.pdcg import sources
from melogram.saving import Fields


def _build(name: str, options: Mapping[str, str], settings: Settings) -> Model:
    from melogram.models.grammar.options import named

    return named(name, options, settings)


def _restore(stored: Fields, trusted: bool) -> Trained:
    from melogram.models.grammar.restoring import restored

    return restored(stored, trusted)


_FILES = sources.shipped()
FAMILY = Family(
    # A file's first line is `% name: summary.`
    models={
        name: sources.read(path).partition("\n")[0].partition(": ")[2].rstrip(".")
        for name, path in _FILES.items()
    },
    build=_build,
    # Version 2 names no grammar that its own uses.
    formats={("melogram model", version): _restore for version in (2, 3)},
    files={name: str(path.resolve()) for name, path in _FILES.items()},
    suffix=".pl",
    needs_prolog=True,
)
