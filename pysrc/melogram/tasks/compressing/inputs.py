"""Turning pieces or bytes into a text of integers, and compressing that text."""

import math
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from melogram import viewpoints
from melogram.scores.piece import Piece
from melogram.slg.methods import Search
from melogram.slg.text import Text
from melogram.tasks.compressing.compression import Compression
from melogram.tasks.compressing.rules import Strand
from melogram.tasks.compressing.transforms import BYTES, Transforms, allowed_in
from melogram.tasks.session import are_symbols


@dataclass(frozen=True)
class Input:
    """A text to compress, with what is needed to relate its grammar to the music.

    `strands` says which voice and notes each string comes from. The integer `i` in the text stands
    for the viewpoint's symbol `meanings[i]`, or for itself if `meanings` is empty. `source` is the
    piece, if there is only one.
    """

    name: str
    viewpoint: str
    text: Text
    strands: tuple[Strand, ...]
    meanings: tuple[Hashable, ...] = ()
    source: Piece | None = None

    @classmethod
    def of_pieces(cls, name: str, pieces: Sequence[Piece], viewpoint: viewpoints.Given) -> "Input":
        """Make one string of each voice. For chord symbols, 'pitch' means the symbols."""
        link = viewpoints.link(viewpoint)
        if link.name == "pitch" and are_symbols(pieces):
            link = viewpoints.link(viewpoints.SYMBOLS)
        lines = [line for piece in pieces for line in piece.lines]
        views = [link.view(line) for line in lines]
        distinct: list[Any] = list(dict.fromkeys(chain(*(view.symbols for view in views))))
        plain = all(isinstance(it, Integral) and abs(int(it)) < 1 << 31 for it in distinct)
        number = {symbol: symbol if plain else index for index, symbol in enumerate(distinct)}
        strings = [np.array([number[it] for it in view.symbols], np.int64) for view in views]
        strands = tuple(map(_strand, lines, views))
        meanings, source = () if plain else tuple(distinct), pieces[0] if len(pieces) == 1 else None
        return cls(name, link.name, Text.of(strings), strands, meanings, source)

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> "Input":
        """Make a text with one string, whose symbols are the bytes of `data`."""
        text = Text.of([np.frombuffer(data, np.uint8)])
        return cls(name, BYTES, text, (Strand(name, None, [], [], [], []),))

    def compress(self, search: Search, transforms: Transforms) -> Compression:
        """Search for a short description of the text, which may use the given transforms."""
        began = time.perf_counter()
        allowed = allowed_in(self.viewpoint, transforms, self.meanings)
        found = replace(search, allowed=allowed)(self.text)
        length, seconds = len(self.text.letters) - 1, time.perf_counter() - began
        return Compression(
            self.name,
            self.viewpoint,
            search.method,
            length,
            seconds,
            found,
            self.strands,
            self.meanings,
            self.source,
        )


def _strand(line: Piece, view: viewpoints.View) -> Strand:
    notes = line.notes[view.first]
    beats = [None if math.isnan(beat) else beat for beat in notes["beat"].tolist()]
    return Strand(
        line.name, line.top, view.first.tolist(), view.last.tolist(), notes["bar"].tolist(), beats
    )
