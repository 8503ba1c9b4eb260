"""Grammar induction by minimum description length: splitting, merging and adding rules.

Changes are proposed from expected counts, or from the motifs of a straight-line grammar. One is
kept only if, after refitting, it shortens the whole code, including the description of the changes.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from melogram import locations, runtime
from melogram.arrays import Floats, Ints
from melogram.coding import adaptive_bits, gamma_bits
from melogram.models.family import Settings
from melogram.models.grammar.fitted import Fitted
from melogram.models.grammar.options import of_program
from melogram.models.message import Message
from melogram.pdcg.program import Program
from melogram.slg.methods import Search
from melogram.slg.text import Text

# A partition of a nonterminal's contexts. The contexts of one kind share their switches.
Kinds = tuple[tuple[str, ...], ...]
# A melodic figure, as its intervals in semitones.
Figure = tuple[int, ...]

_EACH_ITS_OWN = "kind(Name, Context, of(Name, Context)).\n"
_OWN_KIND = re.compile(r"of\((\w+),((?:[^()]|\([^()]*\))*)\)")
_LOOK_UP = """\
% A nonterminal is of kind 1, except in the contexts that split/3 lists.
kind(Name, Context, Kind) :-
    (   split(Name, Kind, Contexts), memberchk(Context, Contexts) -> true ; Kind = 1 ).

split(_, 1, []).
"""
_FIGURE_RULE = """
% The melody may also go on by a whole figure, which has a number and a last interval.
s(_) :: figure ==> F ~ figure, F, {F = figure(_, P), kind(s, P, Next)}, s(Next).

"""
_FIRST_BATCH, _LEAST_USES, _INTERVAL_WEIGHT = 16, 1.5, 0.02
# Roughly the bits of an interval in a melody and in a figure, and those of naming a figure.
_USE_BITS, _DEFINITION_BITS, _NAME_BITS = 2.6, 3.2, 9.0
# A proposal that is estimated to lose more bits than this is not tried.
_MAX_LOSS = 10.0


@dataclass(frozen=True)
class Design:
    """The structure that has been induced: each nonterminal's kinds, and the melodic figures.

    A nonterminal's first kind is the default, so it needs no split/3 fact in the grammar.
    """

    kinds: Mapping[str, Kinds] = field(default_factory=dict)
    figures: tuple[Figure, ...] = ()

    @property
    def bits(self) -> int:
        """The description length of the design, in bits.

        The receiver can list the contexts, so it is told only the kind of each, and the figures.
        """
        kinds = (
            gamma_bits(len(partition)) + sum(map(len, partition)) * math.log2(len(partition))
            for partition in self.kinds.values()
        )
        lengths = gamma_bits(len(self.figures) + 1) + sum(
            gamma_bits(len(it)) for it in self.figures
        )
        seen = Counter(interval for figure in self.figures for interval in figure)
        intervals = adaptive_bits([seen[it] for it in range(-127, 128)], _INTERVAL_WEIGHT)
        return math.ceil(1 + sum(kinds) + lengths + intervals)

    @property
    def names(self) -> list[str]:
        """The nonterminal of each figure, which holds its number and its last interval."""
        return [f"figure({at},{it[-1]})" for at, it in enumerate(self.figures, 1)]

    def text(self, *, finest: bool = False) -> str:
        """Return the grammar's source. With `finest`, every context has switches of its own."""
        parts = [(locations.PROLOG / "induced.pl").read_text("utf-8")]
        parts.append(_EACH_ITS_OWN if finest else _LOOK_UP)
        for name, kinds in () if finest else self.kinds.items():
            parts += [
                f"split({name}, {at}, [{', '.join(it)}]).\n" for at, it in enumerate(kinds[1:], 2)
            ]
        if self.figures:
            rows = (", ".join(self.names[at : at + 5]) for at in range(0, len(self.figures), 5))
            parts += [_FIGURE_RULE, "values(figure, [\n    ", ",\n    ".join(rows), "\n]).\n\n"]
            pairs = zip(self.names, self.figures, strict=True)
            parts += [f"{name} :: notes ==> {list(figure)}.\n" for name, figure in pairs]
        paid = "\n% What it takes to describe the splits and the figures.\n"
        return "".join([*parts, paid, f":- side_bits({self.bits}).\n"])


