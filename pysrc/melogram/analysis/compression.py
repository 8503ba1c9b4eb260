"""The straight-line grammar of a piece in some viewpoint, or of a file's bytes."""

import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from melogram.arrays import Ints
from melogram.scores import viewpoints
from melogram.scores.piece import Piece
from melogram.slg import code
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.methods import Method
from melogram.slg.text import Text


@dataclass(frozen=True, repr=False)
class Compression:
    """A straight-line grammar, with what its terminals mean.

    Attributes
    ----------
    piece
        The name of the piece or file.
    terminals
        The viewpoint's value for each terminal of `grammar`.
    seconds
        The wall time of the search.
    """

    piece: str
    grammar: StraightLineGrammar
    terminals: tuple[Hashable, ...]
    length: int
    seconds: float

    @property
    def size(self) -> int:
        """|G|: the sum over the rules of their length plus one."""
        return self.grammar.size

    @cached_property
    def bits(self) -> float:
        """The length of the grammar's bit code."""
        return code.bits(self.grammar)

    @cached_property
    def rules(self) -> dict[str, list[Any]]:
        """Each rule's body, from `S`. References are R1, R2, ...; $1, $2, ... part the voices."""
        grammar = self.grammar
        names = [f"R{number + 1}" for number in range(grammar.rules)]
        shown = [*self.terminals, *names]
        bodies = [
            [shown[symbol] for symbol in grammar.body(body).tolist()]
            for body in range(len(grammar.first) - 1)
        ]
        start = [[f"${index}"] * bool(index) + bodies[index] for index in range(grammar.strings)]
        return {"S": list(chain(*start))} | dict(zip(names, bodies[grammar.strings :], strict=True))

    def expand(self) -> list[list[Hashable]]:
        """The input again, as one list of symbols for each voice."""
        places = (np.searchsorted(self.grammar.alphabet, it) for it in self.grammar.expand())
        return [[self.terminals[place] for place in string.tolist()] for string in places]

    def row(self) -> dict[str, Any]:
        """The fields that `melogram compress` prints."""
        names = ("piece", "length", "size", "bits", "seconds", "rules")
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        from melogram.render.grammars import grammar_text

        return grammar_text(self)


def compress_piece(piece: Piece, viewpoint: viewpoints.Viewpoint, method: Method) -> Compression:
    """One grammar for all the voices of a piece."""
    voices = [viewpoints.view(line, viewpoint).symbols for line in piece.lines]
    distinct: list[Any] = list(dict.fromkeys(chain(*voices)))
    if all(isinstance(symbol, Integral) and abs(int(symbol)) < 1 << 31 for symbol in distinct):
        return compress_strings(piece.name, [np.array(it, np.int64) for it in voices], method)
    number = {symbol: index for index, symbol in enumerate(distinct)}
    strings = [np.array([number[symbol] for symbol in voice], np.int64) for voice in voices]
    return compress_strings(piece.name, strings, method, distinct)


def compress_strings(
    name: str, strings: Sequence[Ints], method: Method, meanings: Sequence[Hashable] = ()
) -> Compression:
    """One grammar for some strings of numbers, which may stand for `meanings`."""
    began = time.perf_counter()
    text = Text.of(strings)
    grammar = method(text)
    terminals = tuple(meanings or text.alphabet.tolist())
    return Compression(name, grammar, terminals, len(text.letters) - 1, time.perf_counter() - began)
