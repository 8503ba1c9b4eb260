"""The slips that a copyist makes, and the evidence that a note is one.

Evidence is a table with a row for each note of a voice and a column for each kind of slip: how many
bits, or symbols, are saved if the slip is put right.
"""

from typing import NamedTuple

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.models.base import Trained
from melogram.scores import pitch
from melogram.scores.piece import Notes, Piece
from melogram.slg.lattice import NONE
from melogram.slg.methods import Search
from melogram.slg.text import Text

# Each slip's move on the staff and in semitones, and the bits that name it.
_SIZES = [(1, 1, 2.3), (1, 2, 2.3), (0, 1, 5.0), (2, 3, 5.5), (2, 4, 5.5), (7, 12, 6.0)]
STEPS = np.array([way * steps for steps, _, _ in _SIZES for way in (-1, 1)])
SEMITONES = np.array([way * semitones for _, semitones, _ in _SIZES for way in (-1, 1)])
NAMING_BITS = np.repeat([bits for *_, bits in _SIZES], 2)
# How far off a like passage may be, in notes; and how much each note round a place counts.
_FARTHEST = 260
_NEARNESS = 0.75 ** np.abs(np.arange(-12, 13)) * (np.arange(-12, 13) != 0)
# How often two voices lie so many semitones apart, before the piece's own habits are counted.
_CONSONANCE = np.array([6, 0.2, 1, 7, 7, 4, 1, 6, 4, 5, 1.2, 0.3])


class Corrections(NamedTuple):
    """What each note of a voice might have been. A pitch that cannot be is -1."""

    pitches: Ints
    steps: Ints

    @classmethod
    def of(cls, line: Piece) -> "Corrections":
        pitches = line.pitches[:, None] + SEMITONES
        steps = line.notes["step"].astype(np.int64)[:, None] + STEPS
        return cls(np.where((pitches >= 0) & (pitches < 128), pitches, -1), steps)

    def in_signature(self, line: Piece) -> Floats:
        """1 for each correction that needs no accidental, and otherwise 0."""
        sharps = line.notes["sharps"].astype(np.int64)[:, None]
        return np.asarray(self.pitches == pitch.in_signature(self.steps, sharps), np.float64)


def by_model(model: Trained, piece: Piece, line: Piece) -> Floats:
    """The bits that a probabilistic model saves."""
    pitches, steps = Corrections.of(line)
    own = line.pitches, line.notes["step"]
    bits = model.alternatives(
        piece, line, np.column_stack([own[0], pitches]), np.column_stack([own[1], steps])
    )
    with np.errstate(invalid="ignore"):
        saved = bits[:, :1] - bits[:, 1:]
    return np.where((pitches >= 0) & ~np.isnan(saved), saved, -np.inf)


class Saved(NamedTuple):
    """For each voice, the symbols that each correction saves; and a symbol's worth in bits."""

    symbols: dict[int, Floats]
    bits_per_symbol: float


def by_compressor(search: Search, piece: Piece, lines: list[Piece], moves: Ints) -> Saved:
    """Compress the diatonic intervals of a piece, and try the notes of some voices so far moved."""
    strings = [np.diff(line.notes["step"]).astype(np.int64) for line in piece.lines]
    text = Text.of(strings)
    found, saved = search(text), {}
    shifts = np.unique(moves[moves != 0])
    for line in lines:
        voice = list(piece.voices).index(line.top)
        table = np.zeros((len(line), len(shifts) + 1))
        if len(line) > 1 and found.grammar:
            from melogram.slg.patches import savings

            places, changes = _changes(text, voice, strings[voice], shifts)
            table[:, :-1] = savings(text, found.grammar, places, changes).reshape(len(line), -1)
        elif len(line) > 1:
            table[:, :-1] = found.size - sizes_afresh(search, strings, voice, shifts)
        column = np.where(np.isin(STEPS, shifts), np.searchsorted(shifts, STEPS), len(shifts))
        saved[line.top] = table[:, column]
    return Saved(saved, found.bits / found.size)


def _changes(text: Text, voice: int, string: Ints, shifts: Ints) -> tuple[Ints, Ints]:
    """Each note moved by each shift: the first interval that changes, and the new letters."""

    def letters(values: Ints) -> Ints:
        at = np.searchsorted(text.alphabet, values)
        known = text.alphabet.take(at, mode="clip") == values
        return np.where(known, at, len(text.alphabet) + text.strings)

    into, out = letters(string[:, None] + shifts), letters(string[:, None] - shifts)
    none = np.full((1, len(shifts)), NONE)
    changes = np.stack([np.vstack([out[:1], into]), np.vstack([none, out[1:], none])], axis=2)
    places = text.first[voice] + np.append(0, np.arange(len(string)))
    return np.repeat(places, len(shifts)), changes.reshape(-1, 2)


