"""Encoding melodies as the sentences that a grammar derives, and coding side information.

A grammar may consult the data for a range or an alphabet. The receiver must be told the answers, so
they count towards the code length.
"""

import functools
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass

from melogram import viewpoints
from melogram.coding import gamma_bits, signed_gamma_bits
from melogram.exceptions import MelogramError
from melogram.pdcg import terms
from melogram.pdcg.program import Data, Sentence
from melogram.scores.piece import Piece

END = "end"
_plain = functools.lru_cache(maxsize=1 << 16)(terms.plain)


@dataclass(frozen=True)
class Encoding:
    """How a model reads a melody: as one symbol for each note, in some linked viewpoints."""

    link: viewpoints.Link

    @classmethod
    def of(cls, viewpoint: str) -> "Encoding":
        """Look up a viewpoint, and check that it can be predicted note by note."""
        link = viewpoints.link(viewpoint)
        if any(part.looks_ahead for part in link.parts):
            raise MelogramError(
                f"a model needs a symbol for each note that looks no further ahead, "
                f"which {viewpoint} lacks"
            )
        return cls(link)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the linked viewpoints."""
        return self.link.names

    @property
    def of_notes(self) -> bool:
        """Whether it reads notes, and not chord symbols."""
        return "symbols" not in self.link.needs

    @property
    def pays_opening(self) -> bool:
        """Whether the first pitch must be coded separately, as it must with intervals alone."""
        return "interval" in self.names and "pitch" not in self.names

    @property
    def coded(self) -> str:
        """The names of the viewpoints that a receiver can decode. Intervals count as pitch."""
        return " and ".join(sorted({"pitch" if it == "interval" else it for it in self.names}))

    def sentence(self, melody: Piece) -> Sentence:
        """Give one symbol for each note. A viewpoint such as interval gives the last note END."""
        columns = [part.view(melody, causal=True).symbols for part in self.link.parts]
        if self.names == ("pitch",):
            return tuple(columns[0])
        columns = [[*column, *[END] * (len(melody) - len(column))] for column in columns]
        return tuple(map(_plain, columns[0] if len(columns) == 1 else zip(*columns, strict=True)))

    def is_ending(self, symbol: Hashable) -> bool:
        """Tell whether a symbol is one that only a last note has."""
        return self.names != (viewpoints.SYMBOLS,) and END in _parts(symbol)

    def data(self, sentences: Iterable[Sentence], known: Data | None = None) -> Data:
        """Gather what a grammar may ask about some sentences, and about those already `known`."""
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
    """Answer each of a grammar's queries about the data.

    A query for a range gets its two bounds, widened to cover the data. Any other query gets a list
    of symbols: the endings, the alphabet, or the values of one component of a linked viewpoint.
    """
    results: list[Sentence] = []
    for question, *arguments in consulted:
        if question == "range":
            bounds = [*map(int, arguments), *data.extent]
            results.append((min(bounds), max(bounds)))
        elif question == "endings" or arguments == ["0"]:
            results.append(data.endings if question == "endings" else data.symbols)
        else:
            place = slice(int(arguments[0]) - 1, int(arguments[0]))
            parts = {part for it in (*data.symbols, *data.endings) for part in _parts(it)[place]}
            results.append(tuple(sorted(parts - {END}, key=_standard_order)))
    return tuple(results)


def side_bits(consulted: tuple[tuple[str, ...], ...], data: Data, known: Data) -> float:
    """Return the bits that update a receiver's `answers` from those for `known` to `data`.

    A range takes one bit to say whether it is widened, and if so an Elias gamma code for the change
    in each bound. A list takes a gamma code for the number of new symbols, and then each of them.
    """
    bits = 0
    for question, new, old in zip(
        consulted, answers(consulted, data), answers(consulted, known), strict=True
    ):
        if question[0] == "range":
            changes = [
                abs(int(str(one)) - int(str(other))) for one, other in zip(new, old, strict=True)
            ]
            bits += 1 + any(changes) * sum(gamma_bits(change + 1) for change in changes)
        else:
            bits += vocabulary_bits(set(new) - set(old))
    return float(bits)


def vocabulary_bits(symbols: Collection[Hashable]) -> int:
    """Give the bits that spell out some symbols, after a gamma code for their number."""
    return gamma_bits(len(symbols) + 1) + sum(map(_symbol_bits, symbols))


def _symbol_bits(symbol: Hashable) -> int:
    """Return the bits that spell out one symbol.

    Two bits give its type. An integer follows as a signed gamma code, and a tuple or a text as its
    length and then its parts or its bytes.
    """
    if isinstance(symbol, int):
        return 2 + signed_gamma_bits(symbol)
    if isinstance(symbol, tuple):
        return 2 + gamma_bits(len(symbol)) + sum(map(_symbol_bits, symbol))
    size = len(str(symbol).encode())
    return 2 + gamma_bits(size + 1) + 8 * size
