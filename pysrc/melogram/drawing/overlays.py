"""Analyses that are drawn above and below a staff: trees, brackets and information content.

Each overlay returns a mapping from a system's index to the `Band` to draw there. Its argument
`notes` maps a position in the melody to that note's index in the piece that is drawn.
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
from melogram.drawing.trees import DOUBTFUL, Tree, branches_of, node_text
from melogram.models.trees import STRUCTURAL, Node, is_of_moves

_LEVEL, _LEAF, _LANE, _STRIP = 17.0, 15.0, 15.0, 30.0
_BRANCH = 7.0
# The information content, in bits, at which a column reaches its full height.
FULL_STRIP = 10.0


class Band(NamedTuple):
    """A row of shapes between y = 0 and y = `height`, which is negative above a staff."""

    height: float
    groups: list[Group]


class Places:
    """The layout of the notes. `of` maps a note's index to its system's index and its x."""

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
        """Yield (system, left x, right x) for each system between two (system, x) positions."""
        for at in range(start[0], end[0] + 1):
            low = start[1] if at == start[0] else MARGIN + 30
            yield at, low, end[1] if at == end[0] else self.rights[at] + 4


def _is_leaf(node: Node) -> bool:
    """Tell whether a node is a terminal or a preterminal, both of which are drawn as a leaf."""
    return node.end - node.begin == 1 and all(it.label is None for it in node.children)


def tree(
    parse: Tree, notes: Ints, places: Places, kind: str = "", data: Mapping[str, object] = {}
) -> dict[int, Band]:
    """Draw a parse tree above its notes. `kind` and `data` are attached to each of its groups."""
    if parse.root.head is not None:
        return _headed_tree(parse, notes, places, kind, data)
    nodes, stack, reach = [], [parse.root], is_of_moves(parse.root)
    while stack:
        nodes.append(node := stack.pop())
        stack += [it for it in node.children if it.end > it.begin and not _is_leaf(node)]
    groups: dict[int, list[Group]] = defaultdict(list)
    spots: dict[Node, tuple[tuple[int, float], float]] = {}
    tops: dict[int, float] = defaultdict(float)
    for node in reversed(nodes):
        tags = {**data, "notes": spans(notes[node.begin : node.end + reach].tolist())}
        if _is_leaf(node):
            spots[node] = (place := places.of[int(notes[node.begin])]), -_LEAF
            leaf = _leaf(node, notes, places, named=parse.melody.symbol_table is None)
            groups[place[0]].append(Group(leaf, f"{kind} leaf", tags | {"leaf": notes[node.begin]}))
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
            drops = "".join(f"M{x:.1f} {y}V{foot}" for (system, x), foot in below if system == at)
            shapes: list[Shape] = [Line(f"M{low:.1f} {y}H{high:.1f}{drops}", 1.0, colour)]
            # Nothing stands beside a root.
            room = 20 * (node is parse.root and high < places.rights[at] - 20)
            texts = [name, node.label or ""] * (at == home)
            shapes += _fitting(texts, low - room, high + room, y - 3, colour)
            tip = f"{name}, posterior {node.posterior:.2f}"
            groups[at].append(Group(shapes, f"{kind} node", tags, tip))
            tops[at] = min(tops[at], y - 13)
    return {at: Band(tops[at], groups[at]) for at in groups}


def _headed_tree(
    parse: Tree, notes: Ints, places: Places, kind: str, data: Mapping[str, object]
) -> dict[int, Band]:
    """Mark each note's role, and draw a line up from it that joins the line of its parent."""
    groups: dict[int, list[Group]] = defaultdict(list)
    levels, tops = dict[int, int](), defaultdict[int, int](int)
    branches = branches_of(parse.root)
    for branch in branches:
        levels[branch.note] = branch.level
        ends = sorted(places.of[int(notes[it])] for it in (branch.note, branch.parent))
        colour = FAINT if branch.node.posterior < DOUBTFUL else INK
        tags = {**data, "notes": spans(notes[branch.node.begin : branch.node.end].tolist())}
        tip = f"{parse.roles[branch.note]}, posterior {branch.node.posterior:.2f}"
        for at, low, high in places.stretches(*ends):
            line = Line(f"M{low:.1f} {-_LEAF - _BRANCH * branch.level}H{high:.1f}", 1.0, colour)
            groups[at].append(Group([line], f"{kind} node", tags, tip))
            tops[at] = max(tops[at], branch.level)
    for note, (index, role) in enumerate(zip(notes.tolist(), parse.roles, strict=True)):
        (at, x), is_structural = places.of[index], role == STRUCTURAL
        level = levels.get(note, max(levels.values(), default=0) + 1)
        stem = f"M{x:.1f} {-2 if is_structural else -_LEAF + 2}V{-_LEAF - _BRANCH * level}"
        shapes: list[Shape] = [Line(stem, 1.8 if is_structural else 1.0)]
        shapes += [] if is_structural else [Label(_mark(role), x, -4, 8)]
        tags = {**data, "notes": spans([index]), "leaf": index}
        groups[at].append(Group(shapes, f"{kind} leaf", tags, role))
        tops[at] = max(tops[at], level)
    return {at: Band(-_LEAF - _BRANCH * tops[at] - 3, groups[at]) for at in groups}


