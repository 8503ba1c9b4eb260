"""The registry's entry for .pl files, which hold grammars with switches or conditional ones.

The rest of both families is imported when it is needed.
"""

from collections.abc import Mapping, Sequence

from melogram.arrays import Ints
from melogram.models.base import Model, Trained
from melogram.models.family import Family, Settings
from melogram.pdcg import sources
from melogram.saving import Fields
from melogram.scores.piece import Piece


def _build(name: str, options: Mapping[str, str], settings: Settings) -> Model:
    if name.lower() in sources.trained():
        from melogram.models.conditional.model import ConditionalGrammar

        return ConditionalGrammar.shipped(name.lower(), options, settings)
    from melogram.models.grammar.options import CONDITIONAL, checked, program_named

    program = program_named(name, options, settings)
    if not any(map(program.declared, CONDITIONAL)):
        return checked(program, settings)
    from melogram.models.conditional.model import ConditionalGrammar

    return ConditionalGrammar.of(program, settings)


def _restore(stored: Fields, trusted: bool) -> Trained:
    from melogram.models.grammar.restoring import restored

    return restored(stored, trusted)


def _restore_conditional(stored: Fields, trusted: bool) -> Trained:
    from melogram.models.conditional.model import restored

    return restored(stored, trusted)


def _guess_phrases(melodies: Sequence[Piece]) -> list[Ints]:
    from melogram.models.conditional.shipped import guess_phrases

    return guess_phrases(melodies)


Piece.guess_phrases = _guess_phrases
_FILES = sources.shipped()
FAMILY = Family(
    # A file's first line is `% name: summary.`
    models={
        name: sources.read(path).partition("\n")[0].partition(": ")[2].rstrip(".")
        for name, path in _FILES.items()
    },
    build=_build,
    # Version 2 names no grammar that its own uses.
    formats={("melogram model", version): _restore for version in (2, 3)}
    | {("melogram conditional grammar", 1): _restore_conditional},
    files={name: str(path.resolve()) for name, path in _FILES.items()},
    suffix=".pl",
    needs_prolog=True,
)
