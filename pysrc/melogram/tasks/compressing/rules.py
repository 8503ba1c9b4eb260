"""The straight-line grammar of some music, as a plain value that knows which notes it covers."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from melogram.drawing.shapes import Bracket
from melogram.exceptions import MelogramError
from melogram.scores.piece import Piece
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.methods import Found
from melogram.tasks.compressing import transforms as variation


class Strand(NamedTuple):
    """Where one string came from. For each symbol: its notes, from 0, and its bar and beat.

    The lists are empty for a file's bytes.
    """

    piece: str
    voice: int | None
    first: list[int]
    last: list[int]
    bar: list[int]
    beat: list[float | None]


@dataclass(frozen=True, repr=False)
class Rules:
    """The rules that `compress` found, and the notes that they stand for.

    Attributes
    ----------
    piece, viewpoint, method
        What was compressed, and how.
    length
        The symbols of the input, with the separators between its voices.
    seconds
        The wall time of the search.
    meanings
        The viewpoint's value for each of the grammar's numbers, if they are not the values.
    source
        The piece, if there is just one. It is not saved.
    """

    piece: str
    viewpoint: str
    method: str
    length: int
    seconds: float
    found: Found
    strands: tuple[Strand, ...]
    meanings: tuple[Hashable, ...] = ()
    source: Piece | None = field(default=None, compare=False)

    @property
    def size(self) -> int:
        """|G|; or for a general-purpose compressor, the thesis's measure of its output."""
        return self.found.size

    @property
    def bits(self) -> float:
        """The length of the bit code."""
        return self.found.bits

    @property
    def lower_bound(self) -> int | None:
        """From `exact`: no grammar is smaller than this."""
        return self.found.lower_bound

    @property
    def grammar(self) -> StraightLineGrammar:
        if self.found.grammar is None:
            raise MelogramError(f"{self.method} gives a size and bits, but no grammar")
        return self.found.grammar

    @cached_property
    def names(self) -> list[str]:
        """The rules' names, besides S."""
        return [f"R{number + 1}" for number in range(self.grammar.rules)]

    @cached_property
    def transforms(self) -> dict[str, str]:
        """Each transform's name, and what a musician would call it."""
        used = self.found.grammar.transforms if self.found.grammar else ()
        return {str(it): variation.in_words(it, self.viewpoint, self.meanings) for it in used}

    @cached_property
    def words(self) -> list[list[Hashable]]:
        """What each voice, and then each rule, expands to."""
        return [self.meant(word) for word in self.grammar.words()]

    def meant(self, numbers: list[int]) -> list[Hashable]:
        """The viewpoint's values for some of the grammar's numbers."""
        return [self.meanings[it] for it in numbers] if self.meanings else list(numbers)

    def expand(self, rule: str = "S") -> list[Any]:
        """A rule's symbols; or, for S, the input again, as one list for each voice."""
        if rule == "S":
            return self.words[: self.grammar.strings]
        if rule not in self.names:
            raise MelogramError(f"there is no rule {rule!r}: the last is R{len(self.names)}")
        return self.words[self.grammar.strings + self.names.index(rule)]

    def bodies(self) -> Iterator[tuple[str, list[tuple[Any, int | None, int]]]]:
        """Each rule's name and items: what to show; the rule referred to; the transform, or -1."""
        grammar, terminals = self.grammar, len(self.grammar.alphabet)
        shown = [*self.meant(grammar.alphabet.tolist()), *self.names]
        pairs = zip(grammar.symbols.tolist(), grammar.applied.tolist(), strict=True)
        items = [(shown[it], it - terminals if it >= terminals else None, by) for it, by in pairs]
        first = grammar.first.tolist()
        parts = [items[first[at] : first[at + 1]] for at in range(len(first) - 1)]
        start = ([(f"${at}", None, -1)] * bool(at) + parts[at] for at in range(grammar.strings))
        yield "S", list(chain(*start))
        yield from zip(self.names, parts[grammar.strings :], strict=True)

    @cached_property
    def rules(self) -> dict[str, list[Any]]:
        """Each rule's body, from S. A transform's name follows the reference that it changes."""
        named = [[str(it)] for it in self.grammar.transforms] + [[]] if self.found.grammar else []
        bodies = self.bodies() if self.found.grammar else ()
        return {
            name: [it for item, _, by in body for it in (item, *named[by])] for name, body in bodies
        }

    def places(self) -> Iterator[tuple[int, tuple[int, ...], int, int, int, int]]:
        """Rule, transforms (innermost first), depth, string, and first and last symbol."""
        grammar, terminals = self.grammar, len(self.grammar.alphabet)
        words, first = grammar.words(), grammar.first.tolist()
        symbols, applied = grammar.symbols.tolist(), grammar.applied.tolist()
        for string in range(grammar.strings):
            ahead = [(string, 0, False, tuple[int, ...](), 0)]
            while ahead:
                body, at, backwards, outer, depth = ahead.pop()
                for place in range(first[body], first[body + 1])[:: -1 if backwards else 1]:
                    if (rule := symbols[place] - terminals) < 0:
                        at += 1
                        continue
                    by, word = applied[place], words[grammar.strings + rule]
                    kinds = grammar.transforms[by].kinds if by >= 0 else []
                    length = len(grammar.transforms[by](word) if kinds else word)
                    changes = (by,) * (by >= 0) + outer
                    yield rule, changes, depth + 1, string, at, at + length - 1
                    # Where symbols are added or taken away, the inner rules have no clear place.
                    if not {"insert", "delete", "own"} & set(kinds):
                        flipped = backwards != ("reverse" in kinds)
                        ahead.append((grammar.strings + rule, at, flipped, changes, depth + 1))
                    at += length

    def brackets(self) -> list[Bracket]:
        """List every use of every rule, nested ones too, with the notes that it covers."""
        words, brackets = list(self.transforms.values()), []
        for rule, changes, _, string, low, high in self.places():
            strand = self.strands[string]
            where = (strand.piece, strand.voice or 0, strand.first[low], strand.last[high])
            transform = "; ".join(words[it] for it in changes)
            brackets.append(Bracket(rule, self.names[rule], *where, transform))
        return brackets
