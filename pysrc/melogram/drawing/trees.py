"""Parse trees in characters, or as plain SVG.

A tree is drawn from the top down, with the terminals and their notes along the bottom. One with
heads lies on its side, so that a whole melody fits a terminal.
"""

import html
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from melogram.drawing.tables import printable
from melogram.models.trees import Node
from melogram.scores import pitch
from melogram.scores.piece import Piece

# A constituent whose posterior probability is below this is marked as doubtful.
DOUBTFUL = 0.5
_GAP = 1
_CHARACTER, _LINE = 7.3, 40


class Tree(NamedTuple):
    """A tree over the notes of a melody, with the posterior probability of the whole of it.

    `roles` has the role of each note.
    """

    root: Node
    melody: Piece
    posterior: float
    roles: Sequence[str] = ()


class _Box(NamedTuple):
    """A node's lines of text, centred on a column, in a row counted from the top."""

    lines: list[str]
    centre: int
    row: int


def _text(node: Node, tree: Tree) -> list[str]:
    if node.label is None:
        if tree.melody.symbol_table is not None:
            return [node.symbol]
        spelling = tree.melody.notes[["pitch", "step"]][node.begin].tolist()
        return [node.symbol, pitch.name(*spelling)]
    return [node_text(node) + "?" * (node.posterior < DOUBTFUL)]


def node_text(node: Node) -> str:
    """Return a node's caption. The symbol i(5), expanded by the rule pass, is shown as 5:pass."""
    name, bracket, arguments = node.symbol.partition("(")
    shown = arguments[:-1] if bracket and len(name) == 1 else node.symbol
    return f"{shown}:{node.label}".rstrip(":")


