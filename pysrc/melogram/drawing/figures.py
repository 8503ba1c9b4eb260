"""Rendering a `Drawing` on matplotlib axes."""

import functools
from collections import defaultdict
from typing import Any

import numpy as np
from fontTools.pens.recordingPen import RecordingPen
from fontTools.svgLib.path import parse_path
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D

from melogram.drawing import plots
from melogram.drawing.shapes import Drawing, Label, Line

_PIXELS_PER_INCH = 110
_CODES = {"moveTo": Path.MOVETO, "lineTo": Path.LINETO, "qCurveTo": Path.CURVE3}
_CODES |= {"curveTo": Path.CURVE4, "closePath": Path.CLOSEPOLY}
_FONT = FontProperties(family="DejaVu Sans", size=10)


@functools.lru_cache(maxsize=1024)
def _path(data: str) -> Path:
    pen = RecordingPen()
    parse_path(data, pen)
    steps = [
        (_CODES[it], point)
        for it, points in pen.value
        if it in _CODES
        for point in points or [(0, 0)]
    ]
    return Path([point for _, point in steps], [code for code, _ in steps])


def _outline(shape: Line | Label, dy: float) -> Path:
    if isinstance(shape, Line):
        size = Affine2D().scale(shape.scale, -shape.scale if shape.flipped else shape.scale)
        return _path(shape.path).transformed(size.translate(shape.x, shape.y + dy))
    text = plots.plain(shape.text) or " "
    width, _, _ = text_to_path.get_text_width_height_descent(text, _FONT, ismath=False)
    left = width * {"start": 0, "middle": 0.5, "end": 1}[shape.anchor]
    size = Affine2D().translate(-left, 0).scale(shape.size / 10, -shape.size / 10)
    return TextPath((0, 0), text, prop=_FONT).transformed(size.translate(shape.x, shape.y + dy))


def draw(drawing: Drawing, ax: Axes | None) -> Axes:
    """Render a drawing on `ax`, or on new axes if that is None, and return the axes.

    Text is drawn as outlines, so that it scales with the notes on axes of any size.
    """
    ax = plots.axes(ax, drawing.width / _PIXELS_PER_INCH, drawing.height / _PIXELS_PER_INCH)
    by_style: dict[tuple[str, float], list[Path]] = defaultdict(list)
    for group in drawing.groups:
        for shape in group.shapes:
            width = shape.width if isinstance(shape, Line) else 0.0
            by_style[shape.colour, width].append(_outline(shape, group.dy))
    room = np.array(ax.get_position().size) * ax.figure.figure.get_size_inches()
    points = 72 * float(np.min(room / (drawing.width, drawing.height)))
    for (colour, width), paths in by_style.items():
        paint: Any = {"facecolors": "none" if width else colour, "edgecolors": colour}
        ax.add_collection(PathCollection(paths, linewidths=width * points * 1.2, **paint))
    ax.set(xlim=(0, drawing.width), ylim=(drawing.height, 0), aspect="equal")
    ax.set_axis_off()
    return ax
