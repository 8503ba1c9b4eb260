"""An analyst's tree as a reader finds it, over notes that are counted from 0.

A treebank gives either each note's parent, or constituents with heads. The second yields the first:
the head note of each other child of a constituent elaborates the head note of the whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from melogram.scores.annotation import Annotation


class Constituent(NamedTuple):
    """A subtree's first and last note, its head note if that is known, and its count of notes."""

    first: int
    last: int
    head: int | None
    size: int = 1


@dataclass
class Tree:
    """What is known of a tree.

    Attributes
    ----------
    parents
        The note that each note elaborates, or None for a root.
    units
        The first and the last note of each constituent.
    """

    parents: dict[int, int | None] = field(default_factory=dict)
    units: set[tuple[int, int]] = field(default_factory=set)

    def join(self, children: Sequence[Constituent], head: int | None) -> Constituent:
        """Record and return the constituent of some children, whose head note may be unknown.

        Where branches cross, a subtree skips some notes. It is no stretch, so it gives no unit.
        """
        first, last = min(it.first for it in children), max(it.last for it in children)
        size = sum(it.size for it in children)
        if first < last < first + size:
            self.units.add((first, last))
        for child in children:
            if head is not None and child.head is not None and child.head != head:
                self.parents[child.head] = head
        return Constituent(first, last, head, size)

    def circle(self) -> list[int]:
        """Return notes whose parents lead round to the first of them, or an empty list."""
        settled: set[int] = set()
        for start in self.parents:
            path: dict[int, int] = {}
            note: int | None = start
            while note is not None and note not in settled:
                if note in path:
                    return list(path)[path[note] :]
                path[note], note = len(path), self.parents.get(note)
            settled.update(path)
        return []

    def annotation(self, onsets: Sequence[float]) -> Annotation:
        """Name each note by its onset. Several roots are structural notes, and have no pair."""
        roots = sorted(onsets[note] for note, parent in self.parents.items() if parent is None)
        pairs = [
            (onsets[note], None if parent is None else onsets[parent])
            for note, parent in self.parents.items()
            if parent is not None or len(roots) == 1
        ]
        return Annotation(
            parents=tuple(sorted(pairs, key=lambda pair: pair[0])),
            units=tuple(sorted((onsets[first], onsets[last]) for first, last in self.units)),
            structural=tuple(roots) if len(roots) > 1 else (),
        )
