"""The rules of a straight-line grammar under the notes, as a figure."""

from matplotlib.axes import Axes

from melogram.drawing.figures import draw
from melogram.drawing.sheets import Over, Sheet
from melogram.exceptions import MelogramError
from melogram.tasks.compressing.compression import Compression
from melogram.tasks.options import documented


@documented
def plot_rules(grammar: Compression, ax: Axes | None = None, *, over: Over = "roll") -> Axes:
    """Draw the hierarchy of a straight-line grammar's rules, as brackets under each voice.

    Parameters
    ----------
    grammar
        The grammar of one piece, as `compress` returns it. A grammar of several pieces or of bytes
        cannot be drawn, nor can one from `load_grammar`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import melogram as mg
    >>> grammar = mg.compress([60, 62, 64] * 3)
    >>> mg.save_figure(mg.plot_rules(grammar), "rules.svg")
    """
    if grammar.source is None:
        raise MelogramError("rules can be drawn only for one piece, as it comes from compress")
    sheet = Sheet(grammar.source, None, over)
    sheet.add_brackets(grammar.brackets())
    return draw(sheet.whole(), ax)
