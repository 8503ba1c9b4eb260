"""The repeat signs and endings of an ABC tune."""

import re
from collections.abc import Iterator

from melogram.scores.readers.notation import passes_in
from melogram.scores.score import NEAR, Kind, Sign


def bar_signs(text: str, onset: float) -> Iterator[Sign]:
    """The repeat signs, double bar and ending that a bar line holds.

    ::| ends a passage that is played three times, and |:|||: is |: || |: run together.
    """
    line = text.rstrip("0123456789,-")
    if "|:|||" in line:
        yield Sign(onset, Kind.FORWARD)
    elif line.startswith(":") or ":|" in line:
        dots = re.match(r"(::+)\|", line)
        yield Sign(onset, Kind.BACKWARD, (len(dots[1]) + 1,) if dots else ())
    if line.endswith(":"):
        yield Sign(onset, Kind.FORWARD)
    if line in ("||", "|]", "[|"):
        yield Sign(onset, Kind.DOUBLE_BAR)
    if passes := passes_in(text[len(line) :]):
        yield Sign(onset, Kind.ENDING, passes)


def implied_starts(signs: list[Sign]) -> Iterator[Sign]:
    """The start of each later repeat that has no |: and follows a double bar.

    Such a repeat goes back to that double bar, but a tune's first goes back to the beginning. The
    standard allows either, and this is the choice that abc2midi makes.
    """
    depth, doubles, is_later = 0, list[float](), False
    for onset, kind, passes, *_ in sorted(set(signs)):
        if kind == Kind.DOUBLE_BAR and is_later:
            doubles.append(onset)
        elif kind == Kind.FORWARD:
            depth, doubles = depth + 1, []
        elif kind == Kind.BACKWARD or (kind == Kind.ENDING and 1 in passes):
            earlier = [double for double in doubles if double < onset - NEAR]
            if earlier and not depth:
                yield Sign(earlier[-1], Kind.FORWARD)
            depth, doubles = max(depth, 1) - (kind == Kind.BACKWARD), []
            is_later = is_later or kind == Kind.BACKWARD
