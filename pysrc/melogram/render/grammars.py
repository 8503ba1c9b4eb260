"""Straight-line grammars as text."""

import textwrap

from melogram.analysis.compression import Compression
from melogram.render.tables import printable

_WIDTH = 100


def grammar_text(compression: Compression) -> str:
    """A line of figures, and then one paragraph for each rule."""
    rules = compression.rules
    lines = [
        f"{printable(compression.piece)}: {compression.length} symbols, size {compression.size} "
        f"in {len(rules)} rules, {compression.bits:.1f} bits"
    ]
    margin = max(map(len, rules))
    for name, body in rules.items():
        symbols = " ".join(printable(str(symbol)).replace(" ", "") for symbol in body)
        head = f"{name:<{margin}} -> "
        lines.append(
            textwrap.fill(
                head + symbols, _WIDTH, subsequent_indent=" " * len(head), break_on_hyphens=False
            )
        )
    return "\n".join(lines)
