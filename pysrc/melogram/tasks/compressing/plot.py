"""The rules of a straight-line grammar under the notes, as a figure."""

from matplotlib.axes import Axes

from melogram.drawing.figures import draw
from melogram.drawing.sheets import Over, Sheet
from melogram.exceptions import MelogramError
from melogram.tasks.compressing.compression import Compression


def plot_rules(grammar: Compression, ax: Axes | None = None, *, over: Over = "roll") -> Axes:
    """The hierarchy of one piece's rules under each voice, as a piano 'roll' or 'notation'."""
    if grammar.source is None:
        raise MelogramError("rules can be drawn only for one piece, as it comes from compress")
    sheet = Sheet(grammar.source, None, over)
    sheet.add_brackets(grammar.brackets())
    return draw(sheet.whole(), ax)
