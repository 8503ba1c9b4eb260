"""Comparing models."""

import os
from collections.abc import Iterable

from melogram.exceptions import MelogramError
from melogram.libraries import pd
from melogram.models import registry
from melogram.models.family import Settings
from melogram.models.message import Unit
from melogram.models.priors import Weights
from melogram.models.registry import ModelName
from melogram.pdcg import engine
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks import terms
from melogram.tasks.comparing import comparison
from melogram.tasks.held_out import splits
from melogram.tasks.held_out.splits import Group
from melogram.tasks.options import documented
from melogram.tasks.session import are_symbols, corpus_of, working
from melogram.tasks.terms import Given, Target

DEFAULT_MODELS = ("p1gram", "p2gram", "phmm", "i1gram", "i2gram", "gilbert2", "slg")
DEFAULT_WITH_RHYTHM = ("hybrid", "ppm", "slg")
DEFAULT_FOR_SYMBOLS = (*(f"ngram:viewpoint=symbols,order={n}" for n in (1, 2)), "ppm", "slg")


@documented
def compare(
    source: Source,
    models: ModelName | Iterable[ModelName] | None = None,
    *,
    given: Given = None,
    target: Target = "pitch",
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

    Without ``folds`` or ``test``, a model's bits are the length of a whole code for the source,
    which pays for the model's parameters too. With either, they are the bits of melodies that the
    model was not trained on.

    Parameters
    ----------
    models
        A model's name, NAME:OPTION=VALUE or a .pl file. It may be a list of those. By default they
        are the six grammars of Abdallah, Gold and Marsden and ``slg``; or for chord symbols, two
        n-gram models, ``ppm`` and ``slg``. If anything is given or onsets are coded, they are
        ``hybrid``, ``ppm`` and ``slg``.
    test
        Train on the source, and score these pieces held out. It cannot be combined with ``folds``.
    drop_underivable
        Leave out, for every model, the pieces that some grammar cannot derive. Otherwise such a
        piece raises `GrammarError`.

    Returns
    -------
    pandas.DataFrame
        A row for each model, with the shortest code first. The columns are:

        - ``model``, as it was named.
        - ``bits``, the length of the whole code; ``notes``; and ``bits_per_note``, their ratio.
        - ``opening_bits`` and ``side_bits``, the parts of ``bits`` that pay for the first pitches
          and for whatever was chosen by looking at the data.
        - ``seconds``, the wall time for this model, and ``converged``, which is False if learning
          stopped at its limit.
        - ``pieces`` and ``skipped``, the numbers of pieces that were coded and left out; and
          ``unit``.
        - ``given`` and ``codes``, which say what the receiver has and what it gets.

        With ``folds`` or ``test``, ``low`` and ``high`` bound a 95% bootstrap interval for the bits
        per note. ``difference`` is the row's bits per note less the first row's, and
        ``difference_low`` and ``difference_high`` bound its paired interval.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.compare([[60, 62, 64, 62, 60]] * 9, ["p1gram", "slg"])["model"].tolist()
    ['slg', 'p1gram']
    """
    models = [models] if isinstance(models, str | os.PathLike) else models
    settings = terms.on_terms(Settings(seed, trusted, alpha), given, target)
    usual = DEFAULT_WITH_RHYTHM if settings.given or target != "pitch" else DEFAULT_MODELS
    names = list(dict.fromkeys(map(str, usual if models is None else models)))
    if not names:
        raise MelogramError("there is no model to compare")
    splits.check_choice(folds, test)
    if any(registry.family_of(name).needs_prolog for name in names):
        engine.warm_up()
    with working(jobs, progress):
        found = {name: registry.resolve(name, settings) for name in names}
        links = (it.encoding.link for it in found.values() if not it.encoding.of_notes)
        pieces = corpus_of(source, voice, next(links, None))
        if are_symbols(pieces):
            if models is None:
                found = {name: registry.resolve(name, settings) for name in DEFAULT_FOR_SYMBOLS}
            found = {name: model.for_symbols() for name, model in found.items()}
        for name, model in found.items():
            terms.check_ranked(name, model, settings)
        comparison.check_comparable(found)
        link = next(iter(found.values())).encoding.link
        tested = None if test is None else corpus_of(test, voice, link)
        for each in filter(None, (pieces, tested)):
            terms.check_source(each, settings.given, target)
        rows = comparison.compare(
            *(pieces, found, unit),
            splits=splits.chosen(pieces, tested, folds, seed, group),
            seed=seed,
            drop=drop_underivable,
            skipped=pieces.skipped + (tested.skipped if tested else 0),
        )
    coded = next(iter(found.values())).coded
    return pd.DataFrame(rows).assign(given=terms.given_text(settings.given), codes=coded)


def list_models() -> "pd.DataFrame":
    """List the models that can be named, including those of registered families.

    Returns
    -------
    pandas.DataFrame
        A row for each model, with its ``name``, its ``description`` and the ``file`` that defines
        it, which is empty if there is none.

    Examples
    --------
    >>> import melogram as mg
    >>> "gilbert2" in mg.list_models()["name"].tolist()
    True
    """
    rows = [
        (name, summary, family.files.get(name, ""))
        for family in registry.families()
        for name, summary in family.models.items()
    ]
    return pd.DataFrame(rows, columns=["name", "description", "file"])