def sizes_afresh(search: Search, strings: list[Ints], voice: int, shifts: Ints) -> Ints:
    """The size with each note of a voice moved by each shift, by a new search every time."""
    steps = np.append(0, np.cumsum(strings[voice]))
    sizes = np.zeros((len(steps), len(shifts)), np.int64)
    for note, column in np.ndindex(sizes.shape):
        runtime.checkpoint()
        moved = np.diff(steps + shifts[column] * (np.arange(len(steps)) == note))
        sizes[note, column] = search(Text.of([*strings[:voice], moved, *strings[voice + 1 :]])).size
    return sizes


def by_parallels(line: Piece) -> Floats:
    """The bits saved if a note is drawn from those on the same beat of like passages in its voice.

    Unlike a rule, a passage need only be alike in most of its notes, in any transposition.
    """
    steps, count = line.notes["step"].astype(np.int64), len(line)
    rhythm = np.nan_to_num(line.notes["beat"]) + 1j * line.notes["duration"]
    votes, reach = np.zeros(count * 15), len(_NEARNESS) // 2
    lags = np.arange(1, min(count, _FARTHEST))
    for some in np.array_split(np.append(lags, -lags), count // 200 + 1):
        others = np.arange(count) + some[:, None]
        real = (others >= 0) & (others < count)
        alike = real & (rhythm.take(others, mode="clip") == rhythm)
        useful = alike.any(axis=1)
        real, alike, apart = (
            real[useful],
            alike[useful],
            steps.take(others[useful], mode="clip") - steps,
        )
        for shift in range(-4, 5) if useful.any() else ():
            fits = np.pad(
                np.where(alike & (apart == shift), 1.3, -0.4) * real, ((0, 0), (reach, reach))
            )
            support = np.convolve(fits.ravel(), _NEARNESS, "same").reshape(fits.shape)[
                :, reach:-reach
            ]
            cells = 15 * np.nonzero(alike)[1] + np.clip(apart[alike] - shift, -7, 7) + 7
            votes += np.bincount(cells, np.exp(support[alike]) * (0.2 if shift else 1), len(votes))
    table = votes.reshape(count, 15)
    table = table + 0.01 * table.sum(axis=1, keepdims=True) + 3
    return np.asarray(np.log2(table[:, STEPS + 7] / table[:, 7:8]))


def by_harmony(piece: Piece, line: Piece) -> Floats:
    """The bits saved on the intervals to the other voices' notes, by the piece's own habits.

    Notes that are struck together are counted apart from those that are not.
    """
    saved = np.zeros((len(line), len(SEMITONES)))
    meetings = [_meetings(line.notes, it.notes) for it in piece.lines if it.top != line.top]
    if not meetings:
        return saved
    note, other, together, share = map(np.concatenate, zip(*meetings, strict=True))
    own = line.pitches[note]
    counts = np.array([_CONSONANCE**0.4 * 2, _CONSONANCE])
    np.add.at(counts, (together, np.abs(own - other) % 12), share)
    apart = np.abs((own - other)[:, None] + np.append(0, SEMITONES)) % 12
    # A note does not vouch for itself.
    seen = counts[together[:, None], apart] - share[:, None] * (apart == apart[:, :1])
    np.add.at(saved, note, share[:, None] * np.log2(seen[:, 1:] / seen[:, :1]))
    return saved


def _meetings(notes: Notes, others: Notes) -> tuple[Ints, Ints, Ints, Floats]:
    """The notes that begin while another voice sounds, and those in which it begins a note.

    For each meeting: the note, the other pitch, 1 if both are struck then, and its weight.
    """

    def sounding(held: Notes, struck: Notes) -> tuple[Ints, Ints]:
        at = np.searchsorted(held["onset"], struck["onset"] + 1e-6) - 1
        lasts = (at >= 0) & ((held["onset"] + held["duration"])[at] > struck["onset"] + 1e-6)
        return at[lasts], np.flatnonzero(lasts)

    (other, note), (held, later) = sounding(others, notes), sounding(notes, others)
    together = np.abs(others["onset"][other] - notes["onset"][note]) < 1e-6
    inside = others["onset"][later] > notes["onset"][held] + 1e-6
    held, later = held[inside], later[inside]
    return (
        np.append(note, held),
        others["pitch"][np.append(other, later)].astype(np.int64),
        np.append(together, np.zeros(len(held), np.int64)),
        np.append(np.ones(len(note)), 1 / np.bincount(held)[held]),
    )
