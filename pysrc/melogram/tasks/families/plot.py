"""A dendrogram of the distances between tunes."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes

from melogram.drawing.plots import axes, plain
from melogram.drawing.shapes import PALETTE
from melogram.exceptions import LimitError
from melogram.libraries import pd
from melogram.tasks.options import documented

_MAX_LEAVES = 2000


@documented
def plot_dendrogram(
    distances: "pd.DataFrame", labels: Mapping[str, Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a dendrogram of some tunes, joined by average linkage.

    Parameters
    ----------
    distances
        A table from `distances`, of 2 to 2,000 tunes.
    labels
        A dict or a Series from the tunes' names to their labels. A tune's label is written after
        its name, and sets its colour.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import melogram as mg
    >>> tunes = {"a": [60, 62, 64] * 3, "b": [60, 62, 64] * 4, "c": [60, 55] * 5}
    >>> ax = mg.plot_dendrogram(mg.distances(tunes, viewpoint="interval"))
    >>> mg.save_figure(ax, "dendrogram.svg")
    """
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if not 2 <= len(distances) <= _MAX_LEAVES:
        raise LimitError(
            f"a dendrogram has from 2 to {_MAX_LEAVES:,} tunes, not {len(distances):,}"
        )
    own = [dict(labels if labels is not None else {}).get(name) for name in distances.index]
    names = [
        plain(it if to is None else f"{it}: {to}")
        for it, to in zip(distances.index, own, strict=True)
    ]
    ax = axes(ax, 7, 1 + 0.15 * len(names))
    links = hierarchy.linkage(squareform(distances.to_numpy()), "average")
    style = {"orientation": "left", "leaf_font_size": 8, "link_color_func": lambda _: "0.25"}
    order = hierarchy.dendrogram(links, labels=names, ax=ax, **style)["leaves"]
    families = list(dict.fromkeys(own[at] for at in order if own[at] is not None))
    for at, text in zip(order, ax.get_yticklabels(), strict=True):
        if own[at] is not None:
            text.set_color(PALETTE[families.index(own[at]) % 4])
    ax.spines[["top", "left", "right"]].set_visible(False)
    ax.set_xlabel("normalised compression distance")
    return ax
