"""Distances between tunes, and tune families."""

from collections.abc import Sequence

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.exceptions import MelogramError
from melogram.libraries import pd
from melogram.models import registry
from melogram.models.family import Settings
from melogram.models.registry import ModelName
from melogram.scores.labels import Labels, with_labels
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.tasks import terms
from melogram.tasks.compressing.transforms import Transforms
from melogram.tasks.families import classes, neighbours
from melogram.tasks.families import distances as ncd
from melogram.tasks.families.neighbours import Combine
from melogram.tasks.held_out.splits import Group
from melogram.tasks.options import documented
from melogram.tasks.session import corpus_of, working
from melogram.viewpoints import Given

Viewpoints = Given | Sequence[Given] | None


def _tables(pieces: Sequence[Piece], measures: list[ncd.Measure], columns: Ints) -> list[Floats]:
    pairs = ncd.pairs_of(len(pieces), columns)
    return [ncd.matrix(len(pieces), columns, ncd.between(pieces, it, *pairs)) for it in measures]


@documented
def distances(
    source: Source,
    *,
    viewpoint: Viewpoints = None,
    method: str | None = None,
    transforms: Transforms = False,
    voice: Voice = "top",
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Measure the normalised compression distance between every two pieces.

    With no ``viewpoint``, ``method`` or ``transforms``, three distances are averaged: that of
    ``align``, and those of ``zz`` on intervals and on scale degrees.

    Parameters
    ----------
    viewpoint
        What is compressed; by default, interval. With a list, there is a distance for each
        viewpoint, and they are averaged. The name "thesis" stands for Humphreys's eight viewpoints.
    method
        A method of `compress`; ``ppm``; or ``align``, which codes one tune as a variant of the
        other and takes no viewpoint. If only a viewpoint is given it is ``zz``, and with
        ``transforms`` it is ``anneal``.

    Returns
    -------
    pandas.DataFrame
        A symmetric table with 0 on its diagonal. Its index and its columns are the pieces' names.

    Examples
    --------
    >>> import melogram as mg
    >>> tune = [60, 62, 64, 65, 67, 72, 71, 67, 69, 60]
    >>> tunes = {"a": tune, "b": tune, "c": [60, 55] * 5}
    >>> mg.distances(tunes, viewpoint="pitch")["a"].round(2).tolist()
    [0.0, 0.36, 1.0]
    """
    measures = ncd.measures(viewpoint, method, transforms, seed)
    with working(jobs, progress):
        corpus = corpus_of(source, voice)
        total = sum(_tables(corpus, [it], np.arange(len(corpus)))[0] for it in measures)
    return pd.DataFrame(np.divide(total, len(measures)), corpus.names, corpus.names)


@documented
def classify(
    source: Source,
    labels: Labels = None,
    *,
    model: ModelName | None = None,
    given: terms.Given = None,
    target: terms.Target = "pitch",
    folds: int | None = None,
    group: Group = "variants",
    combine: Combine = "sum",
    viewpoint: Viewpoints = None,
    method: str | None = None,
    transforms: Transforms = False,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Give each piece the label of the nearest other piece, or of the model that codes it best.

    For a piece that has a label this is a leave-one-out test, and for any other it is a prediction.
    At least two pieces must have labels. The distances are those of `distances`.

    Parameters
    ----------
    model
        Fit this model, such as ppm, to each class, and choose the class that needs the fewest bits.
        A piece is never in the training of a model that scores it, and no distance is measured.
    folds
        With a model, hold the labelled pieces out in this many folds, and not one at a time. That
        is quicker for large classes.
    group
        What stays in one fold: a tune's variants, or none for the plain deal. Tune families need
        'none', since they consist of variants.
    combine
        How several distances decide: by their sum, by a vote that weighs each by its success on the
        other tunes, or by the thesis's vote, which counts the tune itself too.
    viewpoint
        What is compressed, or thesis for Humphreys's eight viewpoints. With a list, there is a
        distance for each viewpoint.
    method
        A method of compress, or ppm or align; by default, align together with zz. If only a
        viewpoint is given it is ``zz``, and with ``transforms`` it is ``anneal``.

    Returns
    -------
    pandas.DataFrame
        A row for each ``piece``, with its own ``label`` if it has one, the ``predicted`` label, the
        ``nearest`` piece that has the predicted label, and the mean ``distance`` to that piece.
        ``attrs["accuracy"]`` is the share of the labelled pieces that were given their own label.

        With a ``model``, ``nearest`` and ``distance`` give way to the ``bits_per_note`` under the
        predicted class, the ``runner_up``, and the ``margin_bits`` that it needs more.

    Examples
    --------
    >>> import melogram as mg
    >>> rising, leaping = [60, 62, 64, 65, 67, 69, 71, 72], [60, 67, 55, 64, 72, 60, 69, 57]
    >>> tunes = {"a": rising, "b": leaping, "new": rising + [74]}
    >>> table = mg.classify(tunes, {"a": "scale", "b": "leaps"}, viewpoint="interval")
    >>> table.set_index("piece").loc["new", "predicted"]
    'scale'
    """
    settings = terms.on_terms(Settings(seed, trusted), given, target)
    classes.check_choice(
        model,
        for_model=folds is not None or settings != Settings(seed, trusted),
        for_distances=bool(viewpoint or method or transforms or combine != "sum"),
    )
    measures = ncd.measures(viewpoint, method, transforms, seed)
    with working(jobs, progress):
        pieces = with_labels(corpus_of(source, voice), labels)
        known = neighbours.labelled(pieces, combine)
        if model is None:
            rows = neighbours.classify(pieces, _tables(pieces, measures, known), combine)
        else:
            found = registry.resolve(model, settings)
            terms.check_target(str(model), found, settings)
            terms.check_source(pieces, settings.given | found.given, target)
            rows = classes.classify(pieces, found, folds, seed, group)
    table = pd.DataFrame(rows)
    table.attrs["accuracy"] = float((table["label"] == table["predicted"]).sum() / len(known))
    return table


def confusion(classified: "pd.DataFrame") -> "pd.DataFrame":
    """Count how often the pieces of each label were given each label.

    Parameters
    ----------
    classified
        A table from `classify`. The pieces that have no label of their own are left out.

    Returns
    -------
    pandas.DataFrame
        The confusion matrix, with a row for each true label and a column for each predicted one.

    Examples
    --------
    >>> import melogram as mg
    >>> rising, leaping = [60, 62, 64, 65, 67, 69, 71, 72], [60, 67, 55, 64, 72, 60, 69, 57]
    >>> tunes = {"a": rising, "b": rising + [74], "c": leaping, "d": leaping + [60]}
    >>> labels = {"a": "scale", "b": "scale", "c": "leaps", "d": "leaps"}
    >>> mg.confusion(mg.classify(tunes, labels, viewpoint="interval")).values.tolist()
    [[2, 0], [0, 2]]
    """
    table = pd.crosstab(classified["label"], classified["predicted"])
    return table.reindex(columns=table.index, fill_value=0).rename_axis(columns="predicted")


@documented
def nearest(
    query: Source,
    source: Source,
    labels: Labels = None,
    *,
    top: int = 5,
    viewpoint: Viewpoints = None,
    method: str | None = None,
    transforms: Transforms = False,
    voice: Voice = "top",
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Find the pieces that are nearest to each query, and the motifs that they share with it.

    The distances are those of `distances`. A piece with the same name and pitches as the query is
    taken to be the query itself, and is not listed.

    Parameters
    ----------
    query
        The piece or pieces to look for, as anything that `load` takes or returns.
    source
        The pieces to search, as anything that `load` takes or returns.
    top
        How many pieces to list for each query.
    viewpoint
        What is compressed, or "thesis" for Humphreys's eight viewpoints. With a list, their
        distances are averaged.
    method
        A method of `compress`, or ``ppm`` or ``align``; by default, ``align`` together with ``zz``.
        If only a viewpoint is given it is ``zz``, and with ``transforms`` it is ``anneal``.

    Returns
    -------
    pandas.DataFrame
        A row for each ``query`` and each ``rank`` from 1, with the ``piece``, its ``label`` and its
        ``distance``. ``motifs`` has up to three of the longest passages whose diatonic intervals
        the two share. In a text such as "1-9 = 4-12", the query's notes come first.

    Examples
    --------
    >>> import melogram as mg
    >>> rising, leaping = [60, 62, 64, 65, 67, 69, 71, 72], [60, 67, 55, 64, 72, 60, 69, 57]
    >>> tunes = {"scale": rising, "leaps": leaping}
    >>> table = mg.nearest([72] + leaping, tunes, top=1, viewpoint="interval")
    >>> table[["piece", "motifs"]].values.tolist()
    [['leaps', '2-9 = 1-8']]
    """
    if top < 1:
        raise MelogramError(f"top must be 1 or more, not {top!r}")
    measures, rows = ncd.measures(viewpoint, method, transforms, seed), []
    with working(jobs, progress):
        asked, pieces = corpus_of(query, voice), with_labels(corpus_of(source, voice), labels)
        ncd.check_size(len(asked), len(pieces))
        ones, others = np.indices((len(asked), len(pieces))).reshape(2, -1)
        found = [ncd.between([*asked, *pieces], it, ones, others + len(asked)) for it in measures]
        for tune, own in zip(asked, np.mean(found, axis=0).reshape(len(asked), -1), strict=True):
            order = [(pieces[at], own[at]) for at in np.argsort(own, kind="stable")[: top + 1]]
            itself = (tune.name, tune.pitches.tolist())
            order = [it for it in order if (it[0].name, it[0].pitches.tolist()) != itself]
            rows += [
                (tune.name, rank, it.name, it.label, distance, neighbours.shared_motifs(tune, it))
                for rank, (it, distance) in enumerate(order[:top], 1)
            ]
    return pd.DataFrame(rows, columns=["query", "rank", "piece", "label", "distance", "motifs"])
