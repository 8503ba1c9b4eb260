"""Evidence that a note is wrong, from models, compressors, parallel passages, harmony and key.

Each kind of evidence is an array of shape (notes, 12), laid out as in `error_model`. It says how
much is saved by applying each correction to each note, so a positive value favours the correction.
In every function, `line` is the voice that is checked and `piece` is the piece that holds it.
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
from melogram.tasks.errors.error_model import SEMITONES, STEPS, Corrections

# A parallel passage lies fewer than this many notes away.
_FARTHEST = 260
# The weight of each of the 12 neighbours on either side of a note, in comparing two passages.
_NEARNESS = 0.75 ** np.abs(np.arange(-12, 13)) * (np.arange(-12, 13) != 0)
# Prior counts of the intervals between two voices, in semitones modulo the octave.
_CONSONANCE = np.array([6, 0.2, 1, 7, 7, 4, 1, 6, 4, 5, 1.2, 0.3])


def by_signature(line: Piece) -> Floats:
    """Give 1 where the corrected note needs no accidental under the key signature, and else 0."""
    pitches, steps = Corrections.of(line)
    sharps = line.notes["sharps"].astype(np.int64)[:, None]
    return np.asarray(pitches == pitch.in_signature(steps, sharps), np.float64)


def by_model(model: Trained, piece: Piece, line: Piece) -> Floats:
    """Give the bits saved under a probabilistic model.

    The value is -inf if the pitch is out of range, or so improbable that the model passed it over.
    """
    pitches, steps = Corrections.of(line)
    own = line.pitches, line.notes["step"]
    bits = model.alternatives(
        piece, line, np.column_stack([own[0], pitches]), np.column_stack([own[1], steps])
    )
    with np.errstate(invalid="ignore"):
        saved = bits[:, :1] - bits[:, 1:]
    return np.where((pitches >= 0) & ~np.isnan(saved), saved, -np.inf)


class Saved(NamedTuple):
    """What corrections save under a compressor.

    Attributes
    ----------
    symbols
        For each voice's number, the symbols saved, with shape (notes, 12).
    bits_per_symbol
        The code length of the unchanged piece, divided by its size in symbols.
    """

    symbols: dict[int, Floats]
    bits_per_symbol: float


def by_compressor(search: Search, piece: Piece, lines: list[Piece], moves: Ints) -> Saved:
    """Compress a piece's diatonic intervals, and find what corrections to `lines` would save.

    Only the corrections whose size in staff steps is among `moves` are tried. The others save 0.
    """
    strings = [np.diff(line.notes["step"]).astype(np.int64) for line in piece.lines]
    text = Text.of(strings)
    compressed, saved = search(text), {}
    shifts = np.unique(moves[moves != 0])
    for line in lines:
        voice = list(piece.voices).index(line.top)
        table = np.zeros((len(line), len(shifts) + 1))
        if len(line) > 1 and compressed.grammar:
            from melogram.slg.patches import savings

            places, changes = _changes(text, voice, strings[voice], shifts)
            table[:, :-1] = savings(text, compressed.grammar, places, changes).reshape(
                len(line), -1
            )
        elif len(line) > 1:
            table[:, :-1] = compressed.size - sizes_afresh(search, strings, voice, shifts)
        column = np.where(np.isin(STEPS, shifts), np.searchsorted(shifts, STEPS), len(shifts))
        saved[line.top] = table[:, column]
    return Saved(saved, compressed.bits / compressed.size)


def _changes(text: Text, voice: int, string: Ints, shifts: Ints) -> tuple[Ints, Ints]:
    """Describe how the text changes when each note of a voice is moved by each of `shifts`.

    `string` holds the voice's intervals. Both results have a row for each note and shift. The first
    has the position in the text of the first interval that changes. The second has the new letters
    of that interval and the next, with NONE for the next if the note is the first or the last.
    """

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
    """Compress the piece anew with each note of one voice moved by each of `shifts` staff steps.

    `strings` holds each voice's intervals. The sizes are in symbols, with shape (notes, shifts).
    """
    steps = np.append(0, np.cumsum(strings[voice]))
    sizes = np.zeros((len(steps), len(shifts)), np.int64)
    for note, column in np.ndindex(sizes.shape):
        runtime.checkpoint()
        moved = np.diff(steps + shifts[column] * (np.arange(len(steps)) == note))
        sizes[note, column] = search(Text.of([*strings[:voice], moved, *strings[voice + 1 :]])).size
    return sizes


def by_parallels(line: Piece) -> Floats:
    """Give the bits saved when each note is predicted from parallel passages of its own voice.

    Every other note with the same beat and duration votes for a staff position, under each
    transposition of up to four steps. The vote grows with the agreement between the neighbours of
    the two notes. So, unlike a grammar's rule, a parallel passage need not match exactly.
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
    """Give the bits saved on the harmonic intervals between each note and the other voices.

    The probabilities of the intervals are estimated from the piece itself, with a prior that
    favours consonances. Notes that begin together are counted apart from those that only overlap.
    """
    saved = np.zeros((len(line), len(SEMITONES)))
    meetings = [_meetings(line.notes, it.notes) for it in piece.lines if it.top != line.top]
    if not meetings:
        return saved
    note, other, together, weight = map(np.concatenate, zip(*meetings, strict=True))
    own = line.pitches[note]
    counts = np.array([_CONSONANCE**0.4 * 2, _CONSONANCE])
    np.add.at(counts, (together, np.abs(own - other) % 12), weight)
    apart = np.abs((own - other)[:, None] + np.append(0, SEMITONES)) % 12
    # Each interval is left out of the counts by which it is judged.
    seen = counts[together[:, None], apart] - weight[:, None] * (apart == apart[:, :1])
    np.add.at(saved, note, weight[:, None] * np.log2(seen[:, 1:] / seen[:, :1]))
    return saved


def _meetings(notes: Notes, others: Notes) -> tuple[Ints, Ints, Ints, Floats]:
    """List the pairs of a note in `notes` and a note in `others` that sound at the same time.

    The four arrays have an entry for each pair: the index into `notes`, the other note's pitch,
    1 if both begin together and else 0, and a weight. The pair that sounds at a note's onset has
    weight 1, and the pairs that begin while the note is held divide a weight of 1 between them.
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
