"""The columns that make a note list a treebank: each note's parent, and its number."""

import re
from collections.abc import Sequence
from itertools import groupby

from melogram.scores.readers import cells
from melogram.scores.readers.table.columns import NOTE_NUMBER, Table
from melogram.scores.readers.table.groups import labels_in
from melogram.scores.score import ReadError
from melogram.scores.trees import Tree

_UNKNOWN = {"", "?", "-", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"}
_WHOLE = re.compile(r"\+?[0-9]{1,9}")
_SHOWN_LINES = 8


def settle_headings(table: Table) -> None:
    """Decide what the columns 'note' and 'symbol' hold, since either may be several things.

    'note' numbers the notes if another column says what they are. 'symbol' is a chord only in a row
    with no pitch.
    """
    numbers = [cells.label(it) for it in table.columns.get("note", ()) if it]
    numeric = 2 * sum(map(cells.is_number, numbers)) > len(numbers)
    if numeric and ("parent" in table.columns or table.has("symbol")):
        others = [table.columns[it] for it in table.headings("pitch") if it != "note"]
        # No melody has the MIDI pitch 1, so a column with that number counts notes.
        counts = "1" in numbers
        if counts and not others and all(map(cells.is_pitch, table.cells("name"))):
            table.put("pitch", table.cells("name"))
            others = [table.columns["pitch"]]
        if others or (table.headings("chord") and (counts or _has_only_symbols(table))):
            table.columns[NOTE_NUMBER] = table.columns.pop("note")
    if table.has("symbol"):
        rows = zip(table.columns["symbol"], table.cells("pitch"), strict=True)
        table.put("symbol", ["" if pitch else symbol for symbol, pitch in rows])


def _has_only_symbols(table: Table) -> bool:
    """Whether the table is a parse of chords, from which the first rows may have been deleted."""
    return table.has("symbol") and "parent" in table.columns


def refuse_several_ranks(table: Table) -> None:
    """Refuse a table that has several parses of one melody or phrase."""
    if "parent" not in table.columns or not table.has("rank"):
        return
    roles = ("piece", "voice", "phrase")
    first: dict[tuple[str, ...], str] = {}
    for line, rank, *unit in zip(
        table.lines, table.columns["rank"], *map(table.cells, roles), strict=True
    ):
        if rank and first.setdefault(tuple(unit), cells.label(rank)) != cells.label(rank):
            raise ReadError(
                f"{_place(unit[0], line)}: the parses of rank {first[tuple(unit)]} and {rank} are "
                "of the same notes, and a treebank has one tree for them: keep the rows of one rank"
            )


def _place(piece: str, line: int) -> str:
    return f"piece {piece!r}, " * bool(piece) + f"line {line}"


class Parents:
    """The column 'parent' of one table, read one voice at a time."""

    def __init__(self, table: Table) -> None:
        self._lines, self._phrases = table.lines, labels_in(table, ["phrase"])
        self._cells = ["" if it.lower() in _UNKNOWN else it for it in table.cells("parent")]
        self._numbers = table.columns.get(NOTE_NUMBER)

    def tree(self, piece: str, notes: Sequence[int], rests: Sequence[int]) -> Tree | None:
        """Return the tree of a voice, or None if no row has a parent.

        `notes` and `rests` are the voice's rows in order of time. The tree counts along `notes`.
        """
        for row in rests:
            if self._cells[row]:
                raise self._fault(piece, row, "a rest has no parent, and is not counted as a note")
        if not any(self._cells[row] for row in notes):
            return None
        tree = Tree()
        for scope, numbered in self._numberings(piece, notes):
            for own, at in numbered.items():
                if not self._cells[row := notes[at]]:
                    continue
                parent = self._whole(piece, row, "parent", self._cells[row], 0)
                if parent == own:
                    raise self._fault(piece, row, f"note {own} is its own parent")
                if parent and parent not in numbered:
                    known = f"whose notes are numbered from {min(numbered)} to {max(numbered)}"
                    cause = f"the parent {parent} is not a note of this {scope}, {known}"
                    raise self._fault(piece, row, cause)
                tree.parents[at] = numbered[parent] if parent else None
        if circle := [notes[at] for at in tree.circle()]:
            lines = [str(self._lines[row]) for row in (*circle, circle[0])]
            lines[_SHOWN_LINES:-1] = ["..."] * (len(lines) > _SHOWN_LINES + 1)
            cause = f"the parents go round in a circle (lines {' -> '.join(lines)})"
            raise self._fault(piece, circle[0], cause)
        return tree

    def _numberings(self, piece: str, notes: Sequence[int]) -> list[tuple[str, dict[int, int]]]:
        """For the voice, or else for each of its phrases, map a note's number to its index."""
        indices = range(len(notes))
        if self._numbers is None:
            return [("voice", dict(enumerate(sorted(indices, key=notes.__getitem__), 1)))]
        numbers = [self._whole(piece, row, "note number", self._numbers[row], 1) for row in notes]
        if len(set(numbers)) == len(numbers):
            return [("voice", dict(zip(numbers, indices, strict=True)))]
        numberings = []
        for _, phrase in groupby(indices, lambda at: self._phrases[notes[at]]):
            numbered: dict[int, int] = {}
            for at in phrase:
                if (other := numbered.setdefault(numbers[at], at)) != at:
                    cause = (
                        f"line {self._lines[notes[other]]} has the note number {numbers[at]} too, "
                        "and numbers may start again only in a new phrase"
                    )
                    raise self._fault(piece, notes[at], cause)
            numberings.append(("phrase", numbered))
        return numberings

    def _whole(self, piece: str, row: int, name: str, cell: str, least: int) -> int:
        if not _WHOLE.fullmatch(text := cells.label(cell)) or int(text) < least:
            hint = " (0 is the root, and an empty cell is unknown)" * (name == "parent")
            cause = f"the {name} {cell!r} is not a whole number from {least} up{hint}"
            raise self._fault(piece, row, cause)
        return int(text)

    def _fault(self, piece: str, row: int, cause: str) -> ReadError:
        return ReadError(f"{_place(piece, self._lines[row])}: {cause}")
