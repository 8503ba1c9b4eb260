"""What a derivation can do next: take an arc of the grammar, or begin, follow or leave a motif."""

import math
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.compiled import bare_kernel, inline
from melogram.models.hybrid.automaton import LAST, TOP, Arcs
from melogram.models.hybrid.leanings import STOP, size_class
from melogram.models.hybrid.library import LATEST, LEAD_INS, Library, key_of

# A state is a kind, a place, a shift and a trust. In the grammar, the place is the automaton's
# state. In a motif it is the note that the present one copies, so many semitones higher.
KINDS = ("own", "transposed", "borrowed")
OWN, TRANSPOSED, BORROWED, GRAMMAR = range(4)
# A move has a state to go to, a deed, a note, and some factors.
KIND, PLACE, SHIFT, TRUST, DEED, NOTE, FACTORS = range(7)
# Besides a pitch or STOP, its note may be any pitch, or none.
ANY, SILENT = STOP + 1, STOP + 2
COPY, END, BEGIN, BEND, CHANGE, ADD, SKIP, LEAVE, ARC = range(9)
# A factor is for a deed, or for one of four facts about where a motif is taken from.
_FACTS, _PLACE_FACTS = 12, 8
VALUES = 32
# The last factor is always 1. A deed has one factor for each trust, and one that they share.
_PLAIN, _SHARED = _FACTS * len(KINDS) * VALUES, 15
# Trust counts the notes copied. A departure takes a quarter of it, and marks it for one note.
_MOST_TRUST, _DOUBTED = 11, 16
# A motif of the same voice begins at most so many notes back.
LOOK_BACK = 512


class Sources(NamedTuple):
    """What moves are made from: a voice, the model, and which kinds of motif are allowed.

    No motif is taken from the library's places `barred[0]:barred[1]`.
    """

    notes: Ints
    tonics: Ints
    arcs: Arcs
    factors: Floats
    library: Library
    allowed: tuple[bool, bool, bool]
    varied: bool
    barred: tuple[int, int]


class Moves(NamedTuple):
    """A row of `table` for each weight."""

    table: Ints
    weights: Floats


def new_moves() -> Moves:
    """Room for those of any one state."""
    most = 2 * LAST + LOOK_BACK + int(LATEST.sum())
    return Moves(np.zeros((most, FACTORS + 5), np.int64), np.zeros(most))


def first_log_factors() -> Floats:
    """By fact, kind and value. A long copy is likelier to go on, and a near source to be taken."""
    logs = np.zeros((_FACTS, len(KINDS), VALUES))
    logs[COPY] = logs[END] = 1 + np.arange(VALUES) % _DOUBTED / 4
    logs[COPY, :, _SHARED], logs[END, :, _SHARED], logs[[CHANGE, ADD], :, _SHARED] = 0, 1, -1.5
    logs[BEND, :, _SHARED], logs[BEGIN, :, _SHARED] = (0, 1, -1), (-7, -9, -8)
    return logs


@inline
def _factor(fact: int, kind: int, value: int) -> int:
    return (fact * len(KINDS) + kind) * VALUES + value


@inline
def power(deed: int) -> float:
    """An exact copy follows its source more than the leanings: it takes their square root."""
    return 0.5 if deed <= BEGIN else 1.0


@inline
def _put(
    moves: Moves, count: int, state: tuple[int, ...], deed: int, note: int, leanings: Floats
) -> int:
    """Add a move, weighed so far by the leanings alone."""
    row = moves.table[count]
    row[KIND], row[PLACE], row[SHIFT], row[TRUST] = state
    row[DEED], row[NOTE], row[FACTORS:] = deed, note, _PLAIN
    leaning = 1.0 if note == SILENT else 1 - leanings[STOP] if note == ANY else leanings[note]
    moves.weights[count] = leaning if power(deed) == 1.0 else math.sqrt(leaning)
    return count + 1


@inline
def _shifted(note: int, shift: int) -> int:
    """STOP stays as it is, and what is no pitch gives -1."""
    return STOP if note == STOP else note + shift if 0 <= note + shift < STOP else -1


@inline
def _arcs(given: Sources, state: int, at: int, leanings: Floats, moves: Moves) -> int:
    """A move for each bundle, which stands as its place."""
    count, arcs = 0, given.arcs
    for bundle in range(arcs.bundles[state], arcs.bundles[state + 1]):
        interval = arcs.interval[bundle]
        if (note := STOP if interval == LAST else _shifted(given.notes[at], interval)) >= 0:
            count = _put(moves, count, (GRAMMAR, bundle, 0, 0), ARC, note, leanings)
            moves.weights[count - 1] *= arcs.total[bundle]
    return count


@inline
def _begin(moves: Moves, row: int, values: tuple[int, int, int, int]) -> None:
    kind = moves.table[row, KIND]
    moves.table[row, FACTORS] = _factor(BEGIN, kind, _SHARED)
    for at, value in enumerate(values):
        moves.table[row, FACTORS + 1 + at] = _factor(_PLACE_FACTS + at, kind, value)


