"""What a derivation can do next: take an arc of the grammar, or begin, follow or leave a motif.

Throughout, `at` is the index of the present note in its voice, and `log_linear`, of shape
(OUTCOMES,), has the log-linear model's probabilities for what follows it. A function that adds
moves to a `Moves` returns how many that then holds.
"""

import math
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.compiled import bare_kernel, inline
from melogram.models.hybrid.automaton import LAST, TOP, Arcs
from melogram.models.hybrid.library import LATEST, LEAD_INS, Library, Marks, key_of
from melogram.models.hybrid.softmax import STOP

# A state is a kind, a place, a shift and a match length. In the grammar, the place is the state of
# the automaton. In a motif it is the note that the present one copies, `shift` semitones higher.
KINDS = ("own", "transposed", "borrowed")
OWN, TRANSPOSED, BORROWED, GRAMMAR = range(4)
# The columns of a move: its target state, its operation, its note, and the indices of its factors:
# five, and one more for each resemblance.
KIND, PLACE, SHIFT, MATCH_LENGTH, OPERATION, NOTE, FACTORS = range(7)
# A move's note is a pitch, STOP, ANY (a pitch drawn from the log-linear model) or SILENT (no note).
ANY, SILENT = STOP + 1, STOP + 2
# The edit operations on a motif, and ARC for a move of the grammar.
COPY, END, BEGIN, BEND, CHANGE, ADD, SKIP, LEAVE, ARC = range(9)
# A factor is a learned multiplier of a move's weight. It belongs to one of eight edit operations
# or to one of four facts about a motif's source, and is indexed by that, a kind and a value.
# Each resemblance of the source adds two more facts: one for beginning, and one for going on.
_PLACE_FACTS, _RESEMBLANCE_FACTS, MOST_RESEMBLANCES = 8, 12, 3
_FACTS = _RESEMBLANCE_FACTS + 2 * MOST_RESEMBLANCES
EDITS = ("bend", "change", "add", "skip")
VALUES = 32
# The factor _PLAIN is always 1. An edit operation has a factor for each match length, and one more,
# with the value _SHARED, that applies at every length.
_PLAIN, _SHARED = _FACTS * len(KINDS) * VALUES, 15
# The match length counts the notes copied, up to _LONGEST_MATCH. A changed, added or skipped note
# cuts it to three quarters, and adds the flag _EDITED until the next note.
_LONGEST_MATCH, _EDITED = 11, 16
# A motif of the same voice begins at most this many notes back.
LOOK_BACK = 512


class Sources(NamedTuple):
    """Everything from which moves are made.

    Attributes
    ----------
    notes, tonics, marks
        The arrays of the `Voice` that is being read.
    arcs
        The grammar's weighted automaton.
    factors
        The exponentials of the log factors, flattened and followed by a 1.
    library
        The earlier melodies.
    allowed
        Whether each of KINDS may be used.
    edits
        Whether each of EDITS may be made to a motif.
    barred
        The start and end of a range of the library from which no motif is taken.
    """

    notes: Ints
    tonics: Ints
    marks: Marks
    arcs: Arcs
    factors: Floats
    library: Library
    allowed: tuple[bool, bool, bool]
    edits: tuple[bool, bool, bool, bool]
    barred: tuple[int, int]


class Moves(NamedTuple):
    """A buffer for the moves of one state.

    `table` has a row for each move, with the columns KIND to FACTORS, and `weights` has its weight.
    """

    table: Ints
    weights: Floats


def new_moves(resemblances: int) -> Moves:
    """Allocate a buffer that is large enough for the moves of any one state."""
    most = 2 * LAST + LOOK_BACK + int(LATEST.sum())
    return Moves(np.zeros((most, FACTORS + 5 + resemblances), np.int64), np.zeros(most))


def first_log_factors() -> Floats:
    """Give the log factors before any learning, with shape (facts, kinds, VALUES).

    They make a long match likelier to go on, and beginning any one motif improbable.
    """
    logs = np.zeros((_FACTS, len(KINDS), VALUES))
    logs[COPY] = logs[END] = 1 + np.arange(VALUES) % _EDITED / 4
    logs[COPY, :, _SHARED], logs[END, :, _SHARED], logs[[CHANGE, ADD], :, _SHARED] = 0, 1, -1.5
    logs[BEND, :, _SHARED], logs[BEGIN, :, _SHARED] = (0, 1, -1), (-7, -9, -8)
    return logs


