"""Phrase boundaries, from the marks in a score or else from its rests and long notes."""

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.scores.lines import Note
from melogram.scores.score import FERMATA, LINE_START, PHRASE_END, PHRASE_START, REST

_SHORTEST = 5
_LONG, _LONGEST = 24, 128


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


def guess_phrases(onset: Floats, duration: Floats) -> Ints:
    """Number the phrases of an unmarked melody from 1.

    The melody is split at its largest gap, and each side is then split in the same way. A gap is
    the inter-onset interval, with any rest counted twice. To end a phrase it must be twice the
    median gap, or just above the median if the phrase would otherwise be long. A very long phrase
    is split at its largest gap, however small that is.
    """
    starts = np.zeros(len(onset), np.int64)
    spacing = np.diff(onset)
    gap = spacing + np.maximum(spacing - duration[:-1], 0)
    usual = float(np.median(gap)) if len(gap) else 0.0
    stretches = [(0, len(onset))]
    while stretches:
        low, high = stretches.pop()
        cuts = np.arange(low + _SHORTEST, high - _SHORTEST + 1)
        if not len(cuts):
            continue
        strongest = cuts[gap[cuts - 1] >= gap[cuts - 1].max() - 1e-9]
        cut = int(strongest[np.abs(2 * strongest - low - high).argmin()])
        if gap[cut - 1] > usual * (1.1 if high - low > _LONG else 1.99) or high - low > _LONGEST:
            starts[cut] = 1
            stretches += [(low, cut), (cut, high)]
    return 1 + np.cumsum(starts)
