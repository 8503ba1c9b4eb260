"""Carrying the trees of a score over to the voices that its notes end up in.

A reader's tree is over written notes. By the time that those are a piece, tied notes may have
become one, a chord may have lost its lower notes, and a staff may have split into several lines.
"""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter

from melogram.scores.annotation import Annotation
from melogram.scores.lines import Note
from melogram.scores.score import TICKS, Event, Score, ticks
from melogram.scores.trees import Tree

# A voice's number, its staff and its notes.
Line = tuple[int, int, list[Note]]
# A voice's number, and the index of one of its onsets.
_Place = tuple[int, int]


class _Places:
    """An index of where each written note is in the voices."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.onsets: dict[int, list[float]] = {}
        self._held = defaultdict[tuple[int, int, int], list[tuple[float, int, _Place]]](list)
        for number, staff, notes in lines:
            ranks = {onset: at for at, onset in enumerate(sorted({it.onset for it in notes}))}
            self.onsets[number] = [onset / TICKS for onset in ranks]
            for note in notes:
                held = (note.written, note.end, (number, ranks[note.onset]))
                self._held[staff, note.layer, note.pitch].append(held)
        for each in self._held.values():
            each.sort()

    def of(self, event: Event) -> _Place | None:
        """Return the place of the note that an event begins or is tied to, if that is kept."""
        held = self._held[event.staff, event.layer, event.pitch]
        if not (count := bisect.bisect_right(held, event.onset, key=itemgetter(0))):
            return None
        written, end, place = held[count - 1]
        return place if written == event.onset or ticks(event.onset) < end else None


def annotations(score: Score, lines: Sequence[Line]) -> dict[int, Annotation]:
    """Return the annotation of each voice that has one, by the voice's number.

    A parent that does not join two notes of one voice is left out, and the score gets a warning.
    """
    if not score.trees:
        return {}
    index, trees, lost = _Places(lines), defaultdict[int, Tree](Tree), 0
    for events, tree in score.trees:
        places = list(map(index.of, events))
        for note, parent in sorted(tree.parents.items(), key=lambda pair: events[pair[0]].onset):
            own, above = places[note], places[note if parent is None else parent]
            if own is None or above is None or own[0] != above[0]:
                lost += 1
            elif parent is None or own != above:
                trees[own[0]].parents.setdefault(own[1], None if parent is None else above[1])
        for first, last in ((places[first], places[last]) for first, last in tree.units):
            if first and last and first[0] == last[0] and first != last:
                trees[first[0]].units.add((first[1], last[1]))
    for tree in trees.values():
        # Notes that were apart in the file can close a circle once they are one.
        while circle := tree.circle():
            del tree.parents[circle[0]]
            lost += 1
    if lost:
        score.warnings.append(
            f"{lost} parent(s) were left out, since a note has no length, is a lower note of a "
            "chord, is tied, or overlaps the line of its parent"
        )
    return {number: trees[number].annotation(index.onsets[number]) for number in sorted(trees)}
