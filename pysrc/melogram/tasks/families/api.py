"""Distances between tunes, and tune families."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.exceptions import MelogramError
from melogram.scores.labels import Labels, with_labels
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.tasks.compressing.transforms import Transforms
from melogram.tasks.families import distances as ncd
from melogram.tasks.families import neighbours
from melogram.tasks.families.neighbours import Combine
from melogram.tasks.options import documented
from melogram.tasks.session import corpus_of, working
from melogram.viewpoints import Given

if TYPE_CHECKING:
    import pandas as pd

Viewpoints = Given | Sequence[Given] | None


def _tables(pieces: Sequence[Piece], measures: list[ncd.Measure], columns: Ints) -> list[Floats]:
    pairs = ncd.pairs_of(len(pieces), columns)
    return [ncd.matrix(len(pieces), columns, ncd.between(pieces, it, *pairs)) for it in measures]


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
    """The normalised compression distance of every two pieces: symmetric, and 0 on the diagonal.

    Parameters
    ----------
    viewpoint
        One or more, whose distances are averaged. 'thesis' stands for Humphreys's eight.
    method
        One of `compress`; `ppm`; or `align`, which codes one tune as a variant of the other. It is
        `zz` if a viewpoint is given. With no option at all, `align` and `zz` are averaged.
    transforms, voice, seed, jobs, progress
        As for `compress`.

    Examples
    --------
    >>> tune = [60, 62, 64, 65, 67, 72, 71, 67, 69, 60]
    >>> tunes = {"a": tune, "b": tune, "c": [60, 55] * 5}
    >>> distances(tunes, viewpoint="pitch")["a"].round(2).tolist()
    [0.0, 0.36, 1.0]
    """
    import pandas as pd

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
    combine: Combine = "sum",
    viewpoint: Viewpoints = None,
    method: str | None = None,
    transforms: Transforms = False,
    voice: Voice = "top",
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Give each piece the label of the nearest other piece that has one.

    Parameters
    ----------
    combine
        How several distances decide: by their sum, by a vote that each weighs with its success on
        the other tunes, or by the thesis's vote, which counts the tune itself too.
    viewpoint
        What is compressed, or thesis for Humphreys's eight viewpoints. It may be a list.
    method
        One of compress, ppm or align; by default, align with zz.

    Returns
    -------
    A row for each piece. `attrs["accuracy"]` is the leave-one-out accuracy on the labelled ones.
    """
    import pandas as pd

    measures = ncd.measures(viewpoint, method, transforms, seed)
    with working(jobs, progress):
        pieces = with_labels(corpus_of(source, voice), labels)
        tables = _tables(pieces, measures, neighbours.labelled(pieces, combine))
    table = pd.DataFrame(neighbours.classify(pieces, tables, combine))
    table.attrs["accuracy"] = float((table["label"] == table["predicted"]).sum() / len(tables[0].T))
    return table


def confusion(classified: "pd.DataFrame") -> "pd.DataFrame":
    """From `classify`: how many tunes of each label (a row) were given each label (a column)."""
    import pandas as pd

    table = pd.crosstab(classified["label"], classified["predicted"])
    return table.reindex(columns=table.index, fill_value=0).rename_axis(columns="predicted")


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
    """The `top` pieces of a source that are nearest to each query, and the motifs that they share.

    `motifs` gives each as notes of the query and of the piece. The options are those of `classify`.
    """
    import pandas as pd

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