@inline
def _own_motifs(given: Sources, at: int, leanings: Floats, moves: Moves, count: int) -> int:
    notes, rivals, opening = given.notes, size_class(at), 0
    for source in range(max(at - LOOK_BACK, 0), at):
        if notes[source] == STOP:
            opening = source + 1
            continue
        shift, apart = notes[at] - notes[source], at - source
        kind, note = TRANSPOSED if shift % 12 else OWN, _shifted(notes[source + 1], shift)
        if given.allowed[kind] and 0 <= note < STOP:
            count = _put(moves, count, (kind, source + 1, shift, 1), BEGIN, note, leanings)
            distance = apart if apart < 16 else size_class(apart) + 6
            values = (min(abs(shift), 13), distance, size_class(source - opening), rivals)
            _begin(moves, count - 1, values)
    return count


@inline
def _borrowed_motifs(
    given: Sources, at: int, place: int, leanings: Floats, moves: Moves, count: int
) -> int:
    """A source is offered under the longest lead-in that it shares."""
    library, first, longer = given.library, count, -1
    for index in range(len(LEAD_INS)):
        key = key_of(given.notes, at, LEAD_INS[index])
        source = library.latest[index, key]
        for _ in range(LATEST[index]):
            while given.barred[0] <= source < given.barred[1]:
                source = library.earlier[index, source]
            if source < 0:
                break
            shift = given.notes[at] - library.notes[source]
            note = _shifted(library.notes[source + 1], shift)
            if 0 <= note < STOP and not (index and library.keys[index - 1, source] == longer):
                count = _put(moves, count, (BORROWED, source + 1, shift, 1), BEGIN, note, leanings)
                in_key = (library.tonics[source] + shift - given.tonics[at]) % 12 == 0
                likeness = in_key + 2 * (shift == 0)
                distance = size_class(abs(library.places[source] - place))
                _begin(moves, count - 1, (likeness, distance, index, 0))
            source = library.earlier[index, source]
        longer = key
    moves.table[first:count, FACTORS + 4] = _factor(_FACTS - 1, BORROWED, size_class(count - first))
    return count


@inline
def _follow(given: Sources, state: Ints, at: int, leanings: Floats, moves: Moves) -> int:
    """Copy the next note, bend it by a semitone, change it, add one, skip one, or leave."""
    kind, place, shift, trust = state[KIND], state[PLACE], state[SHIFT], state[TRUST]
    source = given.library.notes if kind == BORROWED else given.notes
    level, note = trust % _DOUBTED, _shifted(source[place + 1], shift)
    doubted = level * 3 // 4 + _DOUBTED
    count = _put(moves, 0, (GRAMMAR, TOP, 0, 0), LEAVE, SILENT, leanings)
    if note >= 0:
        onwards = (kind, place + 1, shift, min(level + 1, _MOST_TRUST))
        count = _put(moves, count, onwards, END if note == STOP else COPY, note, leanings)
    if 0 <= note < STOP and given.varied and level:
        for bent in range(note - 1, note + 2, 2):
            if kind != OWN and 0 <= bent < STOP:
                count = _put(moves, count, (kind, place + 1, shift, level), BEND, bent, leanings)
        count = _put(moves, count, (kind, place + 1, shift, doubted), CHANGE, ANY, leanings)
        count = _put(moves, count, (kind, place, shift, doubted), ADD, ANY, leanings)
        known = kind == BORROWED or place + 2 <= at
        later = _shifted(source[place + 2], shift) if known else -1
        if 0 <= later < STOP:
            count = _put(moves, count, (kind, place + 2, shift, doubted), SKIP, later, leanings)
    for row in moves.table[:count]:
        row[FACTORS] = _factor(row[DEED], kind, trust)
        row[FACTORS + 1] = _factor(row[DEED], kind, _SHARED)
    return count


@bare_kernel
def list_moves(
    given: Sources, state: Ints, at: int, place: int, leanings: Floats, moves: Moves
) -> int:
    """Fill in a state's moves with their chances, and give their number.

    The present note is `at` in the voice, and `place` in its sentence. No later note is looked at.
    """
    if state[KIND] != GRAMMAR:
        plain, count = 0, _follow(given, state, at, leanings, moves)
    else:
        plain = count = _arcs(given, state[PLACE], at, leanings, moves)
        if state[PLACE] == TOP:
            count = _own_motifs(given, at, leanings, moves, count)
            if given.allowed[BORROWED]:
                count = _borrowed_motifs(given, at, place, leanings, moves, count)
    for move in range(plain, count):
        for factor in moves.table[move, FACTORS:]:
            moves.weights[move] *= given.factors[np.uint64(factor)]
    total = moves.weights[:count].sum()
    for move in range(count):
        moves.weights[move] /= total
    return count
