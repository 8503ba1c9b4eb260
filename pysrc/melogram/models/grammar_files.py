"""The registry's entry for .pl files, whose declarations say which kind of grammar each is.

One with switches alone is scored by variational Bayes, one that predicts with features or reuses
motifs is a hybrid, and one that is given its notes is conditional. Each kind is imported when it is
needed.
"""

from collections.abc import Mapping, Sequence

from melogram.arrays import Ints
from melogram.models.base import Model, Trained
from melogram.models.family import Family, Settings
from melogram.pdcg import sources
from melogram.saving import Fields
from melogram.scores.piece import Piece

# A grammar that makes any of these declarations, and predicts no note, is a conditional one.
_CONDITIONAL: tuple[str, ...] = (
    "given",
    "feature",
    "preference",
    "head",
    "note_role",
    "phrases",
    "longest",
)
_CONDITIONAL += ("respect", "default", "prune_with", "resemblance", "feature_group")


def _build(name: str, options: Mapping[str, str], settings: Settings) -> Model:
    if name.lower() in sources.trained():
        from melogram.models.conditional.model import ConditionalGrammar

        return ConditionalGrammar.shipped(name.lower(), options, settings)
    from melogram.models.grammar.options import checked, program_named

    program = program_named(name, options, settings)
    given = {part for fields in program.declared("given") for part in fields}
    sites = {it[3] for kind in ("feature", "preference") for it in program.declared(kind)}
    predicts = program.declared("reuse") or any(it.startswith("next(") for it in sites)
    if predicts and not given & {"pitch", "chords"}:
        from melogram.models.hybrid.model import HybridModel

        return HybridModel.named(name, program, settings)
    if not any(map(program.declared, _CONDITIONAL)):
        return checked(program, settings)
    from melogram.models.conditional.model import ConditionalGrammar

    return ConditionalGrammar.of(program, settings)


def _restore_hybrid(stored: Fields, trusted: bool) -> Trained:
    from melogram.models.hybrid.restoring import restored

    return restored(stored, trusted)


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
    | {("melogram hybrid", version): _restore_hybrid for version in (1, 2, 3)}
    | {("melogram conditional grammar", 1): _restore_conditional},
    files={name: str(path.resolve()) for name, path in _FILES.items()},
    suffix=".pl",
    needs_prolog=True,
)
