"""A grammar file: what it declares, and the finite grammar that it grounds to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from melogram.arrays import offsets
from melogram.exceptions import GrammarError
from melogram.inference.grammar import NONE, Grammar, Switches
from melogram.pdcg import engine
from melogram.pdcg.terms import listed, quoted

TIME_LIMIT = 120.0


@dataclass(frozen=True)
class Switch:
    """A switch as the grammar names it: a nonterminal's choice of `rule`, or a `draw`."""

    kind: str
    name: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Ground:
    """A finite grammar, with the Prolog text of its symbols and switches.

    A symbol that stands for the rest of a rule's body has the name ''. `ranges` are the ones that
    the grammar asked `widened/3` to stretch.
    """

    grammar: Grammar
    names: tuple[str, ...]
    switches: tuple[Switch, ...]
    ranges: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Program:
    """The text of a grammar and the user's options for it. `origin` names it in messages."""

    text: str
    origin: str
    options: Mapping[str, str] = field(default_factory=dict)
    trusted: bool = False

    def ask(self, job: str, extent: tuple[int, int] | None = None) -> engine.Records:
        """Load the grammar, and do one of the jobs of prolog/service.pl with it."""
        options = [listed([quoted(name), quoted(value)]) for name, value in self.options.items()]
        trust = "trusted" if self.trusted else "sandboxed"
        bounds = listed([str(int(bound)) for bound in extent or ()])
        request = f"grammar({quoted(self.text)},{trust},{listed(options)},{bounds},{job})"
        try:
            records = engine.ask(request, seconds=TIME_LIMIT, reuse=not self.trusted)
        except engine.EngineError as error:
            raise GrammarError(f"{self.origin}: {error}") from None
        if records and records[0][0] == "fault":
            _, line, message = records[0]
            place = self.origin if line == "0" else f"{self.origin}, line {line}"
            raise GrammarError(f"{place}: {message}")
        return records

    @cached_property
    def _declarations(self) -> engine.Records:
        return self.ask("describe")

    def declared(self, name: str) -> list[list[str]]:
        """The arguments of each directive of one kind, such as `option`."""
        return [fields for tag, *fields in self._declarations if tag == name]

    def ground(self, extent: tuple[int, int] | None = None) -> Ground:
        """Expand every reachable nonterminal. `extent` is the data's least and greatest symbol."""
        records = self.ask("ground", extent)
        symbols = [record for record in records if record[0] in ("emit", "call", "rest")]
        is_terminal = np.array([kind == "emit" for kind, _ in symbols])
        order = np.argsort(~is_terminal, kind="stable")
        number = np.append(np.argsort(order), NONE)
        (table,) = (record[1] for record in records if record[0] == "rules")
        head, label, draw, left, right = np.array(table.split(), np.int64).reshape(-1, 5).T.copy()
        switches = tuple(
            Switch(record[1], record[2], tuple(record[3:]))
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
        ranges = [(int(record[1]), int(record[2])) for record in records if record[0] == "range"]
        names = tuple(symbols[index][1] for index in order)
        return Ground(grammar, names, switches, tuple(ranges))
