"""Parse trees, and what they say of each note.

A tree can be as deep as its melody is long, so nothing here recurses.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from melogram.arrays import Floats, Ints
from melogram.inference.grammar import NONE
from melogram.models.encoding import END
from melogram.models.priors import bare_name
from melogram.pdcg import terms
from melogram.pdcg.ground import Ground
from melogram.pdcg.program import Program

STRUCTURAL = "structural"
# Maps an elaboration rule's label to its musical role and to the child that it adds, counted
# from 1. None means that it adds every child but the first.
Roles = Mapping[str, tuple[str, int | None]]
# (symbol, begin, end, posterior). A constituent's posterior is the sum over all its entries.
Span = tuple[str, int, int, float]


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A constituent over the notes `begin:end`, counted from 0. A terminal has no `label`.

    `posterior` is the probability, over all parses, that this symbol spans just these notes. In a
    grammar with heads, `head` is the note that stands for the constituent.
    """

    symbol: str
    label: str | None
    begin: int
    end: int
    posterior: float = 1.0
    draws: tuple[str, ...] = ()
    children: list["Node"] = field(default_factory=list)
    head: int | None = None

    def walk(self) -> Iterator[tuple["Node", int]]:
        """Every node from here down, parents first, with its depth below this one."""
        stack = [(self, 0)]
        while stack:
            node, depth = stack.pop()
            yield node, depth
            stack += [(child, depth + 1) for child in reversed(node.children)]

    def __repr__(self) -> str:
        return f"<Node {self.symbol}:{self.label} over notes {self.begin + 1}-{self.end}>"


class NoteRole(NamedTuple):
    """What a tree says of one note.

    Attributes
    ----------
    role
        How the note elaborates its parent, or STRUCTURAL if it is no elaboration.
    depth
        The number of elaborations above the note, its own included.
    parent
        The index of the note on which it depends, or None if there is none.
    """

    role: str
    depth: int
    parent: int | None


class Ranking(NamedTuple):
    """The best parses of one melody, as a family finds them. All the figures are in nats.

    Attributes
    ----------
    roles
        Reads the role of each note off a tree.
    scores
        The log probabilities of the best parses and of one more. One that does not exist has minus
        infinity.
    totals
        The melody's log probability, the log of its number of parses, and their entropy.
    tree
        Builds the parse of each rank, counted from 0.
    spans
        Lists the possible constituents. One may appear several times, and its posteriors add up.
    accuracies
        If the parses are ranked by their expected accuracy, and not by `scores`, that of each.
    """

    roles: Callable[[Node], list[NoteRole]]
    scores: list[float]
    totals: tuple[float, float, float]
    tree: Callable[[int], Node]
    spans: Callable[[], Iterable[Span]]
    accuracies: list[float] | None = None


def elaborations(
    roles: Roles,
    scores: list[float],
    totals: tuple[float, float, float],
    tree: Callable[[int], Node],
    spans: Callable[[], Iterable[Span]],
) -> Ranking:
    """Rank trees whose rules give the notes their `roles`, with the chain at the top laid flat."""
    return Ranking(
        partial(note_roles, roles=roles), scores, totals, partial(_collapsed, tree, roles), spans
    )


def _collapsed(tree: Callable[[int], Node], roles: Roles, rank: int) -> Node:
    return collapse(tree(rank), roles)


def roles_of(program: Program) -> Roles:
    """Read a grammar's declarations of which rules are elaborations."""
    return {
        label: (str(terms.symbol_of(role)), int(child[0]) if child else None)
        for label, role, *child in program.declared("role")
    }


def is_of_moves(root: Node) -> bool:
    """Tell whether a tree's terminals are steps between notes, such as intervals.

    If so, its last terminal is END, and a constituent also touches the note after its last
    terminal.
    """
    *_, (last, _) = root.walk()
    return last.label is None and END in re.findall(r"\w+", last.symbol)


def build(ground: Ground, rules: Ints, posteriors: Floats, position: int = 0) -> Node:
    """Build the tree of a leftmost derivation, or of the beginning of one.

    `rules` holds the numbers of the ground rules in the order of use, and `posteriors` the
    posterior probability of each one's node. The first terminal is note `position`. The unnamed
    nonterminals that binarisation adds get no node: their children go to the node above.
    """
    grammar, names, values = ground.grammar, ground.names, ground.values
    columns = (grammar.switches.label, grammar.switches.draw, grammar.left, grammar.right)
    taken = zip(*(it[rules].tolist() for it in columns), posteriors.tolist(), strict=True)
    top, made = Node("", None, 0, 0), []
    stack = [(int(grammar.head[rules[0]]), top)]
    while stack:
        symbol, node = stack.pop()
        if symbol < grammar.terminals:
            node.children.append(Node(names[symbol], None, position, position + 1))
            position += 1
            continue
        if not (step := next(taken, None)):
            break
        label, draw, left, right, posterior = step
        if names[symbol]:
            made.append(Node(names[symbol], values[label], position, position, min(posterior, 1.0)))
            node.children.append(made[-1])
            node = made[-1]
        if draw != NONE:
            node.draws += (values[draw],)
        stack += [(child, node) for child in (right, left) if child != NONE]
    for node in reversed(made):
        node.end = node.children[-1].end if node.children else node.begin
    return top.children[0]


