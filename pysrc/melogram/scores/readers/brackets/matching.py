"""Matching the leaves of a bracketed tree, one for one, to the melody or the chords of a score."""

from dataclasses import replace
from itertools import zip_longest

from melogram.scores import pitch, symbols
from melogram.scores.piece import Piece
from melogram.scores.readers import cells, chord_symbols, text_of
from melogram.scores.readers.brackets import syntax
from melogram.scores.readers.brackets.heads import Leaf, analysis_of
from melogram.scores.score import ReadError


def annotated(piece: Piece, data: bytes) -> Piece:
    """Give the one tree in `data` to a piece's melody, or else to its chords."""
    analysis = analysis_of(syntax.trees_in(text_of(data))[0])
    faults = []
    for line in _candidates(piece, analysis.leaves):
        if fault := _first_mismatch(analysis.leaves, line):
            faults.append(fault)
            continue
        onsets = line.notes["onset"].tolist()
        if len(set(onsets)) < len(onsets):
            raise ReadError("a tree cannot tell the notes of a chord apart: take only the top one")
        trees = {line.top: analysis.tree.annotation(onsets)}
        if line is piece.chords:
            return replace(piece, chords=replace(line, trees=trees))
        return replace(piece, trees={**piece.trees, **trees})
    # The line that agrees for longest is the one that was meant.
    raise ReadError(max(faults, key=lambda fault: fault[0])[1])


def _candidates(piece: Piece, leaves: list[Leaf]) -> list[Piece]:
    """Return the melody and the chords of a piece, the likelier for these leaves first."""
    lines = [piece.melody, *filter(None, [piece.chords])]
    return lines if symbols.are_meant_as_pitches([it.name for it in leaves]) else lines[::-1]


def _first_mismatch(leaves: list[Leaf], line: Piece) -> tuple[int, str] | None:
    """Return the number of the first leaf or note that has no match, and a message about it."""
    kind = "note" if line.symbols is None else "chord"
    for number, (leaf, value) in enumerate(zip_longest(leaves, line), 1):
        if leaf is not None and value is not None and _agree(leaf, number, value, kind):
            continue
        counts = f"the tree has {len(leaves)} leaves, and its score has {len(line)} {kind}s"
        if value is None:
            return number, f"line {leaf.line}: leaf {number}, {leaf.name}, has no {kind}: {counts}"
        row = line.notes[number - 1]
        name = pitch.name(int(row["pitch"]), int(row["step"])) if kind == "note" else value
        where = f"{kind} {number}" + f" (bar {row['bar']})" * bool(row["metre"][1])
        if leaf is None:
            return number, f"{where}, {name}, has no leaf: {counts}"
        cause = f"leaf {number} is {leaf.name}, but {where} of its score is {name}"
        return number, f"line {leaf.line}: {cause}"
    return None


def _agree(leaf: Leaf, number: int, value: object, kind: str) -> bool:
    """Whether a leaf names the note or the chord that has this number. Spelling does not count."""
    if cells.is_number(leaf.name):
        return cells.label(leaf.name).lstrip("0") == str(number)
    if kind == "note":
        return cells.is_pitch(leaf.name) and cells.pitch(leaf.line, leaf.name)[0] == value
    # In Harte's notation, what looks like the duration of C:7 is its quality.
    texts = (leaf.name, f"{leaf.name}:{leaf.duration}")
    standard = chord_symbols.text_of(str(value))
    return value in texts or (bool(standard) and chord_symbols.text_of(leaf.name) == standard)
