"""Parse trees over the notes, as a figure."""

from matplotlib.axes import Axes

from melogram.drawing import sheets
from melogram.drawing.figures import draw
from melogram.drawing.shapes import Drawing, Group, Label
from melogram.drawing.sheets import Over
from melogram.exceptions import MelogramError
from melogram.tasks.parsing.parses import Parse, Parses


def plot_tree(
    parses: Parse | Parses | list[Parses], ax: Axes | None = None, *, over: Over = "notation"
) -> Axes:
    """A parse over its notes, as 'notation' or a piano 'roll'. Several go one below another."""
    some = [parses] if isinstance(parses, Parse) else parses
    each = [it for item in some for it in ([item] if isinstance(item, Parse) else item)]
    if not 1 <= len(each) <= 100:
        raise MelogramError(f"a figure holds from 1 to 100 trees, not {len(each):,}")
    groups, y, width = list[Group](), 0.0, 0.0
    for parse in each:
        drawing, relative = sheets.tree_sheet(parse.tree, over).whole(), parse.relative_probability
        words = f"{parse.melody.place}, parse {parse.rank}"
        title = Label(
            words + (f", RP {relative:.3g}" if relative else ""), 4, y + 12, 10, anchor="start"
        )
        groups += [Group([title]), *(it._replace(dy=it.dy + y + 14) for it in drawing.groups)]
        y, width = y + drawing.height + 14, max(width, drawing.width, title.width + 8)
    return draw(Drawing(width, y, groups), ax)
