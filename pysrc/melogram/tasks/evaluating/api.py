"""Scoring trees and phrases against an analyst's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from melogram.exceptions import MelogramError
from melogram.libraries import pd
from melogram.models.family import Settings
from melogram.models.message import Unit, lines_of
from melogram.models.registry import ModelName
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks.evaluating import baselines as rules
from melogram.tasks.evaluating import scoring
from melogram.tasks.held_out import splits
from melogram.tasks.held_out.splits import Group
from melogram.tasks.options import documented
from melogram.tasks.session import are_symbols, corpus_of, working
from melogram.tasks.training import FOR_CHORDS, FOR_MELODIES, Choice, ModelLike, NamedModel


@documented
def evaluate(
    source: Source,
    models: ModelLike | Iterable[ModelLike] | None = None,
    *,
    folds: int | None = None,
    train: Source | None = None,
    params: ModelName | None = None,
    group: Group = "variants",
    unit: Unit = "melody",
    baselines: bool = True,
    by_piece: bool = False,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Score models' trees against those of a treebank, or their phrases against marked ones.

    With ``folds`` or ``train`` a model learns afresh, and the figures are held out. Otherwise it is
    scored as it comes, and a warning says if it has learned from any of the pieces.

    Parameters
    ----------
    source
        A treebank, or for a grammar of phrases, any scores that mark theirs. In Python it may be
        anything that `load` takes or returns.
    models
        A model's name, NAME:OPTION=VALUE or a .pl file; by default gttm, or jazz for chords. It may
        also be a fitted model, or a list of any of those.
    train
        What the models learn from, without the variants of the source's pieces.
    unit
        What gets one tree: a melody or a phrase. The root of a phrase has no parent.
    baselines
        Add rows for some rules of thumb. For trees they are stronger-beat, previous-note and
        next-note, and for phrases they are rests and long-notes.
    by_piece
        Give a row for each piece, in place of the totals.

    Returns
    -------
    pandas.DataFrame
        A row for each ``measure`` of each ``model``. For trees the measures are head_accuracy, the
        share of the notes that have the right parent, and span_accuracy, the share of the
        analyst's constituents that are found. Both are means over the pieces. For phrases they are
        the f1, precision and recall of all the phrase ends but each melody's last.

        ``low`` and ``high`` bound a 95% bootstrap interval for the ``value``. ``difference`` is the
        value less the first model's, and ``difference_low`` and ``difference_high`` bound its
        paired interval. ``pieces`` counts the melodies that have the measure, and ``seen`` those
        of them that the model was trained on. Of fitted models, only a conditional grammar knows.

        With ``by_piece``, a row has a ``model``, a ``piece``, a ``voice`` and both accuracies; or
        the numbers of phrase ends that are ``found``, ``marked`` and ``right``.

    Examples
    --------
    >>> import pandas as pd
    >>> import melogram as mg
    >>> tune = pd.DataFrame({"pitch": [64, 62, 60], "duration": [1, 1, 2], "parent": [3, 1, 0]})
    >>> table = mg.evaluate(tune).set_index(["measure", "model"])
    >>> round(float(table["value"]["head_accuracy", "next-note"]), 2)
    0.33
    """
    if folds is not None and train is not None:
        raise MelogramError("give folds or train, not both")
    single = isinstance(models, str | NamedModel) or not isinstance(models, Iterable)
    named: list[ModelLike | None] = [models] if single else list(models)  # type: ignore[arg-type, list-item]
    if not named:
        raise MelogramError("there is no model to evaluate")
    settings, by_name = Settings(seed, trusted), {}
    with working(jobs, progress):
        if models is None and params is None:
            train = None if train is None else corpus_of(train, voice)
            source, voice = corpus_of(source, voice), "all"
            named = [FOR_CHORDS if are_symbols(source) else FOR_MELODIES]
        if folds is not None and (params or any(isinstance(it, NamedModel) for it in named)):
            raise MelogramError("folds fits a model to the source: give no fitted model or params")
        # Folds are dealt below, once the melodies with no annotation are left out.
        choices = [
            Choice.of(source, it, settings, voice, train=train, params=params, uniform=bool(folds))
            for it in named
        ]
        if len(kinds := {it.model.finds_phrases for it in choices}) > 1:
            raise MelogramError("phrases and trees have different measures: evaluate them apart")
        phrases = kinds.pop()
        if len({are_symbols(it.pieces) for it in choices}) > 1:
            raise MelogramError(
                "some of the models read notes and others chords: evaluate them apart"
            )
        melodies = scoring.annotated(choices[0].pieces, phrases=phrases)
        parts = None if folds is None else splits.folds(melodies, folds, seed, group)
        for name, choice in zip(_names(choices), choices, strict=True):
            if choice.train:
                parts = [splits.against(lines_of(choice.train), melodies, group)]
            held_out = replace(choice, pieces=melodies, train=None, folds=parts)
            by_name[name] = rows = scoring.by_model(held_out, unit, phrases=phrases)
            scoring.warn_if_seen(name, rows)
        for name in (rules.OF_PHRASES if phrases else rules.OF_TREES) if baselines else ():
            by_name[name] = scoring.by_baseline(name, melodies)
    if by_piece:
        table = pd.DataFrame(
            [{"model": name} | row for name, own in by_name.items() for row in own]
        )
        return table.drop(columns="mean_ends", errors="ignore").astype(
            dict.fromkeys(("voice", "seen"), "Int64")
        )
    return pd.DataFrame(scoring.summary(by_name, seed)).astype({"seen": "Int64"})


def _names(choices: Sequence[Choice]) -> list[str]:
    """Name each model, with a number after a name that an earlier one has."""
    names = [it.name for it in choices]
    return [
        f"{name} ({earlier + 1})" if (earlier := names[:at].count(name)) else name
        for at, name in enumerate(names)
    ]
