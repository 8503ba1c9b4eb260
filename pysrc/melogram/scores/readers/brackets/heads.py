"""The leaves of a bracketed tree, and the parents that its heads imply."""

from typing import NamedTuple

from melogram.scores.readers.brackets.labels import split_duration, take_labels
from melogram.scores.readers.brackets.syntax import Bracketing, Node, Word
from melogram.scores.score import ReadError
from melogram.scores.trees import Constituent, Tree


class Leaf(NamedTuple):
    """A pitch, a chord or a note's number, with its line and with its duration or ''."""

    line: int
    name: str
    duration: str


class Analysis(NamedTuple):
    """A tree that counts along its leaves, with what was doubtful in reading it."""

    name: str
    leaves: list[Leaf]
    tree: Tree
    warnings: list[str]


def analysis_of(bracketing: Bracketing) -> Analysis:
    """Find the leaves, the units and the known parents of one tree."""
    warnings = take_labels(bracketing)
    children = {id(child) for node in bracketing.nodes for child in node.children}
    words = [word for word in bracketing.words if id(word) in children]
    leaves = [Leaf(word.line, *split_duration(word.text)) for word in words]
    # Two leaves may be equal, so each is known by its identity.
    built = {id(word): Constituent(at, at, at) for at, word in enumerate(words)}
    tree = Tree()
    for node in bracketing.nodes:
        parts = [built.pop(id(child)) for child in node.children]
        built[id(node)] = tree.join(parts, _head(node, parts, leaves))
    (root,) = built.values()
    if root.head is not None:
        tree.parents[root.head] = None
    return Analysis(bracketing.name, leaves, tree, warnings)


def _head(node: Node, parts: list[Constituent], leaves: list[Leaf]) -> int | None:
    """Return a node's head leaf, or None if it is not known. `parts` are the node's children."""
    if len(parts) == 1:
        return parts[0].head
    starred = [at for at, child in enumerate(node.children) if child.starred]
    if len(starred) > 1:
        raise ReadError(f"line {node.line}: a node has {len(starred)} heads: star only one child")
    starred = starred or [at for at, child in enumerate(node.children) if _wraps_a_star(child)]
    if len(starred) == 1:
        return parts[starred[0]].head
    label = split_duration(node.label)[0]
    heads = [part.head for part in parts if part.head is not None]
    return next((head for head in reversed(heads) if leaves[head].name == label), None)


def _wraps_a_star(child: Node | Word) -> bool:
    """Whether a child is a node over one starred leaf, as in (note C4*)."""
    only = child.children[0] if isinstance(child, Node) and len(child.children) == 1 else None
    return isinstance(only, Word) and only.starred
