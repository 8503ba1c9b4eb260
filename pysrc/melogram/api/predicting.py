"""The information in each note."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from melogram import runtime
from melogram.analysis import held_out
from melogram.analysis import surprise as surprises
from melogram.api.fitting import DEFAULT_MODEL, DEFAULT_TRAINING, check_default_training, model_for
from melogram.api.model import FittedModel
from melogram.api.session import corpus_of, melodies_of, working
from melogram.exceptions import MelogramError
from melogram.models import catalogue
from melogram.models.catalogue import ModelName
from melogram.models.message import Message, Unit
from melogram.models.priors import Weights
from melogram.scores.loading import Source
from melogram.scores.piece import Voice

if TYPE_CHECKING:
    import pandas as pd


def surprise(
    source: Source,
    models: ModelName | FittedModel | Iterable[ModelName | FittedModel] | None = None,
    *,
    train: Source | None = None,
    params: ModelName | None = None,
    uniform: bool = False,
    folds: int | None = None,
    idyom: bool = False,
    unit: Unit | None = None,
    alpha: Weights = 1.0,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Each note's information content and entropy in bits, given only the notes before it.

    Parameters
    ----------
    models
        One or more, each found as for `parse`; but by default it learns from those melodies of
        chorales185 that it is not predicting.
    folds
        Train on the source itself, so that each piece is predicted from the other folds.
    idyom
        Name the columns as IDyOM does.
    unit
        By default whole melodies, or the unit that a fitted model was trained on.

    Examples
    --------
    >>> surprise([60, 62], "i1gram", uniform=True)["information"].round(2).tolist()
    [7.0, 6.36]
    """
    import pandas as pd

    if folds is not None and (train is not None or params is not None or uniform):
        raise MelogramError("folds trains on the source: leave out train, params and uniform")
    settings: dict[str, Any] = {"alpha": alpha, "seed": seed, "trusted": trusted}
    chosen = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    rows, read = [], {}
    for model in chosen:
        # Unless told what to learn from, a model is kept from the melodies that it predicts.
        fitted = None
        if train is not None or params is not None or uniform or isinstance(model, FittedModel):
            if folds is not None:
                raise MelogramError("folds needs a model to fit, not a fitted one")
            run = {"voice": voice, "jobs": jobs, "progress": progress}
            fitted = model_for(model, train, params, uniform, unit or "melody", **settings, **run)
            name, encoding = fitted.name, fitted.fitted.encoding
        else:
            name = str(model or DEFAULT_MODEL)
            unfitted = catalogue.resolve(name, **settings)
            encoding = unfitted.encoding
            if folds is None:
                check_default_training(name, encoding)
        with working(jobs, progress), runtime.task(f"Predicting with {name}"):
            if encoding.of_notes not in read:
                read[encoding.of_notes] = melodies_of(source, encoding, voice)
            pieces: Any = read[encoding.of_notes]
            if fitted:
                message = Message.of(pieces, unit or fitted.training.unit)
                rows += surprises.surprise(fitted.fitted, message, name)
                continue
            splits: held_out.Splits = (
                held_out.folds(pieces, folds, seed)
                if folds is not None
                else [*held_out.apart(corpus_of(DEFAULT_TRAINING, "top"), pieces)]
            )
            rows += surprises.cross_validated(unfitted, pieces, splits, unit or "melody", name)
    table = pd.DataFrame(surprises.idyom_rows(rows) if idyom else rows)
    return (
        table
        if idyom
        else table.astype({"voice": "Int64", "phrase": "Int64", "end_information": float})
    )
