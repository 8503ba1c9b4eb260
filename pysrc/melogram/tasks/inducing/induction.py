"""Grammar induction: nonterminals are split and merged, and rules proposed, while the bits fall.

A change is guessed from expected counts, or from the motifs of a straight-line grammar. It is kept
only if the whole code, with the description of every change, is shorter once it has been fitted.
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

# A nonterminal's contexts, in kinds that share their switches.
Kinds = tuple[tuple[str, ...], ...]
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
_SAID, _DEFINED, _NAMED = 2.6, 3.2, 9.0
# A guess that loses more bits than this is not tried.
_DOUBT = 10.0


@dataclass(frozen=True)
class Design:
    """What has been induced. The first kind of each nonterminal is the one that needs no fact."""

    kinds: Mapping[str, Kinds] = field(default_factory=dict)
    figures: tuple[Figure, ...] = ()

    @property
    def bits(self) -> int:
        """The receiver can list the contexts, and is told each one's kind, and each figure."""
        kinds = (
            gamma_bits(len(own)) + sum(map(len, own)) * math.log2(len(own))
            for own in self.kinds.values()
        )
        lengths = gamma_bits(len(self.figures) + 1) + sum(
            gamma_bits(len(it)) for it in self.figures
        )
        seen = Counter(interval for figure in self.figures for interval in figure)
        intervals = adaptive_bits([seen[it] for it in range(-127, 128)], _INTERVAL_WEIGHT)
        return math.ceil(1 + sum(kinds) + lengths + intervals)

    @property
    def names(self) -> list[str]:
        return [f"figure({at},{it[-1]})" for at, it in enumerate(self.figures, 1)]

    def text(self, *, finest: bool = False) -> str:
        """The grammar file. In the `finest`, every context has switches of its own."""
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
    """One nonterminal's expected counts by context. The switches begin at the columns `first`."""

    counts: Mapping[str, Floats]
    first: Ints
    prior: Floats

    def bits(self, kind: tuple[str, ...]) -> float:
        """Of the counts in some contexts, if they share their switches."""
        after = self.prior + sum(self.counts[it] for it in kind)
        totals = [gammaln(np.add.reduceat(it, self.first)).sum() for it in (after, self.prior)]
        return float(
            totals[0] - totals[1] - (gammaln(after) - gammaln(self.prior)).sum()
        ) / math.log(2)

    def price(self, kinds: Kinds) -> float:
        return sum(map(self.bits, kinds)) + len(self.counts) * math.log2(len(kinds))

    def mergers(self, kinds: Kinds) -> Iterator[Kinds]:
        """Join the two kinds that lose least by it, again and again."""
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
        """Each context alone, but for those that are hardly met."""
        rare = tuple(it for it in kind if self.counts[it].sum() < _LEAST_USES)
        return (*((it,) for it in kind if it not in rare), *[rare] * bool(rare))

    def guesses(self, kinds: Kinds) -> list[tuple[str, Kinds]]:
        """Kinds found afresh, the best split and the best merge: those that look as if they pay."""
        apart = list(map(self._apart, kinds))
        halves = [
            (*kinds[:at], *kinds[at + 1 :], *[own, *self.mergers(own)][-2])
            for at, own in enumerate(apart)
            if len(own) > 1
        ]
        options = {
            "regroup" if len(kinds) > 1 else "split": list(self.mergers(sum(apart, ()))),
            "split a kind of": halves,
            "merge two kinds of": list(self.mergers(kinds))[:1],
        }
        best = [(what, min(some, key=self.price)) for what, some in options.items() if some]
        return [
            (what, _tidy(it)) for what, it in best if self.price(it) < self.price(kinds) + _DOUBT
        ]


def _tidy(kinds: Kinds) -> Kinds:
    """The largest kind first, and numbers in order."""

    def order(context: str) -> tuple[float, str]:
        return int(context) if context.lstrip("-").isdecimal() else math.inf, context

    return tuple(
        sorted((tuple(sorted(it, key=order)) for it in kinds), key=lambda it: (-len(it), it))
    )


def _evidence(finest: Fitted) -> dict[str, _Evidence]:
    cells: dict[str, dict[str, dict[tuple[str, str], float]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    priors: dict[str, dict[tuple[str, str], float]] = defaultdict(dict)
    rows = finest.switch_rows()
    for switch, value, count, prior in zip(
        *(rows[it] for it in ("switch", "value", "count", "prior")), strict=True
    ):
        if found := _OWN_KIND.search(switch := switch.replace(" ", "")):
            column = (switch.replace(found[0], ""), value)
            cells[found[1]][found[2]][column], priors[found[1]][column] = count, prior
    evidence = {}
    for name, by_context in cells.items():
        columns = sorted(priors[name])
        counts = {
            key: np.array([own.get(it, 0.0) for it in columns]) for key, own in by_context.items()
        }
        first = np.unique([switch for switch, _ in columns], return_index=True)[1]
        evidence[name] = _Evidence(counts, first, np.array([priors[name][it] for it in columns]))
    return evidence


def _motifs(message: Message) -> list[Figure]:
    """The rules of the intervals' straight-line grammar, those that promise most first."""
    grammar = Search("bits")(Text.of([np.diff(it.pitches) for it in message.melodies])).grammar
    assert grammar is not None
    uses = np.bincount(grammar.symbols, minlength=len(grammar.alphabet) + grammar.rules)
    words = [tuple(it) for it in grammar.words()[grammar.strings :]]
    gains = {
        word: count * (_SAID * len(word) - _NAMED) - _DEFINED * len(word)
        for count, word in zip(uses[len(grammar.alphabet) :].tolist(), words, strict=True)
    }
    return sorted((it for it in gains if gains[it] > _NAMED), key=lambda it: -gains[it])


class Induction:
    """The search. `steps` has a row for each change that was tried."""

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
        motifs, before = _motifs(self._message), math.inf
        while self.bits < before - 1 and len(self.steps) <= self._tries:
            before = self.bits
            self._refine()
            self._propose(motifs)

    def _refine(self) -> None:
        with runtime.task("Counting by context"):
            finest = self._fit(self.design.text(finest=True))
        for name, evidence in _evidence(finest).items():
            kept = True
            while kept:
                kinds, design = self.design.kinds.get(name, (tuple(evidence.counts),)), self.design
                kept = any(
                    self._try(f"{what} {name}", replace(design, kinds={**design.kinds, name: it}))
                    for what, it in evidence.guesses(kinds)
                    if it != _tidy(kinds)
                )

    def _propose(self, motifs: list[Figure]) -> None:
        """Take motifs off the list: more at a time after a gain, and fewer after a loss."""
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
