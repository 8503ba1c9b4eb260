"""A grounded grammar: its rules as arrays, with the Prolog names of its symbols and switches."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from melogram.arrays import Ints, offsets
from melogram.inference.grammar import NONE, Grammar, Switches
from melogram.pdcg import terms
from melogram.pdcg.engine import Records


class Switch(NamedTuple):
    """A switch's name and outcomes, as Prolog text.

    `kind` is 'rule' for a nonterminal's choice among its rules, and 'draw' for a switch that a
    rule's body draws a value from.
    """

    kind: str
    name: str
    values: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Ground:
    """A finite grammar, with the Prolog text of its symbols and switches.

    Attributes
    ----------
    names
        The text of each symbol. An auxiliary symbol, which binarisation makes for the rest of a
        rule's body, has the name ''.
    consulted
        What the grammar asked about the data, such as ('range', '40', '100').
    losses
        The line and the cause of each place where a derivation can fail, and so lose probability.
    """

    grammar: Grammar
    names: tuple[str, ...]
    switches: tuple[Switch, ...]
    consulted: tuple[tuple[str, ...], ...]
    losses: tuple[tuple[int, str], ...]

    @cached_property
    def terminals(self) -> list[Hashable]:
        """The Python value of each terminal, in the order of their numbers."""
        return [terms.symbol_of(name) for name in self.names[: self.grammar.terminals]]

    def words(self, sentences: Iterable[Iterable[Hashable]]) -> list[Ints]:
        """Encode sentences as arrays of terminal numbers, with NONE for an unknown symbol."""
        number = {symbol: at for at, symbol in enumerate(self.terminals)}
        return [np.array([number.get(s, NONE) for s in each], np.int64) for each in sentences]

    @cached_property
    def values(self) -> list[str]:
        """The label or value that each parameter stands for."""
        return [value for switch in self.switches for value in switch.values]

    @classmethod
    def of(cls, records: Records) -> "Ground":
        """Build the grammar from the records of `grammar_record/1` in prolog/service.pl."""
        symbols = [record for record in records if record[0] in ("emit", "call", "rest")]
        is_terminal = np.array([kind == "emit" for kind, _ in symbols])
        order = np.argsort(~is_terminal, kind="stable")
        number = np.append(np.argsort(order), NONE)
        (table,) = (record[1] for record in records if record[0] == "rules")
        head, label, draw, left, right = np.array(table.split(), np.int64).reshape(-1, 5).T.copy()
        # A domain is written out once, and after that is given by its first parameter's number.
        domains: dict[str, tuple[str, ...]] = {}
        switches = tuple(
            Switch(record[1], record[2], domains.setdefault(record[3], tuple(record[4:])))
            for record in records
            if record[0] == "switch"
        )
        grammar = Grammar(
            terminals=int(is_terminal.sum()),
            symbols=len(symbols),
            start=int(number[0]),
            head=number[head],
            left=number[left],
            right=number[right],
            switches=Switches(offsets([len(switch.values) for switch in switches]), label, draw),
        )
        return cls(
            grammar,
            tuple(symbols[index][1] for index in order),
            switches,
            tuple(tuple(record[1:]) for record in records if record[0] == "consulted"),
            tuple((int(record[1]), record[2]) for record in records if record[0] == "loss"),
        )
