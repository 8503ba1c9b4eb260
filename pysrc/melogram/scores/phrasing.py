"""Phrase boundaries, from the marks in a score."""

from melogram.scores.lines import Note
from melogram.scores.score import FERMATA, LINE_START, PHRASE_END, PHRASE_START, REST


def marked_cuts(staves: list[list[Note]], *, by_lines: bool) -> list[list[int]]:
    """Return the times of each staff's phrase boundaries. An unmarked staff has none.

    A staff's own phrase marks are used if it has any, then its fermatas, and then the fermatas of
    the other staves. A fermata on the last note marks no boundary.
    """
    fermatas = [_fermatas(notes) for notes in staves]
    anywhere = sorted({cut for cuts in fermatas for cut in cuts})
    result = []
    for notes, own in zip(staves, fermatas, strict=True):
        marked = [note for note in notes if note.marks]
        lines = [note.onset for note in marked if by_lines and note.marks & LINE_START]
        marks = [note.onset for note in marked if note.marks & PHRASE_START]
        marks += [note.end for note in marked if note.marks & PHRASE_END]
        result.append(sorted(lines or marks or own or anywhere))
    return result


def _fermatas(notes: list[Note]) -> list[int]:
    cuts = [note.end for note in notes if note.marks & FERMATA]
    if not cuts:
        return []
    last = max((note.onset for note in notes if note.pitch != REST), default=0)
    return [cut for cut in cuts if cut <= last]