def _mark(role: str) -> str:
    """Shorten a role to the initials of its words, or to the first two letters of its one word."""
    words = role.replace("_", " ").split()
    return "".join(word[0] for word in words).upper() if len(words) > 1 else role[:2].title()


def legend(parses: Sequence[Tree]) -> str:
    """Explain the marks of the roles in some trees. Trees with no heads have none."""
    roles = {role for it in parses if it.root.head is not None for role in it.roles} - {STRUCTURAL}
    return ", ".join(f"{_mark(role)} is {role}" for role in sorted(roles))


def _fitting(texts: list[str], low: float, high: float, y: float, colour: str) -> list[Shape]:
    """Return a label for the first text that fits between two x positions, if any does."""
    labels = (Label(text, (low + high) / 2, y, 9, colour) for text in texts)
    return [*islice((label for label in labels if label.width <= high - low + 12), 1)]


def _leaf(node: Node, notes: Ints, places: Places, *, named: bool) -> list[Shape]:
    """Draw a tick that points at a note, and its terminal symbol if there is room to read it.

    A chord symbol already stands below the tick, and is not `named` again.
    """
    system, x = places.of[int(notes[node.begin])]
    beside = (places.of[int(it)] for it in notes[max(node.begin - 1, 0) : node.begin + 2])
    room = min(
        (abs(other - x) for at, other in beside if at == system and other != x),
        default=99,
    )
    text = (node.children or [node])[0].symbol.strip("()").partition(",")[0]
    label = Label(text, x, -5, 9)
    label = label._replace(size=round(9 * min((room - 1) / label.width, 1), 1))
    named = named and label.size >= 5.5
    tick = Line(f"M{x:.1f} {-3 if named else -_LEAF}V0", 0.8, FAINT)
    return [tick, label] if named else [tick]


def brackets(occurrences: Sequence[Bracket], notes: Ints, places: Places) -> dict[int, Band]:
    """Draw a bracket under each occurrence of a rule, with the shorter ones nearer the staff."""
    groups: dict[int, list[Group]] = defaultdict(list)
    lanes: dict[int, list[list[tuple[float, float]]]] = defaultdict(list)
    for bracket in sorted(occurrences, key=lambda it: it.last - it.first):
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
            hit = [n for n, lane in enumerate(taken) if any(a < high and low < b for a, b in lane)]
            taken += [[]] * ((lane := max(hit, default=-1) + 1) == len(taken))
            taken[lane].append((low, high))
            y = lane * _LANE + 5
            path = f"M{low:.1f} {y - 4 * (at == start[0])}V{y}H{high:.1f}v{-4 * (at == end[0])}"
            whole = f"{bracket.name} {bracket.transform}".strip()
            texts = [whole, bracket.name + "*" * bool(bracket.transform)]
            shapes = [Line(path, 1.6, colour), *_fitting(texts, low + 6, high - 6, y + 9.5, INK)]
            groups[at].append(Group(shapes, "rule", data, whole))
    return {at: Band(len(lanes[at]) * _LANE + 2, groups[at]) for at in groups}


def strip(name: str, bits: Floats, notes: Ints, places: Places, colour: str) -> dict[int, Band]:
    """Draw a bar chart under a voice, with one column for each note's information in `bits`."""
    bands: dict[int, list[Group]] = {}
    for note, value in zip(notes.tolist(), bits.tolist(), strict=True):
        at, x = places.of[note]
        if at not in bands:
            base = Line(f"M{MARGIN} {_STRIP}H{places.rights[at]:.1f}", 0.5, FAINT)
            short = name if len(name) <= 11 else name[:10] + "…"
            bands[at] = [Group([base, Label(short, MARGIN - 4, _STRIP, 9, INK, "end")], title=name)]
        height = float(np.clip(value / FULL_STRIP, 0.02, 1)) * (_STRIP - 3)
        column = box(x - 3, _STRIP - height, 6, height, colour)
        bands[at].append(Group([column], "bits", {"note": note}, f"{name}: {value:.2f} bits"))
    return {at: Band(_STRIP + 2, groups) for at, groups in bands.items()}
