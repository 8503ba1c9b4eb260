"""Drawings as plain values, in pixels from the top left. SVG and matplotlib both show them."""

import html
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from melogram.drawing.tables import printable

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
INK, FAINT = "#000000", "#6b6b6b"
FONT = "DejaVu Sans, Verdana, sans-serif"
# A character's width, as a fraction of the font's size.
CHARACTER = 0.62


class Bracket(NamedTuple):
    """One use of a rule, over the notes `first` to `last` of a voice, counted from 0."""

    rule: int
    name: str
    piece: str
    voice: int
    first: int
    last: int
    transform: str


class Line(NamedTuple):
    """SVG path data, placed at `x, y` and scaled. With a `width` of 0 it is filled."""

    path: str
    width: float = 1.0
    colour: str = INK
    x: float = 0.0
    y: float = 0.0
    scale: float = 1.0
    flipped: bool = False


class Label(NamedTuple):
    """A piece of text. `y` is its baseline, and `anchor` is 'start', 'middle' or 'end'."""

    text: str
    x: float
    y: float
    size: float = 10.0
    colour: str = INK
    anchor: str = "middle"

    @property
    def width(self) -> float:
        """An estimate of the text's width in pixels."""
        return len(self.text) * self.size * CHARACTER


Shape = Line | Label


class Group(NamedTuple):
    """Shapes that belong together, moved down by `dy`.

    In SVG, `kind` becomes the group's class, `data` its data attributes and `title` its tooltip.
    """

    shapes: list[Shape]
    kind: str = ""
    data: Mapping[str, object] = {}
    title: str = ""
    dy: float = 0.0


class Drawing(NamedTuple):
    """A complete picture, with its size in pixels."""

    width: float
    height: float
    groups: list[Group]


def box(x: float, y: float, width: float, height: float, colour: str = INK) -> Line:
    """Return a filled rectangle whose top left corner is at (x, y)."""
    return Line(f"M{x:.1f} {y:.1f}h{width:.1f}v{height:.1f}h{-width:.1f}z", 0.0, colour)


def spans(notes: Iterable[int]) -> str:
    """Format a set of note indices as inclusive ranges, such as '3-7 9-9'."""
    runs: list[list[int]] = []
    for note in sorted(set(notes)):
        if runs and runs[-1][1] == note - 1:
            runs[-1][1] = note
        else:
            runs.append([note, note])
    return " ".join(f"{low}-{high}" for low, high in runs)


def _text(raw: object) -> str:
    return html.escape(printable(str(raw)))


class Glyphs(dict[str, int]):
    """Numbers the glyph outlines of a page, so that each is defined once and then referred to."""

    def definitions(self) -> str:
        """Return the SVG <defs> element that defines every glyph used so far."""
        paths = (f'<path id="g{at}" d="{_text(path)}"/>' for path, at in self.items())
        return f"<defs>{''.join(paths)}</defs>"


def _element(shape: Shape, glyphs: Glyphs | None) -> str:
    colour = "" if shape.colour == INK else f' color="{shape.colour}"'
    if isinstance(shape, Label):
        anchor = f' text-anchor="{shape.anchor}"' * (shape.anchor != "start")
        place = f'x="{shape.x:.1f}" y="{shape.y:.1f}" font-size="{shape.size:g}"'
        fill = f' fill="{shape.colour}"' * bool(colour)
        return f"<text {place}{anchor}{fill}>{_text(shape.text)}</text>"
    paint = f'{colour} fill="currentColor"' * bool(colour)
    if shape.width:
        paint = f'{colour} fill="none" stroke="currentColor" stroke-width="{shape.width:g}"'
    if (shape.x, shape.y, shape.scale) != (0, 0, 1):
        down = -shape.scale if shape.flipped else shape.scale
        paint += (
            f' transform="matrix({shape.scale:.5g} 0 0 {down:.5g} {shape.x:.1f} {shape.y:.1f})"'
        )
    if shape.flipped and glyphs is not None:
        return f'<use href="#g{glyphs.setdefault(shape.path, len(glyphs))}"{paint}/>'
    return f'<path d="{_text(shape.path)}"{paint}/>'


def svg(drawing: Drawing, glyphs: Glyphs | None = None) -> str:
    """Render a drawing as SVG.

    With `glyphs`, it refers to outlines that the enclosing page must define. Without, it is a
    self-contained picture on a white background.
    """
    width, height = f"{drawing.width:.0f}", f"{drawing.height:.0f}"
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>' * (glyphs is None)]
    for shapes, kind, data, title, dy in drawing.groups:
        marks = f' class="{kind}"' * bool(kind) + f' transform="translate(0 {dy:.1f})"' * bool(dy)
        marks += "".join(f' data-{name}="{_text(value)}"' for name, value in data.items())
        tip = f"<title>{_text(title)}</title>" * bool(title)
        parts.append(f"<g{marks}>{tip}{''.join(_element(it, glyphs) for it in shapes)}</g>")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'color="{INK}" fill="currentColor" font-family="{FONT}" style="max-width:100%">'
        f"{''.join(parts)}</svg>"
    )