@inline
def size_class(count: int) -> int:
    """Put a count in one of 32 classes: itself if below 8, then two to each doubling."""
    return count if count < 8 else min(int(2 * math.log2(count)) + 2, 31)


@inline
def _factor(fact: int, kind: int, value: int) -> int:
    return (fact * len(KINDS) + kind) * VALUES + value


@inline
def power(operation: int) -> float:
    """Give the exponent of the log-linear probability in the weight of a move.

    It is 1/2 for the operations that copy exactly, since their source already predicts the note.
    """
    return 0.5 if operation <= BEGIN else 1.0


@inline
def _put(
    moves: Moves, count: int, state: tuple[int, ...], operation: int, note: int, log_linear: Floats
) -> int:
    """Write a move in row `count`, with a weight that so far has only its log-linear part."""
    row = moves.table[count]
    row[KIND], row[PLACE], row[SHIFT], row[MATCH_LENGTH] = state
    row[OPERATION], row[NOTE], row[FACTORS:] = operation, note, _PLAIN
    score = 1.0 if note == SILENT else 1 - log_linear[STOP] if note == ANY else log_linear[note]
    moves.weights[count] = score if power(operation) == 1.0 else math.sqrt(score)
    return count + 1


@inline
def _shifted(note: int, shift: int) -> int:
    """Transpose a pitch, giving -1 if it leaves the MIDI range. STOP stays as it is."""
    return STOP if note == STOP else note + shift if 0 <= note + shift < STOP else -1


@inline
def _arcs(sources: Sources, state: int, at: int, log_linear: Floats, moves: Moves) -> int:
    """Add a move for each bundle of arcs that leaves a state. Its PLACE is the bundle's index."""
    count, arcs = 0, sources.arcs
    for bundle in range(arcs.bundles[state], arcs.bundles[state + 1]):
        interval = arcs.interval[bundle]
        if (note := STOP if interval == LAST else _shifted(sources.notes[at], interval)) >= 0:
            count = _put(moves, count, (GRAMMAR, bundle, 0, 0), ARC, note, log_linear)
            moves.weights[count - 1] *= arcs.total[bundle]
    return count


@inline
def _begin(moves: Moves, row: int, values: tuple[int, int, int, int]) -> None:
    """Set the factors of a move that begins a motif, from four facts about its source."""
    kind = moves.table[row, KIND]
    moves.table[row, FACTORS] = _factor(BEGIN, kind, _SHARED)
    for at, value in enumerate(values):
        moves.table[row, FACTORS + 1 + at] = _factor(_PLACE_FACTS + at, kind, value)


@inline
def _compare(
    sources: Sources, at: int, source: int, moves: Moves, move: int, going_on: bool
) -> None:
    """Set the factors that say in which of each resemblance's values a note is like its source."""
    kind = moves.table[move, KIND]
    marks = sources.library.marks if kind == BORROWED else sources.marks
    for resemblance in range(marks.shape[1]):
        agreement = 0
        for value in range(marks.shape[2]):
            alike = sources.marks[at, resemblance, value] == marks[source, resemblance, value]
            agreement = 2 * agreement + alike
        fact = _RESEMBLANCE_FACTS + 2 * resemblance + going_on
        moves.table[move, FACTORS + 5 + resemblance] = _factor(fact, kind, agreement)


@inline
def _own_motifs(sources: Sources, at: int, log_linear: Floats, moves: Moves, count: int) -> int:
    """Add a move that begins a motif at each of the voice's last LOOK_BACK notes."""
    notes, rivals, opening = sources.notes, size_class(at), 0
    for source in range(max(at - LOOK_BACK, 0), at):
        if notes[source] == STOP:
            opening = source + 1
            continue
        shift, apart = notes[at] - notes[source], at - source
        kind, note = TRANSPOSED if shift % 12 else OWN, _shifted(notes[source + 1], shift)
        if sources.allowed[kind] and 0 <= note < STOP:
            count = _put(moves, count, (kind, source + 1, shift, 1), BEGIN, note, log_linear)
            distance = apart if apart < 16 else size_class(apart) + 6
            values = (min(abs(shift), 13), distance, size_class(source - opening), rivals)
            _begin(moves, count - 1, values)
            _compare(sources, at, source, moves, count - 1, False)
    return count


