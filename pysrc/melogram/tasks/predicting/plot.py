"""The information profile of a melody."""

from typing import Any

from matplotlib.axes import Axes

from melogram.drawing.plots import axes, legend, plain, tidy
from melogram.drawing.shapes import PALETTE
from melogram.exceptions import MelogramError
from melogram.libraries import pd
from melogram.tasks.options import documented

_DASHES = ("-", "--", ":", "-.")
_IDYOM = {"melody.name": "piece", "note.id": "note", "information.content": "information"}


@documented
def plot_information(table: "pd.DataFrame", ax: Axes | None = None) -> Axes:
    """Plot the information content of each note of one melody, with a line for each model.

    If the table numbers the phrases, a vertical line divides each from the next.

    Parameters
    ----------
    table
        A table from `surprise` or `Study.note_bits`, of one voice of one piece.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import melogram as mg
    >>> table = mg.surprise([60, 62, 64, 72], "i1gram", train=[60, 62, 64, 66])
    >>> mg.save_figure(mg.plot_information(table), "information.svg")
    """
    table = table.rename(columns=_IDYOM)
    if (
        len(table[[it for it in ("piece", "voice", "melody.id") if it in table]].drop_duplicates())
        != 1
    ):
        raise MelogramError("an information profile is of one melody: name one piece and one voice")
    ax, handles, models = axes(ax, 9, 3), [], list(dict.fromkeys(table["model"]))
    for at, model in enumerate(models):
        own = table[table["model"] == model]
        style: Any = {"ls": _DASHES[at % len(_DASHES)], "lw": 1.3}
        handles += ax.plot(
            own["note"], own["information"], color=PALETTE[at % len(PALETTE)], **style
        )
    if "phrase" in table:
        for note in own["note"][own["phrase"].diff().fillna(0) != 0]:
            ax.axvline(note - 0.5, color="0.8", lw=0.8, zorder=0)
    ax.set_ylim(bottom=0)
    ax.set_title(plain(table["piece"].iloc[0]), loc="left", fontsize="medium")
    legend(ax, handles, models)
    return tidy(ax, "note", "information in bits")
