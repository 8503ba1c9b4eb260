"""Strings of a user's own symbols, such as chord names, for grammars that are not about notes."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from melogram.scores.loading import load_symbols
from melogram.scores.symbols import piece_of_symbols


@dataclass(frozen=True)
class SymbolString:
    """It stands where a melody would, with a symbol for a note."""

    name: str
    symbols: tuple[Hashable, ...]

    @property
    def place(self) -> str:
        return self.name

    def __len__(self) -> int:
        return len(self.symbols)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.symbols)


def load_strings(source: Any, name: str = "string") -> list[SymbolString]:
    """What `loading.load_symbols` reads, as strings."""
    pieces = load_symbols(_as_pieces(source), name)
    return [SymbolString(piece.name, piece.symbols or ()) for piece in pieces]


def _as_pieces(source: Any) -> Any:
    if isinstance(source, SymbolString):
        return piece_of_symbols(source.name, source.symbols)
    if isinstance(source, list) or (
        isinstance(source, tuple) and SymbolString in map(type, source)
    ):
        return list(map(_as_pieces, source))
    return source
