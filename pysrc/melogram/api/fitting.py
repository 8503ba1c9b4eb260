"""Fitting a model, and finding the one that a command is to use."""

import os
from pathlib import Path

from melogram.api.model import FittedModel
from melogram.api.session import message_of, working
from melogram.exceptions import MelogramError
from melogram.inference.estimates import Method
from melogram.models import catalogue, storage
from melogram.models.catalogue import ModelName
from melogram.models.message import Melody, Message, Unit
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


def check_default_training(name: ModelName, encoding: Encoding) -> None:
    if not encoding.of_notes:
        raise MelogramError(f"{name} is a grammar of symbols: give train, params or uniform")


def model_for(
    model: "ModelName | FittedModel | None",
    train: Source | None,
    params: ModelName | None,
    uniform: bool,
    unit: Unit,
    **options: object,
) -> FittedModel:
    """The model that `parse`, `surprise` and `sample` use. `options` are those of `fit`."""
    given = [train is not None, params is not None, uniform, isinstance(model, FittedModel)]
    if sum(given) > 1 or (params is not None and model is not None):
        raise MelogramError(
            "give just one of train, params and uniform; params holds its own model"
        )
    if isinstance(model, FittedModel):
        return model
    trusted = bool(options.get("trusted"))
    if params is not None:
        return load_model(params, trusted=trusted)
    if train is None and not uniform:
        name = model or DEFAULT_MODEL
        check_default_training(name, catalogue.resolve(name, trusted=trusted).encoding)
        train, options = DEFAULT_TRAINING, options | {"voice": "top"}
    return fit(train, model or DEFAULT_MODEL, unit=unit, **options)  # type: ignore[arg-type]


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
    options = {
        "alpha": alpha,
        "voice": voice,
        "seed": seed,
        "trusted": trusted,
        "jobs": jobs,
        "progress": progress,
    }
    found = model_for(model, train, params, uniform, unit, **options)
    return found.sample(count, seed=seed, max_notes=max_notes)
