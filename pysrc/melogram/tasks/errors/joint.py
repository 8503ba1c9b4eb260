"""The default detector's score: a weighted sum of named kinds of evidence.

The weights are stored by those names in weights.json, which training/error_weights.py can fit.
"""

import functools
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from melogram.arrays import Floats
from melogram.models.base import Model, Trained
from melogram.models.message import Message
from melogram.scores.piece import Piece
from melogram.slg.methods import Search
from melogram.tasks.errors import evidence, metrical
from melogram.tasks.errors.error_model import STEPS, erratum_bits

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class _Voice(NamedTuple):
    """A voice that is being checked, with the results that several voices or kinds have in common.

    `symbols` is its part of `evidence.by_compressor`, and `metre` is `metrical.by_features` of it.
    """

    model: Trained
    piece: Piece
    line: Piece
    symbols: Floats
    metre: Floats


# Each kind of evidence gives an array of shape (notes, 12). docs/errors.md describes them.
KINDS: dict[str, Callable[[_Voice], Floats]] = {
    "ppm": lambda voice: evidence.by_model(voice.model, voice.piece, voice.line),
    "grammar": lambda voice: voice.symbols,
    "parallels": lambda voice: evidence.by_parallels(voice.line),
    "harmony": lambda voice: evidence.by_harmony(voice.piece, voice.line),
    "signature": lambda voice: evidence.by_signature(voice.line),
    "metrical-degree": lambda voice: voice.metre[metrical.DEGREE],
    "metrical-intervals": lambda voice: voice.metre[metrical.INTERVALS],
    "metrical-distance": lambda voice: voice.metre[metrical.DISTANCE],
}


class Models(NamedTuple):
    """What the evidence learns from melodies: a `ppm` model, and the metrical features' scores."""

    ppm: Trained
    metre: list[Floats]

    @classmethod
    def fit(cls, ppm: Model, message: Message) -> "Models":
        """Train both on the same melodies."""
        return cls(ppm.fit(message), metrical.learn(message.melodies))

    def evidence(self, piece: Piece, lines: list[Piece]) -> Iterator[dict[str, Floats]]:
        """For each of some voices of a piece, give every kind of evidence by its name."""
        symbols = evidence.by_compressor(Search("zz"), piece, lines, STEPS).symbols
        for line in lines:
            # Lower voices do not behave like melodies: they need not end on the tonic, for one.
            metre = metrical.by_features(self.metre, line) * (line.top == piece.top)
            voice = _Voice(self.ppm, piece, line, symbols[line.top], metre)
            yield {name: kind(voice) for name, kind in KINDS.items()}


class Weights(NamedTuple):
    """The bits that one unit of each kind of evidence is worth, and a bias in bits."""

    by_kind: dict[str, float]
    bias: float

    def savings(self, kinds: dict[str, Floats], line: Piece) -> Floats:
        """Give a voice's weighted evidence less the cost of an erratum, with shape (notes, 12)."""
        # Evidence may be -inf, so a kind whose weight is 0 is left out rather than multiplied.
        weighted = sum(weight * kinds[name] for name, weight in self.by_kind.items() if weight)
        return weighted + self.bias - erratum_bits(line)


@functools.cache
def stored_weights() -> Weights:
    """Read the weights that come with the package."""
    stored = json.loads(WEIGHTS_FILE.read_text("utf-8"))
    return Weights(stored["weights"], stored["bias"])
