"""Dividing a melody into units that its tree respects, so that a long one takes linear time."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from melogram.arrays import Floats
from melogram.inference.constraints import ROOT, UNKNOWN, Constraints, Span
from melogram.models.annotations import phrase_spans
from melogram.scores.piece import Piece

# A melody or a phrase of up to so many notes is parsed freely, and so is a run of so many phrases.
LONGEST_FREE, _MOST_PHRASES = 128, 16


def units_of(melody: Piece, constraints: Constraints) -> tuple[list[Span], list[list[Span]]]:
    """Give the `units` and the `levels` of a `forests.Batch` of one melody.

    A short melody keeps to its marked phrases. A long one keeps to the phrases that it has been
    given, marked or not, and to sections of them. A unit yields to constraints that contradict it.
    """
    if len(melody) <= LONGEST_FREE:
        marked = phrase_spans(melody) if melody.top in melody.marked else []
        return [it for it in marked if _is_possible(it, constraints)], []
    onsets, levels = melody.notes["onset"], [phrase_cuts(melody)]
    # The parts of a long phrase come together before any joins another phrase.
    phrases = [0, *(end for _, end in phrase_spans(melody))]
    while (cuts := levels[-1]) != phrases:
        within = ([it for it in cuts if begin <= it <= end] for begin, end in pairwise(phrases))
        levels.append(sorted({it for own in within for it in _fewer(own, onsets, _MOST_PHRASES)}))
    while len(cuts := levels[-1]) - 1 > _MOST_PHRASES:
        levels.append(_fewer(cuts, onsets, _MOST_PHRASES))
    whole = (0, len(melody))
    spans = [
        [it for it in pairwise(cuts) if _is_possible(it, constraints)]
        for cuts in levels
        if tuple(cuts) != whole
    ]
    return [it for level in spans for it in level], spans


def most_parts(notes: int, units: Iterable[Span]) -> int:
    """Count the parts of the unit, or the whole, that has most. A part is a note or a unit.

    The units must be nested.
    """
    begins_part, most = np.ones(notes, np.bool_), 0
    for begin, end in sorted([*units, (0, notes)], key=lambda it: it[1] - it[0]):
        most = max(most, int(begins_part[begin:end].sum()))
        begins_part[begin + 1 : end] = False
    return most


def phrase_cuts(melody: Piece) -> list[int]:
    """List the bounds of a melody's phrases, with further ones in any that is too long."""
    cuts = [0]
    for begin, end in phrase_spans(melody):
        most = LONGEST_FREE if end - begin <= LONGEST_FREE else LONGEST_FREE // 4
        cuts += _fewer([*range(begin, end + 1)], melody.notes["onset"], most)[1:]
    return cuts


def excerpts(melody: Piece, most: int) -> list[Span]:
    """Cut a melody, between its phrases, into stretches of about `most` notes or fewer."""
    cuts, chosen = phrase_cuts(melody), [0]
    for cut, following in pairwise(cuts[1:]):
        chosen += [cut] * (following - chosen[-1] > most)
    return list(pairwise([*chosen, len(melody)]))


def stretches(melody: Piece, most: int) -> list[Span]:
    """Cut a melody at long gaps, whatever its phrases, into stretches of at most so many notes."""
    return list(pairwise(_fewer([*range(len(melody) + 1)], melody.notes["onset"], most)))


def _fewer(cuts: list[int], onsets: Floats, most: int) -> list[int]:
    """Choose some of the bounds of a run of stretches, so that no more than `most` stay together.

    A run is halved at the longest time between two onsets in its middle half.
    """
    chosen, runs = [cuts[0], cuts[-1]], [cuts]
    while runs:
        if (count := len(run := runs.pop()) - 1) > most:
            middle = np.arange(count // 4, count - count // 4 + 1)
            notes = np.array(run)[middle]
            gaps = (onsets[notes] - onsets[notes - 1]).round(4)
            at = int(middle[np.lexsort((np.abs(2 * middle - count), -gaps))[0]])
            chosen.append(run[at])
            runs += [run[: at + 1], run[at:]]
    return sorted(chosen)


def _is_possible(span: Span, constraints: Constraints) -> bool:
    """Tell whether a span can be a constituent: one note alone may be tied to any outside it."""
    (begin, end), parents = span, constraints.parents
    if not constraints:
        return True
    if any(a < begin < b < end or begin < a < end < b for a, b in constraints.units):
        return False
    notes = np.arange(len(parents))
    inside, parent_inside = ((begin <= it) & (it < end) for it in (notes, parents))
    leaving = notes[inside & ~parent_inside & (parents != UNKNOWN)]
    heads = {*leaving.tolist(), *parents[~inside & parent_inside].tolist()}
    has_structural = constraints.structural[begin:end].any()
    return len(heads) < 2 and all(
        (parents[it] in (ROOT, UNKNOWN) or not parent_inside[it])
        and (constraints.structural[it] or not has_structural)
        for it in heads
    )
