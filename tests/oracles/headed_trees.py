"""Every headed tree of a small conditional grammar, with its features worked out one by one.

Nothing here uses the chart parser, the forests or the evaluator of expressions.
"""

import math
from collections import Counter
from functools import cache
from typing import NamedTuple


class Rule(NamedTuple):
    """`head` counts from 0. A child is a nonterminal's name, or None for a note."""

    symbol: str
    label: str
    children: tuple
    head: int = 0


class Edge(NamedTuple):
    """The notes `begin:end`, whose second child begins at `split`."""

    rule: Rule
    begin: int
    split: int
    end: int
    head: int
    dependant: int | None


def trees(rules, symbol, length):
    """Each tree is a tuple of its edges, in preorder."""

    @cache
    def over(symbol, begin, end):
        if symbol is None:
            return [((), begin)] * (end == begin + 1)
        found = []
        for rule in (it for it in rules if it.symbol == symbol):
            if len(rule.children) == 1:
                for below, head in over(rule.children[0], begin, end):
                    found.append(((Edge(rule, begin, end, end, head, None), *below), head))
                continue
            for split in range(begin + 1, end):
                for left, one in over(rule.children[0], begin, split):
                    for right, other in over(rule.children[1], split, end):
                        head, dependant = (other, one) if rule.head else (one, other)
                        edge = Edge(rule, begin, split, end, head, dependant)
                        found.append(((edge, *left, *right), head))
        return found

    return [tree for tree, _ in over(symbol, 0, length)]


def parents(tree):
    """Counted from 1, with 0 for the root."""
    found = [0] * tree[0].end
    for edge in tree:
        if edge.dependant is not None:
            found[edge.dependant] = edge.head + 1
    return found


def counts(tree, features, notes):
    """`features` maps a name to its rules' labels and a function of an edge and the notes."""
    return Counter(
        (name, values(edge, notes))
        for edge in tree
        for name, (labels, values) in features.items()
        if edge.rule.label in labels
    )


def log_sum(scores):
    return max(scores) + math.log(sum(math.exp(it - max(scores)) for it in scores))
