"""How far a tree agrees with an analyst's, by the measures of Foscarin, Harasim and Widmer (2023).

A tree is given as the parent of each note, counted from 0, with ROOT for a note that has none. The
analyst's may have UNKNOWN for some notes.
"""

from collections.abc import Iterable, Sequence

from melogram.inference.constraints import ROOT, UNKNOWN, Span


def head_accuracy(found: Sequence[int], true: Sequence[int]) -> float:
    """Give the share of the known parents, that of the root included, which are found."""
    known = [one == other for one, other in zip(found, true, strict=True) if other != UNKNOWN]
    return sum(known) / len(known) if known else float("nan")


def spans_of(parents: Sequence[int]) -> set[Span]:
    """Rebuild the constituents of a dependency tree, each as the notes `begin:end`.

    A head takes its right dependants from the nearest outwards, and then its left ones likewise.
    Each step makes one constituent.
    """
    dependants: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for note, parent in enumerate(parents):
        dependants[parent].append(note)
    order = list(dependants[ROOT])
    for note in order:
        order += dependants[note]
    spans, extents = set[Span](), dict[int, Span]()
    for head in reversed(order):
        begin, end = head, head + 1
        for note in sorted(dependants[head], key=lambda it: (it < head, abs(it - head))):
            begin, end = min(begin, extents[note][0]), max(end, extents[note][1])
            spans.add((begin, end))
        extents[head] = begin, end
    return spans


def span_accuracy(found: set[Span], true: Iterable[Span]) -> float:
    """Give the share of the analyst's constituents that are found.

    The published figures rebuild those of both trees with `spans_of`. That needs every parent, so
    a partial annotation's own constituents are looked for among the tree's own.
    """
    wanted = set(true)
    return len(wanted & found) / len(wanted) if wanted else float("nan")
