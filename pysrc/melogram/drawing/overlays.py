"""What is drawn above and below a staff: trees, brackets and strips of bits.

An overlay gives a `Band` for each system. Notes are known by their place in the piece.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.drawing.engraving import MARGIN, System
from melogram.drawing.shapes import (
    FAINT,
    INK,
    PALETTE,
    Bracket,
    Group,
    Label,
    Line,
    Shape,
    box,
    spans,
)
from melogram.drawing.trees import DOUBTFUL, Tree, node_text
from melogram.models.trees import Node, is_of_moves

_LEVEL, _LEAF, _LANE, _STRIP = 17.0, 15.0, 15.0, 30.0
# A strip is full at so many bits.
FULL_STRIP = 10.0


class Band(NamedTuple):
    """Some groups that lie between 0 and `height`, which is negative if they rise from 0."""

    height: float
    groups: list[Group]


class Places:
    """Where each note is: its system, and its x."""

    def __init__(self, systems: list[System]) -> None:
        self.rights = [system.right for system in systems]
        self.of = {
            note: (at, x)
            for at, system in enumerate(systems)
            for staff in system.staves
            for note, x in staff.places.items()
        }

    def stretches(
        self, start: tuple[int, float], end: tuple[int, float]
    ) -> Iterator[tuple[int, float, float]]:
        """What lies between two places, system by system."""
        for at in range(start[0], end[0] + 1):
            low = start[1] if at == start[0] else MARGIN + 30
            yield at, low, end[1] if at == end[0] else self.rights[at] + 4


def _is_leaf(node: Node) -> bool:
    """A rule that only writes one symbol is drawn as that symbol."""
    return node.end - node.begin == 1 and all(it.label is None for it in node.children)


def tree(
    parse: Tree, notes: Ints, places: Places, kind: str = "", data: Mapping[str, object] = {}
) -> dict[int, Band]:
    """`notes` are those of the melody that was parsed."""
    nodes, ahead, reach = [], [parse.root], is_of_moves(parse.root)
    while ahead:
        nodes.append(node := ahead.pop())
        ahead += [it for it in node.children if it.end > it.begin and not _is_leaf(node)]
    found: dict[int, list[Group]] = defaultdict(list)
    spots: dict[Node, tuple[tuple[int, float], float]] = {}
    tops: dict[int, float] = defaultdict(float)
    for node in reversed(nodes):
        lit = {**data, "notes": spans(notes[node.begin : node.end + reach].tolist())}
        if _is_leaf(node):
            spots[node] = (place := places.of[int(notes[node.begin])]), -_LEAF
            leaf = _leaf(node, notes, places)
            found[place[0]].append(Group(leaf, f"{kind} leaf", lit | {"leaf": notes[node.begin]}))
            tops[place[0]] = min(tops[place[0]], -_LEAF)
            continue
        below = [spots[child] for child in node.children if child in spots]
        y = min(height for _, height in below) - _LEVEL
        name = node_text(node) if node is not parse.root else f"p = {parse.posterior:.2g}"
        colour = FAINT if node.posterior < DOUBTFUL else INK
        parts = list(places.stretches(below[0][0], below[-1][0]))
        home, low, high = max(parts, key=lambda part: part[2] - part[1])
        spots[node] = (home, (low + high) / 2), y - 11
        for at, low, high in parts:
            drops = "".join(f"M{x:.1f} {y}V{foot}" for (own, x), foot in below if own == at)
            shapes: list[Shape] = [Line(f"M{low:.1f} {y}H{high:.1f}{drops}", 1.0, colour)]
            # Nothing stands beside a root.
            room = 20 * (node is parse.root and high < places.rights[at] - 20)
            texts = [name, node.label or ""] * (at == home)
            shapes += _fitting(texts, low - room, high + room, y - 3, colour)
            tip = f"{name}, posterior {node.posterior:.2f}"
            found[at].append(Group(shapes, f"{kind} node", lit, tip))
            tops[at] = min(tops[at], y - 13)
    return {at: Band(tops[at], groups) for at, groups in found.items()}


def _fitting(texts: list[str], low: float, high: float, y: float, colour: str) -> list[Shape]:
    """The first of some texts that has room."""
    labels = (Label(text, (low + high) / 2, y, 9, colour) for text in texts)
    return [*islice((label for label in labels if label.width <= high - low + 12), 1)]


def _leaf(node: Node, notes: Ints, places: Places) -> list[Shape]:
    """Its symbol, smaller where notes are close; and a tick that points at the note."""
    system, x = places.of[int(notes[node.begin])]
    beside = (places.of[int(it)] for it in notes[max(node.begin - 1, 0) : node.begin + 2])
    room = min(
        (abs(other - x) for own, other in beside if own == system and other != x), default=99
    )
    text = (node.children or [node])[0].symbol.strip("()").partition(",")[0]
    label = Label(text, x, -5, 9)
    label = label._replace(size=round(9 * min((room - 1) / label.width, 1), 1))
    tick = Line(f"M{x:.1f} {-3 if label.size >= 5.5 else -_LEAF}V0", 0.8, FAINT)
    return [tick, label] if label.size >= 5.5 else [tick]


def brackets(found: Sequence[Bracket], notes: Ints, places: Places) -> dict[int, Band]:
    """Inner ones lie nearer to the notes. `notes` are those of the voice."""
    groups: dict[int, list[Group]] = defaultdict(list)
    lanes: dict[int, list[list[tuple[float, float]]]] = defaultdict(list)
    for bracket in sorted(found, key=lambda it: it.last - it.first):
        start, end = (places.of[int(notes[it])] for it in (bracket.first, bracket.last))
        data = {
            "rule": bracket.name,
            "notes": spans(notes[bracket.first : bracket.last + 1].tolist()),
        }
        colour = PALETTE[bracket.rule % (len(PALETTE) - 1)]
        for at, low, high in places.stretches(start, end):
            # Brackets that share a note meet at it, and must be seen to be two.
            low, high = (low + 1.5, high - 1.5) if high - low > 4 else (low - 3, high + 3)
            taken = lanes[at]
            met = [n for n, lane in enumerate(taken) if any(a < high and low < b for a, b in lane)]
            taken += [[]] * ((lane := max(met, default=-1) + 1) == len(taken))
            taken[lane].append((low, high))
            y = lane * _LANE + 5
            path = f"M{low:.1f} {y - 4 * (at == start[0])}V{y}H{high:.1f}v{-4 * (at == end[0])}"
            whole = f"{bracket.name} {bracket.transform}".strip()
            texts = [whole, bracket.name + "*" * bool(bracket.transform)]
            shapes = [Line(path, 1.6, colour), *_fitting(texts, low + 6, high - 6, y + 9.5, INK)]
            groups[at].append(Group(shapes, "rule", data, whole))
    return {at: Band(len(lanes[at]) * _LANE + 2, groups[at]) for at in groups}


def strip(name: str, bits: Floats, notes: Ints, places: Places, colour: str) -> dict[int, Band]:
    """A column for each note of a voice."""
    found: dict[int, list[Group]] = {}
    for note, value in zip(notes.tolist(), bits.tolist(), strict=True):
        at, x = places.of[note]
        if at not in found:
            base = Line(f"M{MARGIN} {_STRIP}H{places.rights[at]:.1f}", 0.5, FAINT)
            short = name if len(name) <= 11 else name[:10] + "…"
            found[at] = [Group([base, Label(short, MARGIN - 4, _STRIP, 9, INK, "end")], title=name)]
        height = float(np.clip(value / FULL_STRIP, 0.02, 1)) * (_STRIP - 3)
        column = box(x - 3, _STRIP - height, 6, height, colour)
        found[at].append(Group([column], "bits", {"note": note}, f"{name}: {value:.2f} bits"))
    return {at: Band(_STRIP + 2, groups) for at, groups in found.items()}