def _lay_out(root: Node, tree: Tree) -> tuple[dict[Node, _Box], int]:
    """Return the box of each node, and the tree's width in characters.

    Every subtree gets columns of its own, so that no two captions can overlap.
    """
    nodes = list(root.walk())
    lines = {node: [printable(line) for line in _text(node, tree)] for node, _ in nodes}
    left, right, centre = dict[Node, int](), dict[Node, int](), dict[Node, int]()
    starts = {}
    for node, _ in reversed(nodes):
        # Extents are measured from the subtree's own centre.
        edge, places = 0, []
        for child in node.children:
            places.append(edge + left[child])
            edge += left[child] + right[child] + 1 + _GAP
        middle, half = (places[0] + places[-1]) // 2 if places else 0, max(map(len, lines[node]))
        starts[node] = [place - middle for place in places]
        left[node] = max(middle, half // 2)
        right[node] = max(edge - _GAP - 1 - middle, (half - 1) // 2)
    centre[root] = left[root]
    bottom = max(depth for _, depth in nodes)
    boxes = {}
    for node, depth in nodes:
        centre |= {
            child: centre[node] + at for child, at in zip(node.children, starts[node], strict=True)
        }
        boxes[node] = _Box(lines[node], centre[node], bottom if node.label is None else depth)
    return boxes, left[root] + right[root] + 1


def _systems(tree: Tree, width: int) -> list[Node]:
    """Split a tree into copies of its root, each with as many children as fit in `width`."""
    root, systems, used = tree.root, list[Node](), width
    for child in root.children:
        needed = _lay_out(child, tree)[1] + _GAP
        if used + needed > width:
            systems.append(Node(root.symbol, root.label, child.begin, child.end))
            used = 0
        systems[-1].children.append(child)
        used += needed
    return systems or [root]


def _drawing(root: Node, tree: Tree) -> str:
    boxes, width = _lay_out(root, tree)
    rows = [[" "] * width for _ in range(2 * max(box.row for box in boxes.values()) + 2)]
    for node, box in boxes.items():
        for offset, line in enumerate(box.lines):
            start = box.centre - len(line) // 2
            rows[2 * box.row + offset][start : start + len(line)] = line
        below, fork = [boxes[child] for child in node.children], rows[2 * box.row + 1]
        for child in below:
            for row in rows[2 * box.row + 1 : 2 * child.row]:
                row[child.centre] = "│"
        if len(below) > 1:
            first, last = below[0].centre, below[-1].centre
            fork[first : last + 1] = "┌" + "─" * (last - first - 1) + "┐"
            for child in below[1:-1]:
                fork[child.centre] = "┬"
            fork[box.centre] = "┼" if fork[box.centre] == "┬" else "┴"
    return "\n".join("".join(row).rstrip() for row in rows).rstrip()


class Branch(NamedTuple):
    """Where a `note` joins its `parent` in a tree with heads: at `node`, so many levels up."""

    note: int
    parent: int
    level: int
    node: Node


def branches_of(root: Node) -> list[Branch]:
    """List the branches of a tree with heads, each after those below it."""
    levels, branches = dict[Node, int](), []
    for node, _ in reversed(list(root.walk())):
        levels[node] = max(map(levels.__getitem__, node.children), default=0)
        for child in node.children:
            if child.head != node.head and child.head is not None and node.head is not None:
                levels[node] += 1
                branches.append(Branch(child.head, node.head, levels[node], node))
    return branches


def _on_its_side(tree: Tree) -> str:
    """Draw a tree with heads in a row for each note, whose line runs on to join its parent's."""
    branches, melody = branches_of(tree.root), tree.melody
    width = 2 * max((it.level for it in branches), default=0) + 2
    rows, doubts = [["─"] * width for _ in tree.roles], [""] * len(tree.roles)
    for note, parent, level, node in branches:
        rows[note][2 * level - 1 :] = ("┐" if note < parent else "┘").ljust(width - 2 * level + 1)
        rows[parent][2 * level - 1] = "┴" if note < parent else "┬"
        doubts[note] = "?" * (node.posterior < DOUBTFUL)
    for note, parent, level, _ in branches:
        for row in rows[min(note, parent) + 1 : max(note, parent)]:
            row[2 * level - 1] = "│"
    times = melody.notes[["bar", "beat"]].tolist()
    names = melody.symbols or [pitch.name(*it) for it in melody.notes[["pitch", "step"]].tolist()]
    columns = [
        ["note", *(str(at + 1) for at in range(len(melody)))],
        ["bar", *(str(bar) for bar, _ in times)],
        ["beat", *(f"{beat:.3g}" for _, beat in times)],
        ["", *(printable(str(name)) for name in names)],
        [
            "role",
            *(printable(role) + doubt for role, doubt in zip(tree.roles, doubts, strict=True)),
        ],
    ]
    columns[1:3] = columns[1:3] if melody.notes["metre"].any() else []
    padded = ([cell.ljust(size) for cell in it] for it in columns for size in [max(map(len, it))])
    lines = zip(*padded, ["", *map("".join, rows)], strict=True)
    return "\n".join("  ".join(cells).rstrip() for cells in lines)


def as_text(tree: Tree, heading: str) -> str:
    """Draw a tree in characters, wrapped to the terminal's width."""
    if tree.root.head is not None:
        return f"{heading}\n{_on_its_side(tree)}\n"
    width = shutil.get_terminal_size((100, 24)).columns
    return "\n".join([heading, *(_drawing(it, tree) + "\n" for it in _systems(tree, width))])


def as_svg(tree: Tree, heading: str) -> str:
    """Draw a tree as a picture. A constituent is as dark as its posterior is high."""
    boxes, width = _lay_out(tree.root, tree)
    shapes = [f'<text x="0" y="14">{html.escape(heading)}</text>']
    for node, box in boxes.items():
        x, y = (box.centre + 0.5) * _CHARACTER, (box.row + 1) * _LINE
        for child in (boxes[each] for each in node.children):
            across = (child.centre + 0.5) * _CHARACTER
            path = f"M{x:.1f} {y + 5}L{across:.1f} {y + _LINE - 14}V{(child.row + 1) * _LINE - 14}"
            shapes.append(f'<path d="{path}" fill="none" stroke="gray"/>')
        style = f'opacity="{0.4 + 0.6 * node.posterior:.2f}"' + ' font-weight="bold"' * (
            node.label is None
        )
        shapes += [
            f'<text x="{x:.1f}" y="{y + 15 * at}" text-anchor="middle" {style}>'
            f"{html.escape(line)}</text>"
            for at, line in enumerate(box.lines)
        ]
    across = max(width, len(heading)) * _CHARACTER + 4
    down = (max(box.row for box in boxes.values()) + 1) * _LINE + 24
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{across:.0f}" height="{down}" '
        f'font-family="monospace" font-size="12" fill="currentColor">{"".join(shapes)}</svg>'
    )
