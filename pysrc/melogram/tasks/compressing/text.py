"""Straight-line grammars as text."""

import textwrap
from collections.abc import Hashable

from melogram.drawing.tables import printable
from melogram.pdcg import terms
from melogram.tasks.compressing.rules import Rules

_WIDTH = 100
# Stands in for a space within an item, so that no line is broken there.
_GLUE = "\0"


def _shown(item: object) -> str:
    return printable(str(item)).replace(" ", "")


def _paragraph(head: str, items: list[str], between: str = " ") -> str:
    text = head + between.join(item.replace(" ", _GLUE) for item in items)
    indent = " " * len(head)
    wrapped = textwrap.fill(
        text, _WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )
    return wrapped.replace(_GLUE, " ")


def grammar_text(compression: Rules) -> str:
    """Format a grammar for reading: a line with its size, then each rule, transforms in words."""
    bound, size = compression.lower_bound, compression.size
    proof = ""
    if bound is not None:
        proof = " (the least possible)" if bound == size else f" (none is below {bound})"
    figures = f"{compression.length} symbols, size {size}{proof}, {compression.bits:.1f} bits"
    lines = [f"{printable(compression.piece)}: {figures}"]
    if compression.found.grammar:
        words = [f"<{printable(it)}>" for it in compression.transforms.values()] + [""]
        margin = len(str(compression.grammar.rules)) + 1
        for name, body in compression.bodies():
            lines.append(
                _paragraph(f"{name:<{margin}} -> ", [_shown(it) + words[by] for it, _, by in body])
            )
    return "\n".join(lines)


def listing(compression: Rules) -> str:
    """Format a grammar as numbered rules with their lengths, followed by its transforms.

    The start rule is r1. A mark such as '2 after a reference applies the second transform, which
    the listing calls a modifier.
    """
    lines = []
    for number, (_, body) in enumerate(compression.bodies(), 1):
        items = [
            _shown(item) if rule is None else f"r{rule + 2}" + f" '{by + 1}" * (by >= 0)
            for item, rule, by in body
        ]
        length = 1 + sum(1 + (by >= 0) for *_, by in body)
        lines.append(_paragraph(f"r{number}: ", [*items, f"TERM (len = {length})"], ", "))
    if transforms := compression.grammar.transforms:
        lines.append("Modifiers in use:")
        lines += [
            f"'{at}: {printable(str(it))}, TERM (len = {it.size})"
            for at, it in enumerate(transforms, 1)
        ]
    return "\n".join([*lines, f"Encoding length: {compression.size}", ""])


def _terminal(symbol: Hashable) -> str:
    if isinstance(symbol, tuple):
        return terms.listed(map(_terminal, symbol))
    return (
        repr(symbol)
        if isinstance(symbol, float) and "e" not in repr(symbol)
        else terms.term(terms.plain(symbol))
    )


def dcg(compression: Rules) -> str:
    """Format a grammar as a Prolog DCG.

    Each transformed reference becomes a nonterminal of its own, whose terminals are written out.
    """
    grammar, words = compression.grammar, list(compression.transforms.values())
    lines = [f"% {compression.piece!a} in {compression.viewpoint!a}. phrase(s, X) gives it back."]
    changed: dict[str, tuple[int, int]] = {}
    for name, body in compression.bodies():
        items = []
        for item, rule, by in body:
            items.append(
                f"[{_terminal(item)}]"
                if rule is None
                else f"r{rule + 1}" + f"_t{by + 1}" * (by >= 0)
            )
            if rule is not None and by >= 0:
                changed[items[-1]] = (rule, by)
        lines.append(_paragraph(f"{name.lower()} --> ", items or ["[]"], ", ") + ".")
    expansions = grammar.words()[grammar.strings :]
    for name, (rule, by) in changed.items():
        symbols = compression.meant(grammar.transforms[by](expansions[rule]))
        lines += [
            f"% r{rule + 1}, {words[by]!a}",
            f"{name} --> {terms.listed(map(_terminal, symbols))}.",
        ]
    return "\n".join([*lines, ""])
