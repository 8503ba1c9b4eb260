"""A grammar file, and the jobs that Prolog does with it."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.exceptions import GrammarError
from melogram.inference.grammar import Equations
from melogram.pdcg import engine, sources, terms
from melogram.pdcg.ground import Ground, Switch
from melogram.pdcg.sources import Used
from melogram.pdcg.terms import listed, quoted

# A job may take so many seconds, and so many more for each symbol that it reads or writes.
TIME_LIMIT = 60.0
_TIME_PER_SYMBOL = 0.05

Sentence = tuple[Hashable, ...]
# A next symbol, or None for the end; the unknown for what is left after it; and its probability.
Continuation = tuple[Hashable, int, float]
Weigher = Callable[[Switch], Floats]


class Data(NamedTuple):
    """What a grammar may ask about the data. `set_context/2` in prolog/language.pl has more."""

    extent: tuple[int, ...] = ()
    symbols: tuple[Hashable, ...] = ()
    endings: tuple[Hashable, ...] = ()


class Tabled(NamedTuple):
    """One sentence's forest as tabling found it. `explain/3` in prolog/explaining.pl has more."""

    root: int
    reached: int
    edges: Ints


_NO_DATA = Data()


def _lists(lists: Sequence[Sequence[Hashable]]) -> list[str]:
    return [listed(map(terms.term, symbols)) for symbols in lists]


class _MissingGrammarError(GrammarError):
    """A line says `use_grammar(name)`, and the program holds no text for it."""

    line: int
    name: str


