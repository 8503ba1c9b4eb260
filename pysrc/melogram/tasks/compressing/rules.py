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
from melogram.tasks.compressing.transforms import in_words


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
    """The fields of a `Compression`, which describes them, and the queries on its rules.

    The modules that store and print a grammar take this class, so they need not import that one.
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
        """The size of the grammar, which is the sum of each rule's length plus 1.

        A transformed reference counts 2, and each transform's definition is counted too. For lzw,
        bwt, gzip and xz, it is the measure of their output that Humphreys's thesis uses.
        """
        return self.found.size

    @property
    def bits(self) -> float:
        """The length in bits of a decodable code for the input's symbols."""
        return self.found.bits

    @property
    def lower_bound(self) -> int | None:
        """A size that no grammar can go below, from the method ``exact``, and otherwise None."""
        return self.found.lower_bound

    @property
    def grammar(self) -> StraightLineGrammar:
        """The grammar as arrays of integers. `rules` has it in a readable form."""
        if self.found.grammar is None:
            raise MelogramError(f"{self.method} gives a size and bits, but no grammar")
        return self.found.grammar

    @cached_property
    def names(self) -> list[str]:
        """A list of the rules' names, without S."""
        return [f"R{number + 1}" for number in range(self.grammar.rules)]

    @cached_property
    def transforms(self) -> dict[str, str]:
        """A dict from the name of each transform in use to what a musician would call it."""
        used = self.found.grammar.transforms if self.found.grammar else ()
        return {str(it): in_words(it, self.viewpoint, self.meanings) for it in used}

    @cached_property
    def words(self) -> list[list[Hashable]]:
        """A list of the symbols of each voice, followed by those that each rule expands to."""
        return [self.meant(word) for word in self.grammar.words()]

    def meant(self, numbers: list[int]) -> list[Hashable]:
        """Translate some of the integers in `grammar` into the viewpoint's values.

        Parameters
        ----------
        numbers
            A list of the grammar's terminals.

        Returns
        -------
        list
            The value that each one stands for.
        """
        return [self.meanings[it] for it in numbers] if self.meanings else list(numbers)

    def expand(self, rule: str = "S") -> list[Any]:
        """Expand a rule into the symbols that it stands for.

        Parameters
        ----------
        rule
            The rule's name, such as "R2".

        Returns
        -------
        list
            The rule's symbols. For S it is the whole input, as a list of symbols for each voice.
        """
        if rule == "S":
            return self.words[: self.grammar.strings]
        if rule not in self.names:
            raise MelogramError(f"there is no rule {rule!r}: the last is R{len(self.names)}")
        return self.words[self.grammar.strings + self.names.index(rule)]

    def bodies(self) -> Iterator[tuple[str, list[tuple[Any, int | None, int]]]]:
        """Go through the rules, beginning with S, and give the items of each.

        Returns
        -------
        iterator of tuple
            Each rule's name and a list of its items. An item has three parts: the symbol, rule name
            or separator to show; the index in `names` of the rule that it refers to, or None; and
            the index in `transforms` of its transform, or -1.
        """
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
        """A dict from each rule's name to its body, beginning with S.

        A body is a list of symbols and names of rules. A transform's name follows the reference
        that it changes. In S, the separators $1, $2 and so on stand between the voices.
        """
        named = [[str(it)] for it in self.grammar.transforms] + [[]] if self.found.grammar else []
        bodies = self.bodies() if self.found.grammar else ()
        return {
            name: [it for item, _, by in body for it in (item, *named[by])] for name, body in bodies
        }

    def places(self) -> Iterator[tuple[int, tuple[int, ...], int, int, int, int]]:
        """Go through every use of every rule, by the positions of its symbols.

        `occurrences` gives the same uses as a table, by their notes.

        Returns
        -------
        iterator of tuple
            For each use: the rule's index in `names`; the indices in `transforms` of the transforms
            that apply to it, innermost first; its depth, from 1; the voice's index in ``strands``;
            and the positions of its first and last symbols, from 0.
        """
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
        """List every use of every rule as a bracket to draw. The input must be music, not bytes.

        Returns
        -------
        list of tuple
            For each use, a named tuple of the rule's index ``rule``, its ``name``, the ``piece``,
            the ``voice``, the ``first`` and ``last`` notes counted from 0, and the ``transform`` in
            words.
        """
        words, brackets = list(self.transforms.values()), []
        for rule, changes, _, string, low, high in self.places():
            strand = self.strands[string]
            where = (strand.piece, strand.voice or 0, strand.first[low], strand.last[high])
            transform = "; ".join(words[it] for it in changes)
            brackets.append(Bracket(rule, self.names[rule], *where, transform))
        return brackets