def collapse(root: Node, roles: Roles) -> Node:
    """Flatten the right-recursive chain that starts at the root, changing the tree in place.

    What each link of the chain adds becomes a child of the root, whose label is then ''. If the
    links have different symbols, as the states of a Markov model do, each is kept as a node above
    what it adds. A start symbol whose only child is such a chain is replaced by it.
    """
    only_begins = len(root.children) == 1 and root.label not in roles
    if only_begins and (chain := _flat(root.children[0], roles)).label == "":
        return chain
    return _flat(root, roles)


def _flat(root: Node, roles: Roles) -> Node:
    links, name = [root], bare_name(root.symbol)
    while (link := links[-1]).children and link.label not in roles:
        *others, last = link.children
        alike = [it.label is not None and bare_name(it.symbol) == name for it in link.children]
        if not (others and alike[-1]) or any(alike[:-1]):
            break
        link.children, link.end = others, last.begin
        links.append(last)
    if len(links) == 1:
        return root
    links[0] = replace(root)
    root.label, root.draws, root.children, root.end = "", (), [], links[-1].end
    plain = all(link.symbol == root.symbol for link in links)
    for link in links:
        root.children += link.children if plain else [link]
    return root


def note_roles(root: Node, roles: Roles) -> list[NoteRole]:
    """Give each note the role of the rule that added it. A structural note has no parent.

    A constituent's head is that of its first child that the rule does not add. An elaboration gives
    its role to the head of each child that it adds, and its own head is that note's parent.
    """
    by_note = [NoteRole(STRUCTURAL, 0, None)] * root.end
    nodes, depths = [], {root: 0}
    for node, _ in root.walk():
        nodes.append(node)
        depths |= dict.fromkeys(node.children, depths[node] + (node.label in roles))
    heads: dict[Node, int] = {}
    for node in reversed(nodes):
        role, child = roles.get(node.label or "", (STRUCTURAL, 0))
        sounding = [(at, it) for at, it in enumerate(node.children, 1) if it.end > it.begin]
        added = [it for at, it in sounding if at == child or (child is None and at > 1)]
        heads[node] = next((heads[it] for _, it in sounding if it not in added), node.begin)
        for each in added:
            by_note[heads[each]] = NoteRole(role, depths[each], heads[node])
    return by_note


def bracketed(root: Node) -> str:
    """Format a tree for NLTK's Tree.fromstring. Round brackets within a symbol become square.

    Where a node with a head has several children, a star follows the one that holds it.
    """
    parts, open_depths, starred = [], list[int](), set[Node]()
    for node, depth in root.walk():
        if node.head is not None and len(node.children) > 1:
            starred.update(child for child in node.children if child.head == node.head)
        while open_depths and open_depths[-1] >= depth:
            parts.append(")")
            open_depths.pop()
        symbol = node.symbol.translate(_SAFE)
        if node.label is None:
            parts.append(f" {symbol}" + "*" * (node in starred))
        else:
            label = f":{node.label.translate(_SAFE)}" * bool(node.label)
            parts.append(f" ({symbol}{label}" + "*" * (node in starred))
            open_depths.append(depth)
    return "".join(parts).lstrip() + ")" * len(open_depths)


_SAFE = str.maketrans("() ", "[]_")


def node_rows(root: Node) -> list[dict[str, Any]]:
    """A row for each node, parents first. Nodes and notes count from 1."""
    rows: list[dict[str, Any]] = []
    above: list[int | None] = [None]
    for node, depth in root.walk():
        above[depth + 1 :] = [len(rows) + 1]
        place = {"node": len(rows) + 1, "parent": above[depth]}
        rule = {"symbol": node.symbol, "rule": node.label or None, "draws": list(node.draws)}
        notes = {"first_note": node.begin + 1, "last_note": node.end}
        notes |= {} if node.head is None else {"head_note": node.head + 1}
        rows.append(place | rule | notes | {"posterior": node.posterior})
    return rows


def to_json(root: Node, **facts: Any) -> str:
    """Return a tree as JSON: `facts`, and a flat list of nodes that each name their parent."""
    return json.dumps({"format": "melogram tree", "version": 1, **facts, "nodes": node_rows(root)})
