"""The information in each note."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from melogram import runtime
from melogram.analysis import surprise as surprises
from melogram.analysis import variants
from melogram.analysis.held_out import Group
from melogram.api.fitting import Choice
from melogram.api.model import FittedModel
from melogram.api.session import melodies_of, working
from melogram.models.catalogue import ModelName
from melogram.models.message import Unit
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
    group: Group = "variants",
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
        One or more, each found as for `parse`.
    folds, group
        Train on the source itself, so that each piece is predicted from the other folds. Groups
        are as for `compare`.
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

    chosen = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    rows, read = [], {}
    with working(jobs, progress):
        for model in chosen:
            choice = Choice.of(
                model,
                train=train,
                params=params,
                uniform=uniform,
                folds=folds,
                group=group,
                alpha=alpha,
                voice=voice,
                seed=seed,
                trusted=trusted,
            )
            if choice.encoding.of_notes not in read:
                read[choice.encoding.of_notes] = melodies_of(source, choice.encoding, voice)
            pieces = read[choice.encoding.of_notes]
            if choice.train and (seen := set(variants.between(pieces, choice.train).one.tolist())):
                runtime.notice(
                    f"{len(seen):,} of the pieces have a copy, excerpt or variant in the training "
                    "that you gave, so their figures are not held out. --folds holds them out."
                )
            own_unit = unit or (choice.fitted.training.unit if choice.fitted else "melody")
            with runtime.task(f"Predicting with {choice.name}"):
                profiles = choice.applied(lambda it, some: it.information(some), pieces, own_unit)
            rows += surprises.note_rows(profiles, choice.name)
    table = pd.DataFrame(surprises.idyom_rows(rows) if idyom else rows)
    return (
        table
        if idyom
        else table.astype({"voice": "Int64", "phrase": "Int64", "end_information": float})
    )
