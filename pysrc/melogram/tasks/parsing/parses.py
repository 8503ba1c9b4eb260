"""The best parses of a melody, and how sure the grammar is of them."""

import html
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, overload

from melogram.drawing.tables import printable
from melogram.drawing.trees import Tree, as_svg, as_text
from melogram.exceptions import GrammarError, MelogramError
from melogram.models import trees
from melogram.models.base import Trained
from melogram.models.message import Message, place_of
from melogram.models.trees import Node, Ranking, Roles, Span
from melogram.scores.piece import Piece
from melogram.tasks.parsing import reduction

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

    melody: Piece
    rank: int
    log2_probability: float
    posterior: float
    relative_probability: float | None
    _roles: Roles
    _tree: Callable[[], Node]

    @cached_property
    def root(self) -> Node:
        """The tree, with the chain of right recursion at its top laid out flat."""
        return trees.collapse(self._tree(), self._roles)

    @cached_property
    def reaches_on(self) -> bool:
        """Whether a symbol is a move, so that a constituent ends on the note after its last."""
        return trees.is_of_moves(self.root)

    @property
    def tree(self) -> Tree:
        """The tree with its melody, as it is drawn."""
        return Tree(self.root, self.melody, self.posterior)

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
        if self.melody.symbols is not None:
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

    def _heading(self) -> str:
        relative = (
            "" if self.relative_probability is None else f", RP {self.relative_probability:.3g}"
        )
        figures = f"log2 P {self.log2_probability:.2f}, posterior {self.posterior:.3g}"
        return f"parse {self.rank}: {figures}{relative}"

    def __repr__(self) -> str:
        return as_text(self.tree, self._heading())

    def _repr_svg_(self) -> str:
        return as_svg(self.tree, self._heading())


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

    melody: Piece
    best: tuple[Parse, ...]
    log2_probability: float
    log2_parses: float
    entropy: float
    _spans: Callable[[], Iterable[Span]]

    @property
    def parses(self) -> float:
        """The number of parses: an exact int up to 10**12, and then a float."""
        count = 2**self.log2_parses if self.log2_parses < 1023 else math.inf
        return round(count) if count < 1e12 else count

    def span_rows(self) -> list[dict[str, Any]]:
        """Every constituent that some parse has, from left to right and from long to short."""
        spans: dict[tuple[int, int, str], float] = {}
        for symbol, begin, end, posterior in self._spans():
            if symbol and end > begin and posterior:
                key = (begin, -end, symbol)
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

    def _summary(self) -> str:
        count = f"{self.parses:,}" if isinstance(self.parses, int) else f"2^{self.log2_parses:.1f}"
        return (
            f"{printable(self.melody.place)}: {count} parse{'s' * (count != '1')}, "
            f"entropy {self.entropy:.2f} bits, log2 P {self.log2_probability:.2f}"
        )

    def __repr__(self) -> str:
        return "\n".join([self._summary(), "", *map(repr, self)])

    def _repr_html_(self) -> str:
        pictures = (f'<div style="overflow-x:auto">{it._repr_svg_()}</div>' for it in self)
        return f"<p>{html.escape(self._summary())}</p>{''.join(pictures)}"


def parser(top: int) -> Callable[[Trained, Message], list[Parses]]:
    """Give the function that finds the `top` best parses of each melody under a trained model."""
    if not 1 <= top <= MAX_TOP:
        raise MelogramError(f"top must be from 1 to {MAX_TOP}, not {top!r}")
    return lambda fitted, message: [*map(_parses, message.melodies, fitted.parse(message, top))]


def _parses(melody: Piece, ranking: Ranking) -> Parses:
    roles, scores, totals, tree, spans = ranking
    *shown, runner_up = scores
    if shown[0] == -math.inf:
        raise GrammarError(f"the model gives every parse of {melody.place} a probability of 0")
    found = tuple(
        Parse(
            melody,
            rank + 1,
            score / _LN2,
            min(math.exp(score - totals[0]), 1.0),
            math.exp(min(score - runner_up, 700.0)) if runner_up > -math.inf else None,
            roles,
            partial(tree, rank),
        )
        for rank, score in enumerate(shown)
        if score > -math.inf
    )
    probability, count, entropy = (float(it) / _LN2 for it in totals)
    return Parses(melody, found, probability, count, entropy, spans)