class _Evidence(NamedTuple):
    """The expected counts of one nonterminal's switches, in each of its contexts.

    Each array in `counts`, like the Dirichlet weights `prior`, has an entry for each value of each
    switch. Switch `s` begins at the entry `first[s]`.
    """

    counts: Mapping[str, Floats]
    first: Ints
    prior: Floats

    def bits(self, kind: tuple[str, ...]) -> float:
        """Return minus log2 of the marginal likelihood of the pooled counts of some contexts."""
        after = self.prior + sum(self.counts[it] for it in kind)
        totals = [gammaln(np.add.reduceat(it, self.first)).sum() for it in (after, self.prior)]
        return float(
            totals[0] - totals[1] - (gammaln(after) - gammaln(self.prior)).sum()
        ) / math.log(2)

    def cost(self, kinds: Kinds) -> float:
        """Estimate the bits of a partition: those of the counts, and of each context's kind."""
        return sum(map(self.bits, kinds)) + len(self.counts) * math.log2(len(kinds))

    def mergers(self, kinds: Kinds) -> Iterator[Kinds]:
        """Cluster greedily: merge the two kinds that cost least to merge, and yield each result."""
        bits: dict[tuple[str, ...], float] = {}

        def loss(pair: tuple[tuple[str, ...], ...]) -> float:
            for it in {*pair, pair[0] + pair[1]} - bits.keys():
                bits[it] = self.bits(it)
            return bits[pair[0] + pair[1]] - bits[pair[0]] - bits[pair[1]]

        while len(kinds) > 1:
            pair = min(combinations(kinds, 2), key=loss)
            kinds = (*(it for it in kinds if it not in pair), pair[0] + pair[1])
            yield kinds

    def _apart(self, kind: tuple[str, ...]) -> Kinds:
        """Split a kind into single contexts, except that the rare ones stay together."""
        rare = tuple(it for it in kind if self.counts[it].sum() < _LEAST_USES)
        return (*((it,) for it in kind if it not in rare), *[rare] * bool(rare))

    def proposals(self, kinds: Kinds) -> list[tuple[str, Kinds]]:
        """Return the promising changes to a partition, each as a description and its result.

        The candidates are the best clustering from scratch, the best split of one kind, and the
        best merge of two.
        """
        apart = list(map(self._apart, kinds))
        halves = [
            (*kinds[:at], *kinds[at + 1 :], *[parts, *self.mergers(parts)][-2])
            for at, parts in enumerate(apart)
            if len(parts) > 1
        ]
        options = {
            "regroup" if len(kinds) > 1 else "split": list(self.mergers(sum(apart, ()))),
            "split a kind of": halves,
            "merge two kinds of": list(self.mergers(kinds))[:1],
        }
        best = [(change, min(some, key=self.cost)) for change, some in options.items() if some]
        return [
            (change, _canonical(it))
            for change, it in best
            if self.cost(it) < self.cost(kinds) + _MAX_LOSS
        ]


def _canonical(kinds: Kinds) -> Kinds:
    """Sort a partition, with the largest kind first and numeric contexts in numerical order."""

    def order(context: str) -> tuple[float, str]:
        return int(context) if context.lstrip("-").isdecimal() else math.inf, context

    return tuple(
        sorted((tuple(sorted(it, key=order)) for it in kinds), key=lambda it: (-len(it), it))
    )