@inline
def _borrowed_motifs(
    sources: Sources, at: int, place: int, log_linear: Floats, moves: Moves, count: int
) -> int:
    """Add moves that begin a motif in the library, where the same intervals led up to a note.

    Each source is offered once, under the longest of LEAD_INS that it matches.
    """
    library, first, longer = sources.library, count, -1
    for index in range(len(LEAD_INS)):
        key = key_of(sources.notes, at, LEAD_INS[index])
        source = library.latest[index, key]
        for _ in range(LATEST[index]):
            while sources.barred[0] <= source < sources.barred[1]:
                source = library.earlier[index, source]
            if source < 0:
                break
            shift = sources.notes[at] - library.notes[source]
            note = _shifted(library.notes[source + 1], shift)
            if 0 <= note < STOP and not (index and library.keys[index - 1, source] == longer):
                count = _put(
                    moves, count, (BORROWED, source + 1, shift, 1), BEGIN, note, log_linear
                )
                in_key = (library.tonics[source] + shift - sources.tonics[at]) % 12 == 0
                likeness = in_key + 2 * (shift == 0)
                distance = size_class(abs(library.places[source] - place))
                _begin(moves, count - 1, (likeness, distance, index, 0))
                _compare(sources, at, source, moves, count - 1, False)
            source = library.earlier[index, source]
        longer = key
    moves.table[first:count, FACTORS + 4] = _factor(
        _PLACE_FACTS + 3, BORROWED, size_class(count - first)
    )
    return count


@inline
def _follow(sources: Sources, state: Ints, at: int, log_linear: Floats, moves: Moves) -> int:
    """Add the moves of a state inside a motif.

    They copy the next note, bend it by a semitone, change it, add a note, skip one, or leave.
    """
    kind, place, shift, match_length = state[KIND], state[PLACE], state[SHIFT], state[MATCH_LENGTH]
    source = sources.library.notes if kind == BORROWED else sources.notes
    length, note = match_length % _EDITED, _shifted(source[place + 1], shift)
    edited = length * 3 // 4 + _EDITED
    count = _put(moves, 0, (GRAMMAR, TOP, 0, 0), LEAVE, SILENT, log_linear)
    if note >= 0:
        onwards = (kind, place + 1, shift, min(length + 1, _LONGEST_MATCH))
        count = _put(moves, count, onwards, END if note == STOP else COPY, note, log_linear)
        _compare(sources, at, place, moves, count - 1, True)
    if 0 <= note < STOP and length:
        bends, changes, adds, skips = sources.edits
        for bent in range(note - 1, note + 2, 2):
            if bends and kind != OWN and 0 <= bent < STOP:
                count = _put(moves, count, (kind, place + 1, shift, length), BEND, bent, log_linear)
                _compare(sources, at, place, moves, count - 1, True)
        if changes:
            count = _put(moves, count, (kind, place + 1, shift, edited), CHANGE, ANY, log_linear)
            _compare(sources, at, place, moves, count - 1, True)
        if adds:
            count = _put(moves, count, (kind, place, shift, edited), ADD, ANY, log_linear)
        known = kind == BORROWED or place + 2 <= at
        later = _shifted(source[place + 2], shift) if known else -1
        if skips and 0 <= later < STOP:
            count = _put(moves, count, (kind, place + 2, shift, edited), SKIP, later, log_linear)
    for row in moves.table[:count]:
        row[FACTORS] = _factor(row[OPERATION], kind, match_length)
        row[FACTORS + 1] = _factor(row[OPERATION], kind, _SHARED)
    return count


@bare_kernel
def list_moves(
    sources: Sources, state: Ints, at: int, place: int, log_linear: Floats, moves: Moves
) -> int:
    """Fill `moves` with a state's moves and their probabilities, and return their number.

    The present note has the index `at` in the voice and `place` in its sentence. No later note is
    looked at.
    """
    if state[KIND] != GRAMMAR:
        plain, count = 0, _follow(sources, state, at, log_linear, moves)
    else:
        plain = count = _arcs(sources, state[PLACE], at, log_linear, moves)
        if sources.arcs.is_home[state[PLACE]]:
            count = _own_motifs(sources, at, log_linear, moves, count)
            if sources.allowed[BORROWED]:
                count = _borrowed_motifs(sources, at, place, log_linear, moves, count)
    for move in range(plain, count):
        for factor in moves.table[move, FACTORS:]:
            moves.weights[move] *= sources.factors[np.uint64(factor)]
    total = moves.weights[:count].sum()
    for move in range(count):
        moves.weights[move] /= total
    return count
