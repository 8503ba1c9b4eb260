"""Parse trees over the notes, as a figure."""

from matplotlib.axes import Axes

from melogram.drawing import overlays, sheets
from melogram.drawing.figures import draw
from melogram.drawing.shapes import Drawing, Group, Label
from melogram.drawing.sheets import Over
from melogram.exceptions import MelogramError
from melogram.tasks.options import documented
from melogram.tasks.parsing.parses import Parse, Parses


@documented
def plot_tree(
    parses: Parse | Parses | list[Parses], ax: Axes | None = None, *, over: Over = "notation"
) -> Axes:
    """Draw parse trees over their notes, one below another.

    Parameters
    ----------
    parses
        A `Parse`, a `Parses` or an `Analyses`, with 1 to 100 trees in all.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import melogram as mg
    >>> analyses = mg.parse([60, 62, 64], uniform=True, unit="melody")
    >>> mg.save_figure(mg.plot_tree(analyses), "tree.svg")
    """
    some = [parses] if isinstance(parses, Parse) else parses
    each = [it for item in some for it in ([item] if isinstance(item, Parse) else item)]
    if not 1 <= len(each) <= 100:
        raise MelogramError(f"a figure holds from 1 to 100 trees, not {len(each):,}")
    groups, y, width = list[Group](), 0.0, 0.0
    for parse in each:
        drawing, relative = sheets.tree_sheet(parse.tree, over).whole(), parse.relative_probability
        words = f"{parse.melody.place}, parse {parse.rank}"
        if legend := overlays.legend([parse.tree]):
            words += f" ({legend})"
        elif relative:
            words += f", RP {relative:.3g}"
        title = Label(words, 4, y + 12, 10, anchor="start")
        groups += [Group([title]), *(it._replace(dy=it.dy + y + 14) for it in drawing.groups)]
        y, width = y + drawing.height + 14, max(width, drawing.width, title.width + 8)
    return draw(Drawing(width, y, groups), ax)
