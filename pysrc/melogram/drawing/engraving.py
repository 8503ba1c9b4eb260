"""Laying a piece out in systems: as notation (by verovio), a piano roll, or rows of symbols.

Each staff is kept separate from the others, so that analyses can be drawn between the staves.
"""

import re
from dataclasses import dataclass, field, replace
from importlib import resources
from xml.etree import ElementTree

import numpy as np

from melogram.drawing.musicxml import musicxml
from melogram.drawing.shapes import FAINT, Group, Label, Line, Shape, box
from melogram.exceptions import LimitError
from melogram.scores import pitch
from melogram.scores.piece import Piece

MAX_NOTES = 20_000
MARGIN = 74.0
# Pixels to one of verovio's units, of which a space of the staff has 180.
_SCALE = 1 / 24
_HEAD = 4.7
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_OPTIONS = {
    **dict.fromkeys(("header", "footer"), "none"),
    **dict.fromkeys((f"pageMargin{it}" for it in ("Left", "Right", "Top", "Bottom")), 0),
    **dict.fromkeys(("adjustPageHeight", "svgRemoveXlink", "svgFormatRaw", "breaksNoWidow"), True),
    "systemMaxPerPage": 1,
    "pageHeight": 60_000,
    "spacingStaff": 48,
    "spacingLinear": 0.3,
    "spacingNonLinear": 0.55,
    "minLastJustification": 0.6,
}


@dataclass
class Staff:
    """One voice's staff in one system, in pixels.

    `middle` is the y of its centre line, and all its shapes lie between `top` and `bottom`. The
    first of the `groups` has the shapes that belong to no note. `places` maps the index of each
    note that begins on this staff to its x.
    """

    voice: int
    middle: float
    top: float
    bottom: float
    groups: list[Group] = field(default_factory=lambda: [Group([])])
    places: dict[int, float] = field(default_factory=dict)


@dataclass
class System:
    """One line of the score. Its staves run from x = MARGIN to x = `right`."""

    right: float
    staves: list[Staff]


def check_size(piece: Piece) -> None:
    """Raise LimitError if a piece has too many notes to engrave."""
    if len(piece) > MAX_NOTES:
        raise LimitError(f"{piece.place} has over {MAX_NOTES:,} notes, too many to engrave")


def notation(piece: Piece, width: float) -> list[System]:
    """Engrave a piece. A staff that only rests through a system is left out of it."""
    import verovio

    check_size(piece)
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    toolkit.setResourcePath(str(resources.files("verovio") / "data"))
    toolkit.setOptions(_OPTIONS | {"pageWidth": round((width - MARGIN - 12) / _SCALE / 10)})
    # None of the user's text goes through verovio.
    blank = replace(piece, name="", title="", voices=dict.fromkeys(piece.voices, ""))
    toolkit.loadData(musicxml(blank).decode())
    pages = (toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount()))
    systems = (_Page(page, list(piece.voices)).system() for page in pages)
    return [system for system in systems if system.staves]


class _Page:
    """Converts verovio's SVG of one system into shapes, sorted by staff and by note."""

    def __init__(self, page: str, voices: list[int]) -> None:
        root = ElementTree.fromstring(page)
        self.glyphs = {f"#{it.get('id')}": it[0].get("d", "") for it in root.iterfind("{*}defs/*")}
        self.measures = root.findall(".//{*}g[@class='measure']")
        lines = [
            _numbers(staff[0].get("d", ""))
            for measure in self.measures
            for staff in measure.iterfind("{*}g[@class='staff']")
        ]
        self.left, self.right = lines[0][0], lines[-1][2]
        self.staves = [
            Staff(voice, middle := (line[1] + 360) * _SCALE, middle - 27, middle + 28)
            for voice, line in zip(voices, lines, strict=False)
        ]

    def system(self) -> System:
        for measure in self.measures:
            staves = iter(self.staves)
            for child in measure:
                if child.get("class") == "staff":
                    self._take(child, staff := next(staves), staff.groups[0])
                elif child.get("class") != "mNum":
                    for path in child.iterfind(".//{*}path"):
                        y = _numbers(path.get("d", ""))[1] * _SCALE
                        staff = min(self.staves, key=lambda it: abs(it.middle - y))
                        self._take(path, staff, staff.groups[0])
        sounding = [staff for staff in self.staves if len(staff.groups) > 1]
        return System(self._x(self.right), sounding)

    def _x(self, x: float) -> float:
        return MARGIN + (x - self.left) * _SCALE

    def _take(self, element: ElementTree.Element, staff: Staff, group: Group) -> None:
        """Add the shapes of an SVG element to `group`, starting a new group for each note."""
        tag, get = element.tag.partition("}")[2], element.get
        if tag == "g":
            if note_id := re.fullmatch(r"n(\d+)(-\d+)?", get("id", "") * (get("class") == "note")):
                staff.groups.append(group := Group([], "note", {"note": int(note_id[1])}))
                if not note_id[2] and (head := element.find(".//{*}use")) is not None:
                    x = _numbers(head.get("transform", ""))[0]
                    staff.places[int(note_id[1])] = self._x(x) + _HEAD
            for child in element:
                self._take(child, staff, group)
        elif tag == "use":
            x, y, scale, _ = _numbers(get("transform", ""))
            outline = self.glyphs[get("href", "")]
            group.shapes.append(
                Line(outline, 0.0, x=self._x(x), y=y * _SCALE, scale=scale * _SCALE, flipped=True)
            )
            self._reach(staff, [y - 200, y + 150])
        elif path := _outline(tag, element):
            points = _numbers(path)
            xs, ys = (self._x(it) for it in points[::2]), (it * _SCALE for it in points[1::2])
            moved = re.sub(
                r"-?[\d.]+[ ,]-?[\d.]+", lambda _: f"{next(xs):.1f} {next(ys):.1f}", path
            )
            stroked = "C" not in path and tag in ("path", "polyline")
            width = float(get("stroke-width", "18")) * _SCALE * stroked
            group.shapes.append(Line(moved, round(width, 2)))
            self._reach(staff, points[1::2])

    @staticmethod
    def _reach(staff: Staff, heights: list[float]) -> None:
        """Extend a staff's top and bottom to include some heights, given in verovio's units."""
        staff.top = min(staff.top, min(heights) * _SCALE)
        staff.bottom = max(staff.bottom, max(heights) * _SCALE)


