"""Normalised compression distance (Li and others, 2004): (C(xy) - min) / max of C(x) and C(y)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from melogram import runtime, viewpoints
from melogram.arrays import Floats, Ints, joined, offsets
from melogram.exceptions import LimitError, MelogramError, unknown
from melogram.scores.piece import Piece
from melogram.slg.methods import METHODS, Search
from melogram.slg.text import Text
from melogram.tasks.compressing.inputs import Input
from melogram.tasks.compressing.transforms import Transforms, allowed_in

ALIGN, PPM = "align", "ppm"
THESIS = ["interval", "diatonic-pitch", "pitch", "diatonic-interval", "pitch-class"]
THESIS += ["diatonic-contour", "contour", "duration"]
MAX_PAIRS = 100_000_000
_NONE = -1
# Takes the indices of pieces x and y and returns C(xy) for each pair, or C(x) where y is _NONE.
_Sizes = Callable[[Ints, Ints], Floats]


@dataclass(frozen=True)
class Measure:
    """A distance measure: a compression method, with the viewpoint and transforms it uses."""

    method: str
    viewpoint: viewpoints.Given = ""
    transforms: Transforms = False
    seed: int = 0

    def __str__(self) -> str:
        return f"{self.method} {self.viewpoint and viewpoints.link(self.viewpoint).name}".strip()


DEFAULT = [Measure(ALIGN), Measure("zz", "interval"), Measure("zz", "scale-degree")]


def measures(
    wanted: viewpoints.Given | Sequence[viewpoints.Given] | None,
    method: str | None,
    transforms: Transforms,
    seed: int,
) -> list[Measure]:
    """Return a measure for each viewpoint that a user asks for, or DEFAULT if no option is set."""
    wanted = [it.strip() for it in wanted.split(",")] if isinstance(wanted, str) else wanted
    chosen = list(wanted) if isinstance(wanted, Sequence) else [wanted] if wanted else []
    if not (chosen or method or transforms):
        return DEFAULT
    method = (method or ("anneal" if transforms else "zz")).strip().lower()
    if method not in (known := [ALIGN, PPM, *METHODS]):
        raise MelogramError(unknown("method", method, known))
    if method in (ALIGN, PPM) and (transforms or (chosen and method == ALIGN)):
        raise MelogramError(f"{method} takes no {'transforms' if transforms else 'viewpoint'}")
    if method == ALIGN:
        return [Measure(ALIGN)]
    names = [each for it in chosen or ["interval"] for each in (THESIS if it == "thesis" else [it])]
    return [Measure(method, viewpoints.link(it), transforms, seed) for it in dict.fromkeys(names)]


def between(pieces: Sequence[Piece], measure: Measure, ones: Ints, others: Ints) -> Floats:
    """Return the distance between the pieces `ones[i]` and `others[i]`, for each `i`.

    Each pair is put in a canonical order first, so that the distance is symmetric.
    """
    keys = [(len(piece), piece.notes[["pitch", "duration"]].tolist()) for piece in pieces]
    rank = np.argsort(sorted(range(len(pieces)), key=keys.__getitem__))
    swap = rank[ones] > rank[others]
    ones, others = np.where(swap, others, ones), np.where(swap, ones, others)
    sizes, block = _compressor(pieces, measure)

    def in_blocks(left: Ints, right: Ints) -> Floats:
        def one(low: int) -> Floats:
            runtime.checkpoint()
            result = sizes(left[low : low + block], right[low : low + block])
            advance()
            return result

        starts = range(0, len(left), block)
        with runtime.task(f"Distances by {measure}", len(starts)) as advance:
            return np.concatenate([np.zeros(0), *runtime.parallel(one, starts)])

    alone = in_blocks(np.arange(len(pieces)), np.full(len(pieces), _NONE))
    least, most = np.minimum(alone[ones], alone[others]), np.maximum(alone[ones], alone[others])
    return np.asarray(np.maximum(in_blocks(ones, others) - least, 0) / np.maximum(most, 1e-9))


def check_size(rows: int, columns: int) -> None:
    """Raise LimitError if a distance matrix of this shape would be too large."""
    if rows * columns > MAX_PAIRS:
        raise LimitError(f"{rows:,} by {columns:,} tunes are over {MAX_PAIRS:,} distances")


def pairs_of(count: int, columns: Ints) -> tuple[Ints, Ints]:
    """Return the pairs of indices that are needed to compare `count` pieces with `columns`.

    `columns` holds sorted indices of pieces. No pair appears twice, and no piece is paired with
    itself.
    """
    check_size(count, len(columns))
    rows = np.arange(count)[:, None]
    ones, others = np.nonzero((rows < columns) | ~np.isin(rows, columns))
    return ones, columns[others]


def matrix(count: int, columns: Ints, distances: Floats) -> Floats:
    """Arrange the distances of the pairs from `pairs_of` as a (count, len(columns)) matrix."""
    (ones, others), table = pairs_of(count, columns), np.zeros((count, len(columns)))
    table[ones, np.searchsorted(columns, others)] = distances
    table[columns] += table[columns].T
    return table


def _compressor(pieces: Sequence[Piece], measure: Measure) -> tuple[_Sizes, int]:
    """Return a measure's function for compressed sizes, and how many pairs to pass it at once."""
    if measure.method == ALIGN:
        return _aligned(pieces), 2000
    source = Input.of_pieces("", pieces, measure.viewpoint)
    text, voices = source.text, offsets([len(piece.voices) for piece in pieces])
    lines = [text.letters[low : high - 1] for low, high in pairwise(text.first)]
    letters, first = joined(lines), offsets([len(line) for line in lines])[voices]
    if measure.method == PPM:
        return _predicted(letters, first, max(len(text.alphabet), 1)), 2000
    allowed = allowed_in(source.viewpoint, measure.transforms, source.meanings)
    search = Search(measure.method, seed=measure.seed, allowed=allowed)

    def searched(ones: Ints, others: Ints) -> Floats:
        sizes = []
        for pair in zip(ones.tolist(), others.tolist(), strict=True):
            strings = [
                it for at in pair if at != _NONE for it in lines[voices[at] : voices[at + 1]]
            ]
            sizes.append(search(Text.of([text.alphabet[it] for it in strings])).size)
        return np.array(sizes, np.float64)

    if search.method != "zz" or allowed or len(lines) > len(pieces):
        return searched, 20
    from melogram.slg import pairs

    def short(ones: Ints, others: Ints) -> Floats:
        sizes = pairs.sizes(letters, first, len(text.alphabet), ones, others).astype(np.float64)
        long = sizes == pairs.TOO_LARGE
        sizes[long] = searched(ones[long], others[long])
        return sizes

    return short, 1000


def _aligned(pieces: Sequence[Piece]) -> _Sizes:
    """Return sizes by alignment: C(xy) is C(x) + C(y), less the bits that aligning them saves.

    C(x) is the number of bits saved by aligning a tune with itself.
    """
    from melogram.tasks.families.alignment import Tunes, saved_bits

    tunes, every = Tunes.of(pieces), np.arange(len(pieces))
    alone = saved_bits(tunes, every, every)
    return lambda ones, others: (
        alone[ones] + (0 if others[0] == _NONE else alone[others] - saved_bits(tunes, ones, others))
    )


def _predicted(letters: Ints, first: Ints, alphabet: int) -> _Sizes:
    """Return sizes by PPM, where piece `i` is the symbols `letters[first[i]:first[i + 1]]`."""
    from melogram.inference.markov import contexts, pairs

    def sizes(ones: Ints, others: Ints) -> Floats:
        memory = contexts.new_memory(1, 2 * int(np.diff(first).max()), pairs.ORDER)
        return pairs.bits(letters, first, alphabet, ones, others, memory, contexts.ESCAPES["c"])

    return sizes
