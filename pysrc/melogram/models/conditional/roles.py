"""The role of each note in a headed tree, by the conditions that the grammar gives.

A note is judged in the first reduction that has it, where its neighbours are the nearest notes of
no greater depth. So a note can pass between two others although ornaments of its own stand between.
"""

import numpy as np

from melogram.arrays import Bools, Ints
from melogram.models.conditional.scheme import Declarations
from melogram.models.features.evaluation import NOWHERE, Notes
from melogram.models.features.expressions import Expression
from melogram.models.trees import STRUCTURAL, Node, NoteRole
from melogram.scores.piece import Piece


def note_roles(
    declarations: Declarations, melody: Piece, named: Bools, root: Node
) -> list[NoteRole]:
    """Give each note the first role whose condition holds, or else that of the rule that added it.

    The root is structural, as are the notes that the analyst has `named` so, and the parent of any
    structural note.
    """
    count, notes = len(melody), Notes([melody])
    parent, first, last = (
        np.full(count, NOWHERE),
        np.zeros(count, np.int64),
        np.full(count, count - 1),
    )
    nodes, added = [node for node, _ in root.walk()], dict[Node, int]()
    names = [STRUCTURAL] * count
    for node in nodes:
        for child in node.children:
            if child.head != node.head and child.head is not None:
                added[node] = note = child.head
                parent[note], first[note], last[note] = node.head, child.begin, child.end - 1
                names[note] = declarations.rule_roles.get(node.label or "", (node.label,))[0] or ""
    variables = {"note": np.arange(count), "parent": parent, "first": first, "last": last}
    conditions = dict(declarations.roles)
    structural = (named | (parent == NOWHERE)).tolist()
    if condition := conditions.pop(STRUCTURAL, None):
        structural = np.logical_or(structural, _holds(notes, variables, condition)).tolist()
    for note in reversed(added.values()):
        structural[parent[note]] |= structural[note]
    depths, depth = {root: 0}, np.zeros(count, np.int64)
    for node in nodes:
        below = depths[node]
        if node in added and not structural[added[node]]:
            depth[added[node]] = below = below + 1
        depths |= dict.fromkeys(node.children, below)
    variables |= {"before": _nearest(depth, 1), "after": _nearest(depth, -1)}
    for name, condition in reversed(conditions.items()):
        for note in np.flatnonzero(_holds(notes, variables, condition)).tolist():
            names[note] = name
    return [
        NoteRole(STRUCTURAL if is_structural else name, level, None if above == NOWHERE else above)
        for is_structural, name, level, above in zip(
            structural, names, depth.tolist(), parent.tolist(), strict=True
        )
    ]


def _holds(notes: Notes, variables: dict[str, Ints], condition: Expression) -> list[bool]:
    values = np.broadcast_to(notes.at(variables)(condition), len(variables["note"]))
    return list((np.nan_to_num(values) != 0).tolist())


def _nearest(depth: Ints, way: int) -> Ints:
    """Find the nearest note of no greater depth before each note, or after it if `way` is -1."""
    nearest, passed, depths = np.full(len(depth), NOWHERE), list[int](), depth.tolist()
    for note in range(len(depth))[::way]:
        while passed and depths[passed[-1]] > depths[note]:
            passed.pop()
        nearest[note] = passed[-1] if passed else NOWHERE
        passed.append(note)
    return nearest