def _evidence(finest: Fitted) -> dict[str, _Evidence]:
    """Gather each nonterminal's counts from a fit in which every context has its own switches."""
    cells: dict[str, dict[str, dict[tuple[str, str], float]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    priors: dict[str, dict[tuple[str, str], float]] = defaultdict(dict)
    rows = finest.switch_rows()
    for switch, value, count, prior in zip(
        *(rows[it] for it in ("switch", "value", "count", "prior")), strict=True
    ):
        if match := _OWN_KIND.search(switch := switch.replace(" ", "")):
            column = (switch.replace(match[0], ""), value)
            cells[match[1]][match[2]][column], priors[match[1]][column] = count, prior
    evidence = {}
    for name, by_context in cells.items():
        columns = sorted(priors[name])
        counts = {
            key: np.array([row.get(it, 0.0) for it in columns]) for key, row in by_context.items()
        }
        first = np.unique([switch for switch, _ in columns], return_index=True)[1]
        evidence[name] = _Evidence(counts, first, np.array([priors[name][it] for it in columns]))
    return evidence


def _motifs(message: Message) -> list[Figure]:
    """Return the rules of the intervals' straight-line grammar that are likely to save bits.

    They are sorted by their estimated saving, largest first.
    """
    grammar = Search("bits")(Text.of([np.diff(it.pitches) for it in message.melodies])).grammar
    assert grammar is not None
    uses = np.bincount(grammar.symbols, minlength=len(grammar.alphabet) + grammar.rules)
    words = [tuple(it) for it in grammar.words()[grammar.strings :]]
    gains = {
        word: count * (_USE_BITS * len(word) - _NAME_BITS) - _DEFINITION_BITS * len(word)
        for count, word in zip(uses[len(grammar.alphabet) :].tolist(), words, strict=True)
    }
    return sorted((it for it in gains if gains[it] > _NAME_BITS), key=lambda it: -gains[it])


class Induction:
    """A greedy search for the grammar that gives a message the shortest code.

    `design` is the best structure so far, and `bits` its code length. `steps` has a row for the
    initial grammar and for each change that was tried, of which there are at most `tries`.
    """

    def __init__(self, message: Message, seed: int, tries: int) -> None:
        self._message, self._seed, self._tries = message, seed, tries
        self._tried: set[str] = set()
        self.steps: list[dict[str, Any]] = []
        self.design, self.bits = Design(), math.inf
        self._try("begin", self.design)

    def _fit(self, text: str) -> Fitted:
        model = of_program(Program(text, "induced"), Settings(self._seed))
        return model.fit(self._message)

    def _try(self, change: str, design: Design) -> bool:
        """Fit a design that has not been tried yet, and keep it if it is the best so far."""
        if len(self.steps) > self._tries or (text := design.text()) in self._tried:
            return False
        self._tried.add(text)
        with runtime.task(f"Trying to {change}"):
            fitted = self._fit(text)
        length = fitted.training.length
        assert length is not None
        rates = {"bits_per_note": length.bits / self._message.notes, "bits": length.bits}
        kept = length.bits < self.bits
        self.steps.append(
            {"change": change, "kept": kept} | rates | {"side_bits": length.side_bits}
        )
        if kept:
            self.design, self.bits, self._fitted = design, length.bits, fitted
        return kept

    def run(self) -> None:
        """Refine the kinds and add figures in turn, until a round saves at most one bit."""
        motifs, before = _motifs(self._message), math.inf
        while self.bits < before - 1 and len(self.steps) <= self._tries:
            before = self.bits
            self._refine()
            self._propose(motifs)

    def _refine(self) -> None:
        """Split and merge the kinds of each nonterminal, for as long as that shortens the code."""
        with runtime.task("Counting by context"):
            finest = self._fit(self.design.text(finest=True))
        for name, evidence in _evidence(finest).items():
            kept = True
            while kept:
                kinds, design = self.design.kinds.get(name, (tuple(evidence.counts),)), self.design
                kept = any(
                    self._try(f"{what} {name}", replace(design, kinds={**design.kinds, name: it}))
                    for what, it in evidence.proposals(kinds)
                    if it != _canonical(kinds)
                )

    def _propose(self, motifs: list[Figure]) -> None:
        """Try adding `motifs` as figures, and then dropping the figures that are rarely used.

        Motifs are removed from the list in batches, which grow after a success and shrink after a
        failure.
        """
        size = _FIRST_BATCH
        while motifs and size > 1:
            batch, motifs[:size] = tuple(motifs[:size]), []
            more = replace(self.design, figures=self.design.figures + batch)
            size = size * 2 if self._try(f"add {len(batch)} figures", more) else size // 4
        design = self.design
        for switch in (it for it in self._fitted.posterior.switches if it.name == "figure"):
            uses = self._fitted.posterior.counts_of([switch])
            kept = tuple(
                it for it, count in zip(design.figures, uses, strict=True) if count >= _LEAST_USES
            )
            self._try(
                f"drop {len(design.figures) - len(kept)} figures", replace(design, figures=kept)
            )