@dataclass(frozen=True)
class Program:
    """A grammar and the user's options for it. It holds all its texts, and so needs no file.

    Attributes
    ----------
    origin
        What messages call the main file, whose content is `text`.
    used
        The grammars that it takes with `use_grammar`, and those that they take.
    """

    text: str
    origin: str
    options: Mapping[str, str] = field(default_factory=dict)
    trusted: bool = False
    used: tuple[Used, ...] = ()

    @classmethod
    def read(
        cls, path: Path, origin: str, options: Mapping[str, str], trusted: bool = False
    ) -> "Program":
        """Load a grammar file, with every file that it uses.

        Only Prolog can tell what a file uses, so the grammar is loaded until it misses none.
        """
        program = cls(sources.read(path), origin, options, trusted)
        paths = [path]
        while True:
            try:
                program.declared("start")
            except _MissingGrammarError as missing:
                user = program._file_at(missing.line)
                try:
                    if len(program.used) == sources.MAX_USES:
                        raise GrammarError(f"use_grammar is limited to {sources.MAX_USES} uses")
                    found, found_origin = sources.find(missing.name, paths[user])
                    use = Used(user, missing.name, found_origin, sources.read(found))
                except GrammarError as error:
                    raise GrammarError(f"{program.place(missing.line)}: {error}") from None
                paths.append(found)
                program = replace(program, used=(*program.used, use))
            else:
                return program

    @property
    def source(self) -> str:
        """All that the grammar is made of, as one text that does not depend on where it lies."""
        return self.text + "".join(f"\0{it.user} {it.name}\0{it.text}" for it in self.used)

    @cached_property
    def _lines_before(self) -> list[int]:
        """For the main file and each use, the lines before it if the files are laid end to end.

        Prolog numbers lines in this way. A text that is used twice is laid down only once.
        """
        before, total = dict[str, int](), 0
        texts = [self.text, *(it.text for it in self.used)]
        for text in dict.fromkeys(texts):
            before[text] = total
            total += text.count("\n") + 1
        return [before[text] for text in texts]

    def _file_at(self, line: int) -> int:
        before = self._lines_before
        return before.index(max((count for count in before if count < line), default=0))

    def place(self, line: int) -> str:
        """The file and the line that Prolog means by a line number; 0 is the whole grammar."""
        file = self._file_at(line)
        origin = self.used[file - 1].origin if file else self.origin
        return f"{origin}, line {line - self._lines_before[file]}" if line else origin

    def _files_term(self) -> str:
        """The files, as `set_sources/1` in prolog/sources.pl takes them."""
        files = [f"file(0,{quoted(self.origin)},{quoted(self.text)},none,'')"]
        for before, use in zip(self._lines_before[1:], self.used, strict=True):
            user, name = self._lines_before[use.user], terms.term(use.name)
            files.append(f"file({before},{quoted(use.origin)},{quoted(use.text)},{user},{name})")
        return listed(files)

    def _ask(
        self, job: str, data: Data = _NO_DATA, symbols: int = 0, weigher: Weigher | None = None
    ) -> engine.Records:
        def answer(fields: list[str]) -> str:
            assert weigher is not None
            weights = weigher(Switch(fields[0], fields[1], tuple(fields[2:])))
            return listed(map(terms.term, weights.tolist()))

        options = listed(listed(map(quoted, option)) for option in self.options.items())
        trust = "trusted" if self.trusted else "sandboxed"
        request = (
            f"grammar({self._files_term()},{trust},{options},data({','.join(_lists(data))}),{job})"
        )
        seconds = TIME_LIMIT + _TIME_PER_SYMBOL * symbols
        try:
            records = engine.ask(request, seconds=seconds, reuse=not self.trusted, answer=answer)
        except engine.EngineError as error:
            raise GrammarError(f"{self.origin}: {error}") from None
        if records and records[0][0] == "fault":
            raise GrammarError(f"{self.place(int(records[0][1]))}: {records[0][2]}")
        if records and records[0][0] == "wanted":
            line, name = int(records[0][1]), records[0][2]
            missing = _MissingGrammarError(f"{self.place(line)}: the grammar {name!r} is missing")
            missing.line, missing.name = line, name
            raise missing
        return records

    @cached_property
    def _declarations(self) -> engine.Records:
        return self._ask("describe")

    def declared(self, name: str) -> list[list[str]]:
        """The arguments of each directive of one kind, such as `option`."""
        return [fields for tag, *fields in self._declarations if tag == name]

    @property
    def side_bits(self) -> float:
        """What the file says that it took from the data."""
        return sum(float(bits) for (bits,) in self.declared("side_bits"))

    def ground(self, data: Data = _NO_DATA) -> Ground | None:
        """Every reachable nonterminal, expanded; or None if they are too many, or not ground."""
        records = self._ask("ground", data)
        return Ground.of(records) if records else None

    def explain(self, data: Data, sentences: Sequence[Sentence]) -> tuple[Ground, list[Tabled]]:
        """The part of the grammar that some sentences reach, and their forests."""
        job = f"explain({listed(_lists(sentences))})"
        records = self._ask(job, data, sum(map(len, sentences)))
        forests = [
            Tabled(int(root), int(reached), np.array(edges.split(), np.int64).reshape(-1, 4))
            for _, root, reached, edges in records[: len(sentences)]
        ]
        return Ground.of(records), forests

    def predict(
        self, data: Data, sentences: Sequence[Sentence], weigher: Weigher, budget: int
    ) -> tuple[list[list[list[Continuation]]], Equations]:
        """What can come at each place in each sentence, and how likely that is to reach an end.

        The equations have about `budget` rules, and their unknown 0 is the start symbol. With a
        budget of 0, every continuation is taken to end.
        """
        job = f"predict({listed(_lists(sentences))},{budget})"
        *records, rules, shapes = self._ask(job, data, sum(map(len, sentences)), weigher)
        predictions: list[list[list[Continuation]]] = []
        meanings: dict[str, Hashable] = {"": None}
        for tag, *fields in records:
            if tag == "sentence":
                predictions.append([])
                continue
            meanings |= {it: terms.symbol_of(it) for it in fields[::3] if it not in meanings}
            symbols = map(meanings.__getitem__, fields[::3])
            columns = (symbols, map(int, fields[1::3]), map(float, fields[2::3]))
            predictions[-1].append(list(zip(*columns, strict=True)))
        head, left, right = (np.array(rules[at::4], np.int64) for at in (1, 3, 4))
        weights = np.array(rules[2::4], np.float64)
        return predictions, Equations(head, left, right, weights, np.array(shapes[1:], np.int64))

    def sample(
        self, data: Data, seeds: list[int], longest: int, weigher: Weigher
    ) -> list[Sentence | str]:
        """One derivation for each seed: its sentence, or 'long' or 'failed'."""
        job = f"sample({listed(map(str, seeds))},{longest})"
        return [
            tuple(map(terms.symbol_of, fields)) if outcome == "done" else outcome
            for outcome, *fields in self._ask(job, data, 20 * len(seeds), weigher)
        ]
