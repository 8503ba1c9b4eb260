"""Packed parse forests built by the chart parser, which serves any finite grammar."""

from collections.abc import Sequence

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.inference import chart, structure
from melogram.inference.block import Block
from melogram.inference.explanation import Forests, partition
from melogram.inference.grammar import Grammar

MAX_CUBIC_LENGTH = 1500
# Forests past this many bytes are not stored. They are built again on each pass.
KEPT_BYTES = 3 << 30
_PART_WORK = 600_000


class TooLongError(Exception):
    """The sentence with the index `sentence` is too long to parse with this grammar."""

    def __init__(self, sentence: int) -> None:
        self.sentence = sentence


class Forest(Forests):
    """The packed forests of some sentences, built once and then summed over many times.

    Sentences are grouped, longest first, into parts that take about equal work to parse.
    """

    def __init__(self, grammar: Grammar, sentences: Sequence[Ints], copies: Floats) -> None:
        lengths = np.array([len(sentence) for sentence in sentences])
        cubic = structure.is_cubic(grammar)
        if cubic and lengths.max() > MAX_CUBIC_LENGTH:
            raise TooLongError(int(lengths.argmax()))
        self._tables = chart.tabulate(grammar)
        self._sentences = sentences
        self._work = 10 * (lengths + 1) + (lengths**3 // 6 if cubic else 0)
        self._bytes_left = KEPT_BYTES
        self.copies = copies
        order = np.argsort(-lengths, kind="stable")
        self.parts = partition(order, self._work, max(_PART_WORK, 50 * grammar.rules))
        self._cached = runtime.parallel(self._parse_if_it_fits, range(len(self.parts)))

    def _parse_if_it_fits(self, part: int) -> Block | None:
        if self._bytes_left <= 0:
            return None
        block = self._parse(part)
        self._bytes_left -= block.edges.nbytes + block.edge_first.nbytes
        return block

    def _parse(self, part: int) -> Block:
        members = self.parts[part]
        sentences = [self._sentences[member] for member in members]
        try:
            return chart.parse(self._tables, sentences, int(self._work[members].sum()))
        except chart.TooLargeError:
            raise TooLongError(int(members[0])) from None

    def block(self, part: int) -> Block:
        return self._cached[part] or self._parse(part)