def _numbers(text: str) -> list[float]:
    return list(map(float, _NUMBER.findall(text)))


def _outline(tag: str, element: ElementTree.Element) -> str:
    """Convert an SVG element to path data whose numbers are all absolute (x, y) pairs."""
    if tag in ("polygon", "polyline"):
        return "M" + " L".join(element.get("points", "").split()) + "Z" * (tag == "polygon")
    if tag == "ellipse":
        x, y, r = (float(element.get(it, 0)) for it in ("cx", "cy", "rx"))
        halves = (
            f"C{x - s * r},{y - s * 1.33 * r} {x + s * r},{y - s * 1.33 * r} {x + s * r},{y}"
            for s in (1, -1)
        )
        return f"M{x - r},{y} " + " ".join(halves)
    return element.get("d", "") if tag == "path" else ""


def piano_roll(piece: Piece, width: float) -> list[System]:
    """Draw a piece as a piano roll: a single system, with one panel for each voice."""
    notes, staves = piece.notes, []
    start, end = notes["onset"].min(), (notes["onset"] + notes["duration"]).max()
    x_scale = (width - MARGIN - 16) / max(end - start, 1e-9)
    xs = MARGIN + 4 + (notes["onset"] - start) * x_scale
    bars, firsts = np.unique(notes["bar"][np.argsort(xs, kind="stable")], return_index=True)
    ticks = list(zip(bars.tolist(), np.sort(xs)[firsts].tolist(), strict=True))[
        :: len(bars) // 30 + 1
    ]
    for voice in piece.voices:
        members = np.flatnonzero(notes["voice"] == voice)
        low, high = int(notes["pitch"][members].min()), int(notes["pitch"][members].max())
        row = min(6.0, 110 / (high - low + 1))
        height = (high - low + 1) * row
        frame: list[Shape] = [Line(f"M{MARGIN} -2V{height + 2:.1f}H{width - 12}", 0.6, FAINT)]
        for midi in {low, high} if height > 20 else {low}:
            name = pitch.name(midi, int(notes["step"][members][notes["pitch"][members] == midi][0]))
            frame.append(Label(name, MARGIN - 3, (high - midi + 0.5) * row + 3, 8, FAINT, "end"))
        frame += [Label(str(bar), x, height + 12, 8, FAINT) for bar, x in ticks if len(bars) > 1]
        staff = Staff(voice, height / 2, -4, height + 14, [Group(frame)])
        for note in members.tolist():
            length = max(notes["duration"][note] * x_scale - 1, 0.6)
            shape = box(xs[note], (high - notes["pitch"][note]) * row, length, row)
            staff.groups.append(Group([shape], "note", {"note": note}))
            staff.places[note] = float(xs[note])
        staves.append(staff)
    return [System(width - 12, staves)]


def symbol_rows(piece: Piece, width: float) -> list[System]:
    """Set a sequence of symbols as text, evenly spaced, with a line at each new bar."""
    check_size(piece)
    labels = [Label(str(symbol), 0, 12, 12) for symbol in piece]
    spacing = min(max([label.width + 14 for label in labels] + [44]), width - MARGIN - 12)
    in_a_row, bars, systems = int((width - MARGIN - 12) // spacing), piece.notes["bar"], []
    for first in range(0, len(labels), in_a_row):
        staff = Staff(piece.top, 8, -2, 18)
        for at, label in enumerate(labels[first : first + in_a_row], first):
            staff.places[at] = x = MARGIN + (at - first + 0.5) * spacing
            staff.groups.append(Group([label._replace(x=x)], "note", {"note": at}))
            if at > first and bars[at] != bars[at - 1]:
                staff.groups[0].shapes.append(Line(f"M{x - spacing / 2:.1f} 0V16", 0.6, FAINT))
        systems.append(System(MARGIN + len(staff.places) * spacing, [staff]))
    return systems
