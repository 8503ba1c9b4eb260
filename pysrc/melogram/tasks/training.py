"""Which model a task uses, and what that model learns from."""

import functools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from melogram import runtime
from melogram.exceptions import MelogramError, MelogramWarning
from melogram.models import registry
from melogram.models.base import Model, Trained
from melogram.models.family import Settings
from melogram.models.message import Message, Unit, lines_of
from melogram.models.registry import ModelName
from melogram.scores import loading
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.tasks import terms
from melogram.tasks.held_out import splits, variants
from melogram.tasks.held_out.splits import Group, Result
from melogram.tasks.session import are_symbols, corpus_of

DEFAULT_MODEL, DEFAULT_TRAINING = "gilbert2", "chorales185"
# What gives the trees of notes with a rhythm, and of chords, if the user chooses nothing.
FOR_MELODIES, FOR_CHORDS = "gttm", "jazz"
# What draws samples with a rhythm.
FOR_ONSETS = "hybrid"


@dataclass(frozen=True, repr=False)
class NamedModel:
    """A trained model, with the name that the user knows it by."""

    name: str
    fitted: Trained


ModelLike = ModelName | NamedModel


@functools.cache
def bundled_melodies(name: str = DEFAULT_TRAINING) -> Corpus:
    """Read the melodies of a named corpus, with no remarks, since the user did not name it."""
    with warnings.catch_warnings(action="ignore", category=MelogramWarning):
        return loading.load(name).voice("top")


def default_parser(pieces: Sequence[Piece]) -> str:
    """Choose the grammar that gives some pieces their trees, and tell the user which it is."""
    if are_symbols(pieces):
        runtime.notice(f"The trees are those of {FOR_CHORDS}, which comes trained.")
        return FOR_CHORDS
    if not any(map(terms.has_rhythm, pieces)):
        runtime.notice(f"The source has no rhythm, so the trees are those of {DEFAULT_MODEL}.")
        return DEFAULT_MODEL
    runtime.notice(
        f"The trees are time-span trees of {FOR_MELODIES}, which comes trained. "
        f"-m {DEFAULT_MODEL} gives elaborations of the intervals alone."
    )
    return FOR_MELODIES


def no_weights(name: str) -> MelogramError:
    """Return the error for a conditional grammar that is used before it is trained."""
    return MelogramError(
        f"{name} has no weights yet: train it on a treebank, or name those of another grammar "
        f"or of a saved model, as in {name}:start={FOR_MELODIES}"
    )


def read_for(model: Model, source: Source, voice: Voice) -> tuple[Model, Corpus]:
    """Read a source for a model, and give the form of the model that suits what was read."""
    pieces = corpus_of(source, voice, model.encoding.link)
    return model.for_symbols() if are_symbols(pieces) else model, pieces


@dataclass(frozen=True)
class Choice:
    """The model that `parse`, `surprise` or `sample` is to use, and the pieces that it is for.

    A model learns from `train`; or from the other folds of the pieces; or else, unless it comes
    trained, from the default corpus without the variants of what it scores.
    """

    name: str
    model: Model | Trained
    pieces: Sequence[Piece]
    train: Sequence[Piece] | None = None
    folds: list[splits.Split] | None = None

    @classmethod
    def of(
        cls,
        source: Source | None,
        model: ModelLike | None,
        settings: Settings,
        voice: Voice,
        *,
        train: Source | None,
        params: ModelName | None,
        uniform: bool,
        folds: int | None = None,
        group: Group = "variants",
        is_opening: bool = False,
    ) -> "Choice":
        """Check that the options name one model and one way to train it, and read the sources.

        A source that `is_opening` is not scored, and so needs no rhythm.
        """
        ways = [train is not None, params is not None, uniform, isinstance(model, NamedModel)]
        if folds is not None and any(ways):
            raise MelogramError(
                "folds fits a model to the source: leave out train, params and uniform, "
                "and give no fitted model"
            )
        if sum(ways) > 1 or (params is not None and model is not None):
            raise MelogramError(
                "give just one of train, params and uniform; params holds its own model"
            )
        if params is not None:
            fitted = registry.load(Path(params), trusted=settings.trusted)
            model = NamedModel(fitted.name, fitted)
        if isinstance(model, NamedModel):
            link = model.fitted.encoding.link
            scored = Corpus([]) if source is None else corpus_of(source, voice, link)
            onsets = model.fitted.codes_onsets
            if settings.target == terms.WITH_ONSETS and not onsets:
                raise MelogramError(
                    f"{model.name} was not fitted to onsets: fit it with --target {settings.target}"
                )
            target = terms.WITH_ONSETS if onsets else "pitch"
            terms.check_apart(settings.given, target)
            if not is_opening:
                terms.check_source(scored, settings.given | model.fitted.given, target)
            return cls(model.name, model.fitted, scored)
        name = str(model or DEFAULT_MODEL)
        found, pieces, given = registry.resolve(name, settings), Corpus([]), None
        if source is not None:
            found, pieces = read_for(found, source, voice)
        if train is not None:
            found, given = read_for(found, train, voice)
        terms.check_target(name, found, settings)
        for each in filter(None, (None if is_opening else pieces, given)):
            terms.check_source(each, settings.given | found.given, settings.target)
        if folds is not None:
            return cls(name, found, pieces, None, splits.folds(pieces, folds, settings.seed, group))
        if not any(ways) and (trained := found.pretrained()):
            return cls(name, trained, pieces)
        if not any(ways) and found.is_conditional:
            raise no_weights(name)
        if not any(ways) and not found.encoding.of_notes:
            raise MelogramError(f"{name} is here a model of symbols: give train, params or uniform")
        return cls(name, found, pieces, () if uniform else given)

    @property
    def parsing_unit(self) -> Unit:
        """What gets one tree if the user does not say."""
        return "melody" if self.model.is_conditional else "phrase"

    def whole(self, unit: Unit) -> Trained:
        """Give the model, fitted to all that it may learn from."""
        if isinstance(self.model, Trained):
            return self.model
        return self.model.fit(
            Message.of(bundled_melodies() if self.train is None else self.train, unit)
        )

    def applied(
        self, work: Callable[[Trained, Message], Sequence[Result]], unit: Unit
    ) -> list[tuple[Piece, Result]]:
        """Pair each sentence of the pieces with what `work` gives for it, under its own model."""
        if isinstance(self.model, Model) and self.train is None:
            parts = self.folds or splits.apart(bundled_melodies(), lines_of(self.pieces))
            return splits.applied(work, self.model, parts, self.pieces, unit)
        message = Message.of(self.pieces, unit)
        return list(zip(message.melodies, work(self.whole(unit), message), strict=True))

    def say_if_seen(self) -> None:
        """Tell the user if the training that they gave holds variants of the pieces."""
        if self.train and (seen := set(variants.between(self.pieces, self.train).one.tolist())):
            runtime.notice(
                f"{len(seen):,} of the pieces have a copy, excerpt or variant in the training "
                "that you gave, so their figures are not held out. --folds holds them out."
            )
