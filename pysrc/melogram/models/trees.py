"""Parse trees, and what they say of each note.

A tree can be as deep as its melody is long, so nothing here recurses.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from melogram.arrays import Floats, Ints
from melogram.inference.grammar import NONE
from melogram.models.encoding import END
from melogram.pdcg import terms
from melogram.pdcg.ground import Ground
from melogram.pdcg.program import Program

STRUCTURAL = "structural"
# A rule's label, to its musical role and the child (from 1) that it adds, or else None for all
# but the first.
Roles = Mapping[str, tuple[str, int | None]]
# A symbol, the notes `begin:end` that it spans, and some of the posterior that it does.
Span = tuple[str, int, int, float]


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A constituent over the notes `begin:end`, counted from 0. A terminal has no `label`.

    `posterior` is the probability, over all parses, that this symbol spans just these notes.
    """

    symbol: str
    label: str | None
    begin: int
    end: int
    posterior: float = 1.0
    draws: tuple[str, ...] = ()
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator[tuple["Node", int]]:
        """Every node from here down, parents first, with its depth below this one."""
        ahead = [(self, 0)]
        while ahead:
            node, depth = ahead.pop()
            yield node, depth
            ahead += [(child, depth + 1) for child in reversed(node.children)]

    def __repr__(self) -> str:
        return f"<Node {self.symbol}:{self.label} over notes {self.begin + 1}-{self.end}>"


class Ranking(NamedTuple):
    """The best parses of one melody, as a family finds them. All the figures are in nats.

    Attributes
    ----------
    scores
        The log probabilities of the best parses and of one more. One that does not exist has minus
        infinity.
    totals
        The melody's log probability, the log of its number of parses, and their entropy.
    tree
        Builds the parse of each rank, counted from 0.
    spans
        Lists each possible constituent with its posterior, which may come in several parts.
    """

    roles: Roles
    scores: list[float]
    totals: tuple[float, float, float]
    tree: Callable[[int], Node]
    spans: Callable[[], Iterable[Span]]


def roles_of(program: Program) -> Roles:
    """Read a grammar's declarations of which rules are elaborations."""
    return {
        label: (str(terms.symbol_of(role)), int(child[0]) if child else None)
        for label, role, *child in program.declared("role")
    }


def is_of_moves(root: Node) -> bool:
    """Tell whether a symbol is a move, so that a constituent ends on the note after its last."""
    *_, (last, _) = root.walk()
    return last.label is None and END in re.findall(r"\w+", last.symbol)


def build(ground: Ground, rules: Ints, posteriors: Floats, position: int = 0) -> Node:
    """The tree of a leftmost derivation, or of its beginning, from some note on.

    There is a posterior for each rule's node. Parts of a body are joined up.
    """
    grammar, names, values = ground.grammar, ground.names, ground.values
    columns = (grammar.switches.label, grammar.switches.draw, grammar.left, grammar.right)
    taken = zip(*(it[rules].tolist() for it in columns), posteriors.tolist(), strict=True)
    top, made = Node("", None, 0, 0), []
    ahead = [(grammar.start, top)]
    while ahead:
        symbol, node = ahead.pop()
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
        ahead += [(child, node) for child in (right, left) if child != NONE]
    for node in reversed(made):
        node.end = node.children[-1].end if node.children else node.begin
    return top.children[0]


def _name(symbol: str) -> str:
    return symbol.partition("(")[0]


def collapse(root: Node, roles: Roles) -> Node:
    """Lay the chain of right recursion from the root out flat, as the root's children.

    The root's label is then ''. If the links differ, as a Markov model's states do, each is kept
    over what it adds. A start symbol that does nothing but begin such a chain gives way to it.
    """
    only_begins = len(root.children) == 1 and root.label not in roles
    if only_begins and (chain := _flat(root.children[0], roles)).label == "":
        return chain
    return _flat(root, roles)


def _flat(root: Node, roles: Roles) -> Node:
    links = [root]
    while (link := links[-1]).children and link.label not in roles:
        *others, last = link.children
        alike = [
            it.label is not None and _name(it.symbol) == _name(root.symbol) for it in link.children
        ]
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


def note_roles(root: Node, roles: Roles) -> list[tuple[str, int, int | None]]:
    """Each note's role; how many elaborations lie above it, its own included; and its governor.

    A constituent's head is the first note that its rule does not add. An elaboration gives its
    role to the head of each child that it adds, and its own head governs that note.
    """
    found: list[tuple[str, int, int | None]] = [(STRUCTURAL, 0, None)] * root.end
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
            found[heads[each]] = (role, depths[each], heads[node])
    return found


def bracketed(root: Node) -> str:
    """Text that NLTK's Tree.fromstring reads. Round brackets within a symbol become square."""
    parts, open_depths = [], list[int]()
    for node, depth in root.walk():
        while open_depths and open_depths[-1] >= depth:
            parts.append(")")
            open_depths.pop()
        symbol = node.symbol.translate(_SAFE)
        if node.label is None:
            parts.append(f" {symbol}")
        else:
            parts.append(f" ({symbol}" + f":{node.label.translate(_SAFE)}" * bool(node.label))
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
        rows.append(place | rule | notes | {"posterior": node.posterior})
    return rows


def to_json(root: Node, **facts: Any) -> str:
    """A flat list of nodes, each naming its parent, so that no reader has to recurse either."""
    return json.dumps({"format": "melogram tree", "version": 1, **facts, "nodes": node_rows(root)})
