"""Melodies as the sentences that a grammar derives, and the price of what it is told of them."""

import functools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

from melogram.coding import gamma_bits, signed_gamma_bits
from melogram.exceptions import MelogramError
from melogram.models.message import Melody
from melogram.pdcg import terms
from melogram.pdcg.program import Data, Sentence
from melogram.scores import tonality, viewpoints
from melogram.scores.piece import Piece

END = "end"
SYMBOLS = "symbols"
_plain = functools.lru_cache(maxsize=1 << 16)(terms.plain)


@dataclass(frozen=True)
class Encoding:
    """The viewpoints that a grammar's terminals link, or SYMBOLS for a user's own strings."""

    names: tuple[str, ...]

    @classmethod
    def of(cls, viewpoint: str) -> "Encoding":
        if viewpoint == SYMBOLS:
            return cls((SYMBOLS,))
        names = tuple(viewpoints.linked(viewpoint))
        if any(name.endswith("histogram") for name in names):
            raise MelogramError(f"a grammar needs a symbol for each note, which {viewpoint} lacks")
        return cls(names)

    @property
    def of_notes(self) -> bool:
        return self.names != (SYMBOLS,)

    @property
    def pays_opening(self) -> bool:
        """Whether the first pitch must be sent apart."""
        return "interval" in self.names and "pitch" not in self.names

    @property
    def coded(self) -> str:
        """The viewpoints that a receiver gets."""
        return " and ".join(sorted({"pitch" if it == "interval" else it for it in self.names}))

    def sentence(self, melody: Melody) -> Sentence:
        """One symbol for each note. Where a viewpoint looks ahead, the last note's is END.

        A key or a spelling that the score does not state is estimated from the notes so far.
        """
        if not isinstance(melody, Piece):
            return tuple(map(terms.plain, melody.symbols))
        if viewpoints.ESTIMATED.intersection(self.names):
            melody = replace(melody, notes=tonality.as_heard(melody.notes))
        columns = [viewpoints.view(melody, name).symbols for name in self.names]
        columns = [[*column, *[END] * (len(melody) - len(column))] for column in columns]
        return tuple(map(_plain, columns[0] if len(columns) == 1 else zip(*columns, strict=True)))

    def is_ending(self, symbol: Hashable) -> bool:
        return self.of_notes and END in _parts(symbol)

    def data(self, sentences: Iterable[Sentence], known: Data | None = None) -> Data:
        """What a grammar may ask about some sentences, and about those that were `known`."""
        earlier = (*known.symbols, *known.endings) if known else ()
        symbols = sorted(set(earlier).union(*sentences), key=_standard_order)
        numbers = [first for it in symbols if isinstance(first := _parts(it)[0], int)]
        return Data(
            (min(numbers), max(numbers)) if numbers else (),
            tuple(symbol for symbol in symbols if not self.is_ending(symbol)),
            tuple(filter(self.is_ending, symbols)),
        )


def _parts(symbol: Hashable) -> tuple[Hashable, ...]:
    return symbol if isinstance(symbol, tuple) else (symbol,)


def _standard_order(symbol: Hashable) -> list[tuple[bool, Hashable]]:
    return [(isinstance(part, str), part) for part in _parts(symbol)]


def answers(consulted: Iterable[tuple[str, ...]], data: Data) -> tuple[Sentence, ...]:
    """What a grammar is told: for a range its two bounds, and otherwise some symbols."""
    found: list[Sentence] = []
    for question, *arguments in consulted:
        if question == "range":
            bounds = [*map(int, arguments), *data.extent]
            found.append((min(bounds), max(bounds)))
        elif question == "endings" or arguments == ["0"]:
            found.append(data.endings if question == "endings" else data.symbols)
        else:
            place = slice(int(arguments[0]) - 1, int(arguments[0]))
            parts = {part for it in (*data.symbols, *data.endings) for part in _parts(it)[place]}
            found.append(tuple(sorted(parts - {END}, key=_standard_order)))
    return tuple(found)


def side_bits(consulted: tuple[tuple[str, ...], ...], data: Data, known: Data) -> float:
    """The bits that tell a receiver, who has the answers for `known`, those for `data`.

    A range takes one bit, for whether it is stretched, and then two gamma codes for how far each
    way. A list takes a gamma code for the number of new symbols, and then each of them.
    """
    bits = 0
    for question, new, old in zip(
        consulted, answers(consulted, data), answers(consulted, known), strict=True
    ):
        if question[0] == "range":
            stretches = [
                abs(int(str(one)) - int(str(other))) for one, other in zip(new, old, strict=True)
            ]
            bits += 1 + any(stretches) * sum(gamma_bits(stretch + 1) for stretch in stretches)
        else:
            added = set(new) - set(old)
            bits += gamma_bits(len(added) + 1) + sum(map(_symbol_bits, added))
    return float(bits)


def _symbol_bits(symbol: Hashable) -> int:
    """Two bits for the kind; then a signed gamma code, a tuple's parts, or a text's bytes."""
    if isinstance(symbol, int):
        return 2 + signed_gamma_bits(symbol)
    if isinstance(symbol, tuple):
        return 2 + gamma_bits(len(symbol)) + sum(map(_symbol_bits, symbol))
    size = len(str(symbol).encode())
    return 2 + gamma_bits(size + 1) + 8 * size
