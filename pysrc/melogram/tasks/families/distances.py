"""Normalised compression distance (Li and others, 2004): (C(xy) - min) / max of C(x) and C(y)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from melogram import runtime, viewpoints
from melogram.arrays import Floats, Ints, joined, offsets
from melogram.exceptions import LimitError, MelogramError, unknown
from melogram.scores.piece import Piece
from melogram.slg.methods import METHODS, Search
from melogram.slg.text import Text
from melogram.tasks.compressing import transforms as variation
from melogram.tasks.compressing.inputs import Input

ALIGN, PPM = "align", "ppm"
THESIS = ["interval", "diatonic-pitch", "pitch", "diatonic-interval", "pitch-class"]
THESIS += ["diatonic-contour", "contour", "duration"]
MAX_PAIRS = 100_000_000
_NONE = -1
# C(xy) for some pairs of pieces; with _NONE for y, C(x).
_Sizes = Callable[[Ints, Ints], Floats]


@dataclass(frozen=True)
class Measure:
    """One distance: a compressor, and what it is given."""

    method: str
    viewpoint: viewpoints.Given = ""
    transforms: variation.Transforms = False
    seed: int = 0

    def __str__(self) -> str:
        return f"{self.method} {self.viewpoint and viewpoints.link(self.viewpoint).name}".strip()


DEFAULT = [Measure(ALIGN), Measure("zz", "interval"), Measure("zz", "scale-degree")]


def measures(
    wanted: viewpoints.Given | Sequence[viewpoints.Given] | None,
    method: str | None,
    transforms: variation.Transforms,
    seed: int,
) -> list[Measure]:
    """What a user's options stand for."""
    wanted = [it.strip() for it in wanted.split(",")] if isinstance(wanted, str) else wanted
    given = list(wanted) if isinstance(wanted, Sequence) else [wanted] if wanted else []
    if not (given or method or transforms):
        return DEFAULT
    method = (method or ("anneal" if transforms else "zz")).strip().lower()
    if method not in (known := [ALIGN, PPM, *METHODS]):
        raise MelogramError(unknown("method", method, known))
    if method in (ALIGN, PPM) and (transforms or (given and method == ALIGN)):
        raise MelogramError(f"{method} takes no {'transforms' if transforms else 'viewpoint'}")
    if method == ALIGN:
        return [Measure(ALIGN)]
    names = [each for it in given or ["interval"] for each in (THESIS if it == "thesis" else [it])]
    return [Measure(method, viewpoints.link(it), transforms, seed) for it in dict.fromkeys(names)]


def between(pieces: Sequence[Piece], measure: Measure, ones: Ints, others: Ints) -> Floats:
    """The distance of each pair. It does not depend on which of the two comes first."""
    keys = [(len(piece), piece.notes[["pitch", "duration"]].tolist()) for piece in pieces]
    rank = np.argsort(sorted(range(len(pieces)), key=keys.__getitem__))
    swap = rank[ones] > rank[others]
    ones, others = np.where(swap, others, ones), np.where(swap, ones, others)
    sizes, block = _compressor(pieces, measure)

    def in_blocks(left: Ints, right: Ints) -> Floats:
        def one(low: int) -> Floats:
            runtime.checkpoint()
            found = sizes(left[low : low + block], right[low : low + block])
            advance()
            return found

        starts = range(0, len(left), block)
        with runtime.task(f"Distances by {measure}", len(starts)) as advance:
            return np.concatenate([np.zeros(0), *runtime.parallel(one, starts)])

    alone = in_blocks(np.arange(len(pieces)), np.full(len(pieces), _NONE))
    least, most = np.minimum(alone[ones], alone[others]), np.maximum(alone[ones], alone[others])
    return np.asarray(np.maximum(in_blocks(ones, others) - least, 0) / np.maximum(most, 1e-9))


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_PAIRS:
        raise LimitError(f"{rows:,} by {columns:,} tunes are over {MAX_PAIRS:,} distances")


def pairs_of(count: int, columns: Ints) -> tuple[Ints, Ints]:
    """Each piece with each of `columns`, but with no pair twice, and none with itself."""
    check_size(count, len(columns))
    rows = np.arange(count)[:, None]
    ones, others = np.nonzero((rows < columns) | ~np.isin(rows, columns))
    return ones, columns[others]


def matrix(count: int, columns: Ints, distances: Floats) -> Floats:
    """(count, columns), from the distances of `pairs_of`."""
    (ones, others), table = pairs_of(count, columns), np.zeros((count, len(columns)))
    table[ones, np.searchsorted(columns, others)] = distances
    table[columns] += table[columns].T
    return table


def _compressor(pieces: Sequence[Piece], measure: Measure) -> tuple[_Sizes, int]:
    """The function, and how many pairs to give it at once."""
    if measure.method == ALIGN:
        return _aligned(pieces), 2000
    given = Input.of_pieces("", pieces, measure.viewpoint)
    text, voices = given.text, offsets([len(piece.voices) for piece in pieces])
    lines = [text.letters[low : high - 1] for low, high in pairwise(text.first)]
    letters, first = joined(lines), offsets([len(line) for line in lines])[voices]
    if measure.method == PPM:
        return _predicted(letters, first, max(len(text.alphabet), 1)), 2000
    allowed = variation.allowed_in(given.viewpoint, measure.transforms, given.meanings)
    search = replace(Search(measure.method, seed=measure.seed), allowed=allowed)

    def searched(ones: Ints, others: Ints) -> Floats:
        found = []
        for pair in zip(ones.tolist(), others.tolist(), strict=True):
            strings = [
                it for at in pair if at != _NONE for it in lines[voices[at] : voices[at + 1]]
            ]
            found.append(search(Text.of([text.alphabet[it] for it in strings])).size)
        return np.array(found, np.float64)

    if search.method != "zz" or allowed or len(lines) > len(pieces):
        return searched, 20
    from melogram.slg import pairs

    def short(ones: Ints, others: Ints) -> Floats:
        found = pairs.sizes(letters, first, len(text.alphabet), ones, others).astype(np.float64)
        long = found == pairs.TOO_LARGE
        found[long] = searched(ones[long], others[long])
        return found

    return short, 1000


def _aligned(pieces: Sequence[Piece]) -> _Sizes:
    """A tune's own bits are those that an exact copy of it would save."""
    from melogram.tasks.families.alignment import Tunes, saved_bits

    tunes, every = Tunes.of(pieces), np.arange(len(pieces))
    own = saved_bits(tunes, every, every)
    return lambda ones, others: (
        own[ones] + (0 if others[0] == _NONE else own[others] - saved_bits(tunes, ones, others))
    )


def _predicted(letters: Ints, first: Ints, alphabet: int) -> _Sizes:
    from melogram.inference.markov import contexts, pairs

    def sizes(ones: Ints, others: Ints) -> Floats:
        memory = contexts.new_memory(1, 2 * int(np.diff(first).max()), pairs.ORDER)
        return pairs.bits(letters, first, alphabet, ones, others, memory, contexts.ESCAPES["c"])

    return sizes
