"""Comparing models."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from melogram.analysis import comparison, held_out
from melogram.analysis.held_out import Group
from melogram.api.session import melodies_of, working
from melogram.exceptions import MelogramError
from melogram.models import catalogue
from melogram.models.catalogue import ModelName
from melogram.models.message import Unit
from melogram.models.priors import Weights
from melogram.pdcg import engine
from melogram.scores.loading import Source
from melogram.scores.piece import Voice

if TYPE_CHECKING:
    import pandas as pd


def compare(
    source: Source,
    models: ModelName | Iterable[ModelName] | None = None,
    *,
    unit: Unit = "melody",
    alpha: Weights = 1.0,
    folds: int | None = None,
    test: Source | None = None,
    group: Group = "variants",
    voice: Voice = "top",
    seed: int = 0,
    drop_underivable: bool = False,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Rank models by the bits that each needs for the same melodies.

    Parameters
    ----------
    source
        Anything that `load` takes, or what it gave.
    models
        Names (`gilbert2`), names with options (`phmm:states=18`) or paths to .pl files. By
        default, the six grammars of Abdallah, Gold and Marsden and `slg`.
    unit : {'melody', 'phrase'}
        What one sentence is. Tables of different units cannot be compared.
    alpha
        The Dirichlet weight of every outcome of every switch; or a grid or dict, as for `fit`.
    folds, test
        Give held-out bits, with bootstrap intervals: by cross-validation over so many folds of
        pieces, or for this other source.
    group : {'variants', 'label', 'none'}
        What is kept on one side of a held-out split: copies, excerpts and close variants of a
        tune; the pieces of one label; or nothing, which is the plain deal that most papers use.
    voice
        The voice to take from each piece. With 'all', every voice is a melody.
    seed
        Fixes where learning starts.
    drop_underivable
        Leave out, for every model, the melodies that some grammar cannot derive.
    trusted
        Run grammar files outside the sandbox.
    jobs, progress
        As for `load`.

    Returns
    -------
    A row for each model, best first. docs/concepts.md explains the columns.

    Examples
    --------
    >>> compare([[60, 62, 64, 62, 60]] * 9, ["p1gram", "slg"])["model"].tolist()
    ['slg', 'p1gram']
    """
    if isinstance(models, str | os.PathLike):
        models = [models]
    names = list(dict.fromkeys(map(str, catalogue.DEFAULT_MODELS if models is None else models)))
    if not names:
        raise MelogramError("there is no model to compare")
    if folds is not None and test is not None:
        raise MelogramError("give folds or test, not both")
    if any(map(catalogue.needs_prolog, names)):
        engine.warm_up()
    import pandas as pd

    with working(jobs, progress):
        found = {it: catalogue.resolve(it, alpha=alpha, seed=seed, trusted=trusted) for it in names}
        comparison.check_comparable(found)
        encoding = found[names[0]].encoding
        pieces = melodies_of(source, encoding, voice)
        splits, tested = [], pieces
        if test is not None:
            tested = melodies_of(test, encoding, voice)
            splits = [held_out.against(pieces, tested, group)]
        elif folds is not None:
            splits = held_out.folds(pieces, folds, seed, group)
        skipped = sum(
            getattr(it, "skipped", 0) for it in {id(it): it for it in (pieces, tested)}.values()
        )
        rows = comparison.compare(
            pieces, found, unit, splits=splits, seed=seed, drop=drop_underivable, skipped=skipped
        )
    return pd.DataFrame(rows)


def list_models() -> "pd.DataFrame":
    """The built-in models, with the file that defines each."""
    import pandas as pd

    rows = [(name, *described) for name, described in catalogue.descriptions().items()]
    return pd.DataFrame(rows, columns=["name", "description", "file"])
