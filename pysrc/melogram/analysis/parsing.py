"""The best parses of a melody, and how sure the grammar is of them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from melogram import runtime
from melogram.analysis import reduction, trees
from melogram.analysis.trees import Node, Roles
from melogram.arrays import Floats, Ints
from melogram.exceptions import GrammarError, LimitError, MelogramError
from melogram.inference import best
from melogram.inference.ambiguity import Ambiguity, ambiguity
from melogram.inference.grammar import NONE
from melogram.models.fitted import Batch, Fitted
from melogram.models.message import Melody, Message, place_of
from melogram.models.sentences import END
from melogram.pdcg import terms
from melogram.pdcg.ground import Ground
from melogram.scores.piece import Piece

if TYPE_CHECKING:
    import pandas as pd

MAX_TOP = 1000
_LN2 = math.log(2)


@dataclass(frozen=True, eq=False, repr=False)
class Parse:
    """One parse of a melody or phrase.

    Attributes
    ----------
    log2_probability
        Of this derivation, without the melody's first pitch.
    posterior
        Its share of the probability of all the melody's parses.
    relative_probability
        Its probability over that of the best parse not given; None if none is left.
    """

    melody: Melody
    rank: int
    log2_probability: float
    posterior: float
    relative_probability: float | None
    _ground: Ground
    _roles: Roles
    _steps: Ints
    _posteriors: Floats

    @cached_property
    def root(self) -> Node:
        """The tree, with the chain of right recursion at its top laid out flat."""
        root = trees.build(self._ground, self._steps, self._posteriors)
        trees.collapse(root, self._roles)
        return root

    @cached_property
    def reaches_on(self) -> bool:
        """Whether a symbol is a move, so that a constituent ends on the note after its last."""
        *_, (last, _) = self.root.walk()
        return last.label is None and END in re.findall(r"\w+", last.symbol)

    @cached_property
    def roles(self) -> list[tuple[str, int]]:
        """Each note's role, and how many elaborations deep it lies."""
        return [(role, depth) for role, depth, _ in trees.note_roles(self.root, self._roles)]

    @cached_property
    def governors(self) -> list[int | None]:
        """For each note, the one that it elaborates, counted from 0; None for a structural note."""
        return [governor for *_, governor in trees.note_roles(self.root, self._roles)]

    def reductions(self) -> list[Piece]:
        """The melody level by level: the structural notes alone first, and lastly every note."""
        if not isinstance(self.melody, Piece):
            raise MelogramError("only a melody of notes can be reduced")
        return reduction.levels(self.melody, [depth for _, depth in self.roles])

    def bracketed(self) -> str:
        """The tree as text that NLTK reads."""
        return trees.bracketed(self.root)

    def to_json(self) -> str:
        """The tree, with its figures and its notes' roles."""
        roles = [{"role": role, "depth": depth} for role, depth in self.roles]
        return trees.to_json(self.root, **self.figures(), notes=roles)

    def figures(self) -> dict[str, Any]:
        names = ("rank", "log2_probability", "posterior", "relative_probability")
        return place_of(self.melody) | {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        from melogram.render.trees import parse_text

        return parse_text(self)

    def _repr_svg_(self) -> str:
        from melogram.render.trees import parse_svg

        return parse_svg(self)


@dataclass(frozen=True, eq=False, repr=False)
class Parses(Sequence[Parse]):
    """A melody's best parses, best first, with figures that take in all its parses.

    Attributes
    ----------
    log2_probability
        Of the melody, without its first pitch.
    log2_parses
        Log2 of the number of parses.
    entropy
        Of the posterior over parses, in bits.
    """

    melody: Melody
    best: tuple[Parse, ...]
    log2_probability: float
    log2_parses: float
    entropy: float
    _names: Sequence[str]
    _nodes: tuple[Ints, Ints, Ints, Floats]

    @property
    def parses(self) -> float:
        """The number of parses: an exact int up to 10**12, and then a float."""
        count = 2**self.log2_parses if self.log2_parses < 1023 else math.inf
        return round(count) if count < 1e12 else count

    def span_rows(self) -> list[dict[str, Any]]:
        """Every constituent that some parse has, from left to right and from long to short."""
        spans: dict[tuple[int, int, str], float] = {}
        for symbol, begin, end, posterior in zip(*(it.tolist() for it in self._nodes), strict=True):
            if symbol != NONE and self._names[symbol] and end > begin and posterior:
                key = (begin, -end, self._names[symbol])
                spans[key] = min(spans.get(key, 0.0) + posterior, 1.0)
        return [
            {"first_note": begin + 1, "last_note": -end, "symbol": name, "posterior": posterior}
            for (begin, end, name), posterior in sorted(spans.items())
        ]

    def spans(self) -> "pd.DataFrame":
        """The posterior of each constituent: `symbol` over `first_note` to `last_note`."""
        import pandas as pd

        return pd.DataFrame(self.span_rows())

    def __len__(self) -> int:
        return len(self.best)

    def __iter__(self) -> Iterator[Parse]:
        return iter(self.best)

    @overload
    def __getitem__(self, key: int) -> Parse: ...
    @overload
    def __getitem__(self, key: slice) -> Sequence[Parse]: ...
    def __getitem__(self, key: int | slice) -> Parse | Sequence[Parse]:
        return self.best[key]

    def __repr__(self) -> str:
        from melogram.render.trees import parses_text

        return parses_text(self)

    def _repr_html_(self) -> str:
        from melogram.render.trees import parses_html

        return parses_html(self)


def parse(fitted: Fitted, message: Message, top: int) -> list[Parses]:
    """The `top` best parses of each melody."""
    if not 1 <= top <= MAX_TOP:
        raise MelogramError(f"top must be from 1 to {MAX_TOP}, not {top!r}")
    roles = {
        label: (str(terms.symbol_of(role)), int(child[0]) if child else None)
        for label, role, *child in fitted.explainer.program.declared("role")
    }
    found: dict[int, Parses] = {}
    for batch in fitted.batches(message):
        ranked = _rank(batch, top + 1)
        for member, sentence in zip(batch.members, batch.explained.index.tolist(), strict=True):
            melody = message.melodies[member]
            found[member] = _parses(melody, batch.explained.ground, roles, *ranked[sentence])
            if not found[member]:
                raise GrammarError(
                    f"the model gives every parse of {melody.place} a probability of 0"
                )
    return [found[member] for member in range(len(found))]


_Ranked = tuple[best.Best, Ambiguity, int, slice]


def _rank(batch: Batch, k: int) -> dict[int, _Ranked]:
    """For each distinct sentence: its part's results, its place in them, and its nodes."""
    forests, grammar = batch.explained.explanation.forests, batch.explained.ground.grammar
    words = [
        ((it != NONE) & (it < grammar.terminals)).astype(np.int64)
        for it in (grammar.left, grammar.right)
    ]
    with np.errstate(divide="ignore"):
        log_weights = np.log(batch.weights)

    def one_part(part: int) -> dict[int, _Ranked]:
        block = forests.block(part)
        if np.diff(block.node_first).max() * k > best.MAX_ENTRIES:
            raise LimitError(f"{k - 1} parses of so long a melody need over 1 GB: ask for fewer")
        ranked, sure = (
            best.best(block, log_weights, k),
            ambiguity(block, batch.weights, grammar.head, *words),
        )
        first = block.node_first.tolist()
        members = enumerate(forests.parts[part].tolist())
        return {it: (ranked, sure, at, slice(first[at], first[at + 1])) for at, it in members}

    parts = runtime.parallel(one_part, range(len(forests.parts)))
    return {sentence: ranked for part in parts for sentence, ranked in part.items()}


def _parses(
    melody: Melody,
    ground: Ground,
    roles: Roles,
    ranked: best.Best,
    sure: Ambiguity,
    at: int,
    nodes: slice,
) -> Parses:
    *scores, runner_up = ranked.score[at].tolist()
    first, total = (
        ranked.first[at * (len(scores) + 1) :][: len(scores) + 1].tolist(),
        float(sure.log_inside[at]),
    )
    posteriors = sure.posterior[nodes]
    found = tuple(
        Parse(
            melody,
            rank + 1,
            score / _LN2,
            min(math.exp(score - total), 1.0),
            math.exp(min(score - runner_up, 700.0)) if runner_up > -math.inf else None,
            ground,
            roles,
            ranked.steps[first[rank] : first[rank + 1]],
            posteriors,
        )
        for rank, score in enumerate(scores)
        if score > -math.inf
    )
    figures = (total / _LN2, float(sure.log_count[at]) / _LN2, float(sure.entropy[at]) / _LN2)
    spans = (sure.symbol[nodes], sure.begin[nodes], sure.end[nodes], posteriors)
    return Parses(melody, found, *figures, ground.names, spans)
