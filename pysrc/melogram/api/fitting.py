"""Fitting a model, and finding the one that a command is to use."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from melogram.analysis import held_out
from melogram.analysis.held_out import Group, Result
from melogram.api.model import FittedModel
from melogram.api.session import corpus_of, melodies_of, message_of, working
from melogram.exceptions import MelogramError
from melogram.inference.estimates import Method
from melogram.models import catalogue, storage
from melogram.models.base import Model, Trained
from melogram.models.catalogue import ModelName
from melogram.models.message import Melody, Message, Unit, lines_of
from melogram.models.priors import Fixed, Weights
from melogram.models.sentences import Encoding
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Voice

DEFAULT_MODEL, DEFAULT_TRAINING = "gilbert2", "chorales185"


def fit(
    source: Source | None,
    model: ModelName = DEFAULT_MODEL,
    *,
    unit: Unit = "melody",
    method: Method = "vb",
    alpha: Weights = 1.0,
    decay: Weights = 1.0,
    fixed: Fixed | None = None,
    restarts: int | None = None,
    anneal: bool = False,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> FittedModel:
    """Learn a model's switches.

    Parameters
    ----------
    source
        What to learn from. With None, every switch keeps its prior mean.
    model
        A name, a name with options, or a path to a .pl file.
    method : {'vb', 'map', 'em', 'viterbi'}
    alpha, decay
        A value's Dirichlet weight is `alpha * decay ** size`, so a decay below 1 favours small
        intervals. Each is a number; a list of them, from which the best is chosen and paid for; or
        a dict of those by switch, in which '*' stands for the rest.
    fixed
        The switches that are not learned, each with its probabilities or 'uniform'.
    restarts
        How many random starts to try; by default, as many as the grammar declares, or 1.
    anneal
        Begin each start with deterministic annealing.
    unit, voice, seed, trusted, jobs, progress
        As for `compare`.

    Examples
    --------
    >>> model = fit([[60, 62, 64], [67, 69]], "i1gram")
    >>> model.switches.query("switch == 'melody'")["count"].tolist()
    [2.0, 3.0]
    """
    settings = {"alpha": alpha, "decay": decay, "fixed": fixed, "restarts": restarts, "seed": seed}
    with working(jobs, progress):
        found = catalogue.resolve(model, trusted=trusted, method=method, anneal=anneal, **settings)
        message = (
            Message((), unit) if source is None else message_of(source, found.encoding, unit, voice)
        )
        return FittedModel(str(model), found.fit(message))


def load_model(path: str | os.PathLike[str], *, trusted: bool = False) -> FittedModel:
    """Read a model that `FittedModel.save` or `melogram fit -o` wrote."""
    return FittedModel(*storage.load(Path(path), trusted=trusted))


@dataclass(frozen=True)
class Choice:
    """The model that `parse`, `surprise` or `sample` is to use, and what it learns from.

    Exactly one of `fitted` and `model` is set. A `model` learns from `train`; from the other folds
    of the source; or else from the default corpus, without the variants of what it scores.
    """

    name: str
    fitted: Trained | None = None
    model: Model | None = None
    train: Sequence[Melody] | None = None
    folds: int | None = None
    group: Group = "variants"
    seed: int = 0

    @classmethod
    def of(
        cls,
        model: "ModelName | FittedModel | None",
        *,
        train: Source | None,
        params: ModelName | None,
        uniform: bool,
        folds: int | None = None,
        group: Group = "variants",
        alpha: Weights,
        voice: Voice,
        seed: int,
        trusted: bool,
    ) -> "Choice":
        """Check that the options name one model and one way to train it."""
        ways = [train is not None, params is not None, uniform, isinstance(model, FittedModel)]
        if folds is not None and any(ways):
            raise MelogramError(
                "folds fits a model to the source: leave out train, params and uniform, "
                "and give no fitted model"
            )
        if sum(ways) > 1 or (params is not None and model is not None):
            raise MelogramError(
                "give just one of train, params and uniform; params holds its own model"
            )
        model = model if params is None else load_model(params, trusted=trusted)
        if isinstance(model, FittedModel):
            return cls(model.name, model.fitted)
        name = str(model or DEFAULT_MODEL)
        found = catalogue.resolve(name, alpha=alpha, seed=seed, trusted=trusted)
        if not any(ways) and folds is None and not found.encoding.of_notes:
            raise MelogramError(f"{name} is a grammar of symbols: give train, params or uniform")
        given = None if train is None else melodies_of(train, found.encoding, voice)
        return cls(name, None, found, () if uniform else given, folds, group, seed)

    @property
    def encoding(self) -> Encoding:
        found = self.fitted or self.model
        assert found is not None
        return found.encoding

    @property
    def _training(self) -> Sequence[Melody]:
        return corpus_of(DEFAULT_TRAINING, "top") if self.train is None else self.train

    def whole(self, unit: Unit) -> Trained:
        """The model, fitted to all that it may learn from."""
        if self.model is None:
            assert self.fitted is not None
            return self.fitted
        return self.model.fit(Message.of(self._training, unit))

    def applied(
        self,
        work: Callable[[Trained, Message], Sequence[Result]],
        pieces: Sequence[Melody],
        unit: Unit,
    ) -> list[tuple[Melody, Result]]:
        """Pair each sentence of some pieces with what `work` gives under the model that is its."""
        if self.model is None or self.train is not None:
            message = Message.of(pieces, unit)
            return list(zip(message.melodies, work(self.whole(unit), message), strict=True))
        if self.folds is None:
            splits = held_out.apart(self._training, lines_of(pieces))
        else:
            splits = held_out.folds(pieces, self.folds, self.seed, self.group)
        return held_out.applied(work, self.model, splits, pieces, unit)


def sample(
    model: "ModelName | FittedModel | None" = None,
    *,
    count: int = 1,
    max_notes: int = 1000,
    train: Source | None = None,
    params: ModelName | None = None,
    uniform: bool = False,
    unit: Unit = "melody",
    alpha: Weights = 1.0,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> Corpus | list[Melody]:
    """Draw new melodies from a model, which is found as for `parse`. See `FittedModel.sample`."""
    with working(jobs, progress):
        choice = Choice.of(
            model,
            train=train,
            params=params,
            uniform=uniform,
            alpha=alpha,
            voice=voice,
            seed=seed,
            trusted=trusted,
        )
        fitted = FittedModel(choice.name, choice.whole(unit))
    return fitted.sample(count, seed=seed, max_notes=max_notes)
