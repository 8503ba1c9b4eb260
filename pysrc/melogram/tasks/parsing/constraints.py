"""What a user says that a melody's tree must have."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from melogram.exceptions import MelogramError
from melogram.models.message import Message, Unit, lines_of
from melogram.scores.annotation import Annotation
from melogram.scores.piece import Piece

Pair = str | tuple[int, int]


class Stated(NamedTuple):
    """The constraints of `parse`, with the notes counted from 1 in the melody."""

    constituent: list[tuple[int, ...]]
    structural: list[tuple[int, ...]]
    elaborates: list[tuple[int, ...]]

    @classmethod
    def of(
        cls,
        constituent: Iterable[Pair] | None,
        structural: Iterable[int] | None,
        elaborates: Mapping[int, int] | Iterable[Pair] | None,
    ) -> "Stated":
        """Read the constraints as they were typed, or as Python gave them."""
        elaborates = elaborates.items() if isinstance(elaborates, Mapping) else elaborates
        return cls(
            _numbers(constituent, 2, "constituent takes a first and a last note, as in 3-7"),
            _numbers(structural, 1, "structural takes the number of a note"),
            _numbers(elaborates, 2, "elaborates takes a note and its parent, as in 4:5"),
        )

    def added_to(self, pieces: Sequence[Piece], unit: Unit, *, keep: bool) -> list[Piece]:
        """Give each melody these constraints as its tree, and if `keep`, those that it had too."""
        melodies = lines_of(pieces)
        if keep and not any(it.top in it.trees for it in melodies):
            raise MelogramError("annotated needs a source with trees, such as a column 'parent'")
        if not any(self):
            return melodies
        if len(melodies) != 1:
            raise MelogramError(
                f"constraints are for one melody, and the source has {len(melodies)}"
            )
        (melody,) = melodies
        self._check(melody, unit)
        own = melody.trees.get(melody.top, Annotation()) if keep else Annotation()
        onsets: list[Any] = [None, *melody.notes["onset"].tolist()]
        parents = dict(own.parents) | {onsets[note]: onsets[it] for note, it in self.elaborates}
        annotation = Annotation(
            tuple(parents.items()),
            (*own.units, *((onsets[first], onsets[last]) for first, last in self.constituent)),
            (*own.structural, *(onsets[note] for (note,) in self.structural)),
        )
        return [replace(melody, trees={melody.top: annotation})]

    def _check(self, melody: Piece, unit: Unit) -> None:
        sentences = Message.of([melody], unit).melodies
        sentence = np.repeat(np.arange(len(sentences)), [len(it) for it in sentences])
        arcs = (pair if pair[1] else pair[:1] for pair in self.elaborates)
        for notes in (*self.constituent, *self.structural, *arcs):
            if not 1 <= min(notes) <= max(notes) <= len(melody):
                wrong = min(notes) if min(notes) < 1 else max(notes)
                raise MelogramError(
                    f"{melody.place} has notes 1 to {len(melody)}, and no note {wrong}"
                )
            if sentence[notes[0] - 1] != sentence[notes[-1] - 1]:
                raise MelogramError(
                    f"notes {notes[0]} and {notes[-1]} are in different phrases: use --unit melody"
                )
        parents = dict[int, int]()
        for note, parent in self.elaborates:
            if parents.setdefault(note, parent) != parent or note == parent:
                raise MelogramError(f"note {note} must elaborate just one note, and not itself")
        for first, last in self.constituent:
            if first > last:
                raise MelogramError(f"constituent takes the first note first, not {first}-{last}")


def _numbers(items: Iterable[object] | None, count: int, usage: str) -> list[tuple[int, ...]]:
    """Read `count` whole numbers from each item, which is a text, a number or a tuple."""
    found, is_one = [], isinstance(items, str) or not isinstance(items, Iterable)
    for item in () if items is None else [items] if is_one else items:
        text = ":".join(map(str, item)) if isinstance(item, tuple | list) else str(item)
        words = re.split(r"\s*[-:\u2013]\s*", text.strip())
        if len(words) != count or not all(re.fullmatch(r"[0-9]{1,9}", it) for it in words):
            raise MelogramError(f"{usage}, not {item!r}")
        found.append(tuple(map(int, words)))
    return found
