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

# A job's time limit in seconds, and its extra time for each symbol that it reads or writes.
TIME_LIMIT = 60.0
_TIME_PER_SYMBOL = 0.05

Sentence = tuple[Hashable, ...]
# A possible next symbol, or None for the end; the index, in the termination equations, of the rest
# of the derivation, or -1 if that is sure to terminate; and the probability of the two together.
Continuation = tuple[Hashable, int, float]
# Returns the probabilities of a switch's outcomes.
Weigher = Callable[[Switch], Floats]


class Data(NamedTuple):
    """What a grammar may ask about the data, as `set_context/2` in prolog/language.pl takes it.

    `extent` is the least and the greatest integer symbol, or is empty if there is none. `endings`
    are the distinct symbols that contain `end`, and `symbols` are the others.
    """

    extent: tuple[int, ...] = ()
    symbols: tuple[Hashable, ...] = ()
    endings: tuple[Hashable, ...] = ()


class Tabled(NamedTuple):
    """One sentence's parse forest, as `explain/3` in prolog/explaining.pl finds it by tabling.

    `root` is the root node, or 0 if there is no parse. `reached` is the number of words in the
    longest prefix that was matched. `edges` has rows of (node, rule, left child, right child).
    """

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
    replies
        Prolog's replies to the jobs "describe" and "ground", as far as they are known and do not
        depend on the data. A program that has both needs no Prolog.
    """

    text: str
    origin: str
    options: Mapping[str, str] = field(default_factory=dict)
    trusted: bool = False
    used: tuple[Used, ...] = ()
    replies: dict[str, engine.Records] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @classmethod
    def read(
        cls,
        path: Path,
        origin: str,
        options: Mapping[str, str],
        trusted: bool = False,
        substitutes: Mapping[int, tuple[Path, str]] | None = None,
    ) -> "Program":
        """Load a grammar file, with every file that it uses.

        Only Prolog can tell what a file uses. So the grammar is loaded repeatedly, each time with
        the file that was reported missing added, until none is missing. `substitutes` may give
        files, with their names in messages, to take in place of those at some indices of `used`.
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
                    substitute = (substitutes or {}).get(len(program.used))
                    used_path, used_origin = substitute or sources.find(missing.name, paths[user])
                    use = Used(user, missing.name, used_origin, sources.read(used_path))
                except GrammarError as error:
                    raise GrammarError(f"{program.place(missing.line)}: {error}") from None
                paths.append(used_path)
                program = replace(program, used=(*program.used, use))
            else:
                return program

    @property
    def source(self) -> str:
        """The text of all the grammar's files as one string, which does not depend on paths."""
        return self.text + "".join(f"\0{use.user} {use.name}\0{use.text}" for use in self.used)

    @cached_property
    def _lines_before(self) -> list[int]:
        """The line offset of the main file and of each use, with the files laid end to end.

        Prolog numbers lines in this way. A text that is used twice is counted only once.
        """
        before, total = dict[str, int](), 0
        texts = [self.text, *(use.text for use in self.used)]
        for text in dict.fromkeys(texts):
            before[text] = total
            total += text.count("\n") + 1
        return [before[text] for text in texts]

    def _file_at(self, line: int) -> int:
        """Return the file that holds a line: 0 for the main one, and `k + 1` for `used[k]`."""
        before = self._lines_before
        return before.index(max((count for count in before if count < line), default=0))

    def first_use_beside(self, line: int) -> int | None:
        """Give the index in `used` of the first grammar that the file with some line uses."""
        file = self._file_at(line)
        return next((at for at, use in enumerate(self.used) if use.user == file), None)

    def place(self, line: int) -> str:
        """Describe one of Prolog's line numbers by its file and line. 0 is the whole grammar."""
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
        """Load the grammar in an engine, run a job of `record/2` there, and return its records.

        `symbols` is the size of the job, which sets its time limit. A mistake in the grammar is
        raised as a GrammarError that names its file and line.
        """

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

    def declared(self, name: str) -> list[list[str]]:
        """Return the arguments of each directive of one kind, such as `option`, as Prolog text."""
        if "describe" not in self.replies:
            self.replies["describe"] = self._ask("describe")
        return [record[1:] for record in self.replies["describe"] if record[0] == name]

    @property
    def side_bits(self) -> float:
        """The bits of side information that the files declare they have taken from the data."""
        return sum(float(bits) for (bits,) in self.declared("side_bits"))

    def ground(self, data: Data = _NO_DATA) -> Ground | None:
        """Expand every reachable nonterminal into a finite grammar.

        Returns None if the grammar is too large, or calls a nonterminal with an unbound argument.
        """
        records = self.replies.get("ground") or self._ask("ground", data)
        if self.declared("given") and not any(it[0] == "consulted" for it in records):
            self.replies["ground"] = records
        return Ground.of(records) if records else None

    def explain(self, data: Data, sentences: Sequence[Sentence]) -> tuple[Ground, list[Tabled]]:
        """Parse sentences by tabling. Return the ground rules they reach, and their forests."""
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
        """Return the continuations of each prefix of each sentence, and termination equations.

        The first result is indexed by sentence, then by position. Each continuation's probability
        must still be multiplied by the probability that the rest of its derivation terminates,
        which the equations give. They have about `budget` rules, and their symbol 0 is the start
        symbol. With a budget of 0, every continuation is assumed to terminate.
        """
        job = f"predict({listed(_lists(sentences))},{budget})"
        *records, rules, shapes = self._ask(job, data, sum(map(len, sentences)), weigher)
        predictions: list[list[list[Continuation]]] = []
        meanings: dict[str, Hashable] = {"": None}
        for tag, *fields in records:
            if tag == "sentence":
                predictions.append([])
                continue
            meanings |= {s: terms.symbol_of(s) for s in fields[::3] if s not in meanings}
            symbols = map(meanings.__getitem__, fields[::3])
            columns = (symbols, map(int, fields[1::3]), map(float, fields[2::3]))
            predictions[-1].append(list(zip(*columns, strict=True)))
        head, left, right = (np.array(rules[at::4], np.int64) for at in (1, 3, 4))
        weights = np.array(rules[2::4], np.float64)
        return predictions, Equations(head, left, right, weights, np.array(shapes[1:], np.int64))

    def sample(
        self, data: Data, seeds: list[int], longest: int, weigher: Weigher
    ) -> list[Sentence | str]:
        """Draw one sentence for each seed.

        In place of a sentence comes 'long' if the derivation passed `longest` symbols or its limit
        of steps, or 'failed' if it failed.
        """
        job = f"sample({listed(map(str, seeds))},{longest})"
        return [
            tuple(map(terms.symbol_of, fields)) if outcome == "done" else outcome
            for outcome, *fields in self._ask(job, data, 20 * len(seeds), weigher)
        ]
