"""Strings of a user's own symbols, such as chord names, for grammars that are not about notes."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from melogram.exceptions import ScoreError
from melogram.scores import files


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
    """A list of symbols, a list or dict of such lists, or text files with a string on each line."""
    if isinstance(source, SymbolString):
        return [source]
    if isinstance(source, str | os.PathLike):
        return _read(Path(source))
    if isinstance(source, Mapping):
        return [SymbolString(str(key), tuple(symbols)) for key, symbols in source.items()]
    if not isinstance(source, Iterable):
        raise ScoreError(f"{source!r} is not a list of symbols")
    items = list(source)
    if not items or not all(map(_is_string, items)):
        return [SymbolString(name, tuple(items))]
    return [it for at, item in enumerate(items, 1) for it in load_strings(item, f"{name}-{at}")]


def _is_string(item: object) -> bool:
    """A text is one symbol, and so is a tuple."""
    whole = isinstance(item, Iterable) and not isinstance(item, str | tuple)
    return whole or isinstance(item, SymbolString | os.PathLike)


def _read(path: Path) -> list[SymbolString]:
    lines = (re.findall(r"[^\s,;]+", line) for line in files.read_text(path).splitlines())
    strings = [
        SymbolString(f"{path.stem}-{number}", tuple(map(_symbol, words)))
        for number, words in enumerate(lines, 1)
        if words
    ]
    if not strings:
        raise ScoreError(f"{path}: it has no symbol")
    return strings


def _symbol(word: str) -> Hashable:
    if re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d+)?", word):
        return float(word) if "." in word else int(word)
    return word
