"""A dendrogram of the distances between tunes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes

from melogram.drawing.plots import axes, plain
from melogram.drawing.shapes import PALETTE
from melogram.exceptions import LimitError

if TYPE_CHECKING:
    import pandas as pd

_MAX_LEAVES = 2000


def plot_dendrogram(
    distances: "pd.DataFrame", labels: Mapping[str, Any] | None = None, ax: Axes | None = None
) -> Axes:
    """The tunes of `distances`, joined by average linkage, each perhaps with its label."""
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
