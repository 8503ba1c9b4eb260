"""The best parses of a melody, and how sure the grammar is of them."""

import html
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, overload

from melogram.drawing.tables import printable
from melogram.drawing.trees import Tree, as_svg, as_text
from melogram.exceptions import GrammarError, MelogramError
from melogram.libraries import pd
from melogram.models import trees
from melogram.models.base import Trained
from melogram.models.message import Message, place_of
from melogram.models.trees import Node, NoteRole, Ranking, Span
from melogram.scores.piece import Piece
from melogram.tasks.parsing import reduction

MAX_TOP = 1000
_LN2 = math.log(2)


@dataclass(frozen=True, eq=False, repr=False)
class Parse:
    """One parse tree of a melody or phrase. The items of `Parses` are of this class.

    Attributes
    ----------
    melody
        The `Piece` that was parsed.
    rank
        The place of this parse, from 1, in order of ``expected_accuracy`` if it has that, and
        otherwise in order of probability.
    log2_probability
        The base-2 logarithm of this derivation's probability. Under a grammar of intervals, it
        leaves out the melody's first pitch. Under a conditional grammar, the notes are given.
    posterior
        This parse's share of the probability of all the melody's parses.
    relative_probability
        Its probability divided by that of the best parse that was not returned, or None if every
        parse was returned.
    expected_accuracy
        With a conditional grammar's option ``rank=agreement``, the share of this tree's parents and
        constituents that the grammar expects an analyst's tree to have. Otherwise None.

    Examples
    --------
    >>> import melogram as mg
    >>> best = mg.parse([60, 62, 64], uniform=True, unit="melody")[0][0]
    >>> best.roles
    [('structural', 0), ('passing', 1), ('structural', 0)]
    >>> [list(level) for level in best.reductions()]
    [[60, 64], [60, 62, 64]]
    """

    melody: Piece
    rank: int
    log2_probability: float
    posterior: float
    relative_probability: float | None
    expected_accuracy: float | None
    _roles: Callable[[Node], list[NoteRole]]
    _tree: Callable[[], Node]

    @cached_property
    def root(self) -> Node:
        """The root node of the tree, with the chain of right recursion at its top laid out flat.

        A node has a ``symbol``; the ``label`` of its rule, which is None for a terminal; the values
        that the rule ``draws``; its ``children``; and the ``posterior`` probability that its symbol
        spans just its notes. Those notes are ``begin:end``, counted from 0. In a grammar with
        heads, ``head`` is the note that stands for them.
        """
        return self._tree()

    @cached_property
    def reaches_on(self) -> bool:
        """Whether each terminal is a move from one note to the next, as an interval is.

        If so, a constituent is drawn as far as the note after its last one.
        """
        return trees.is_of_moves(self.root)

    @property
    def tree(self) -> Tree:
        """The tree together with its melody and its posterior, in the form that is drawn."""
        return Tree(self.root, self.melody, self.posterior, [it.role for it in self._notes])

    @cached_property
    def _notes(self) -> list[NoteRole]:
        return self._roles(self.root)

    @cached_property
    def roles(self) -> list[tuple[str, int]]:
        """A list of each note's role and depth, as pairs.

        The role says how the note elaborates another, as "passing" does, or else is "structural".
        The depth is the number of elaborations above the note, its own included.
        """
        return [(role, depth) for role, depth, _ in self._notes]

    @cached_property
    def governors(self) -> list[int | None]:
        """For each note, the index of the note that it elaborates, or None if it is structural."""
        return [None if role == trees.STRUCTURAL else parent for role, _, parent in self._notes]

    @cached_property
    def parents(self) -> list[int]:
        """For each note, the number of the note on which it depends, from 1, or 0 if there is none.

        In a tree with heads only one note has 0. Otherwise every structural note has.
        """
        return [0 if parent is None else parent + 1 for *_, parent in self._notes]

    def reductions(self) -> list[Piece]:
        """Reduce the melody, level by level.

        Returns
        -------
        list of Piece
            Item n has the notes of depth n or less, each lengthened over the notes that it stands
            for. So the first has the structural notes alone, and the last has every note.
        """
        if self.melody.symbols is not None:
            raise MelogramError("only a melody of notes can be reduced")
        return reduction.levels(self.melody, [depth for _, depth in self.roles])

    def bracketed(self) -> str:
        """Write the tree as bracketed text, which NLTK's ``Tree.fromstring`` reads.

        Returns
        -------
        str
            The tree, with each nonterminal written as symbol:rule. Round brackets within a symbol
            become square ones. In a tree with heads, a star marks the child that has the head.
        """
        return trees.bracketed(self.root)

    def to_json(self) -> str:
        """Write the parse as JSON.

        Returns
        -------
        str
            An object with the fields of `figures`; ``notes``, which has each note's role, depth
            and parent; and ``nodes``, a flat list in which each node names its parent.
        """
        pairs = zip(self.roles, self.parents, strict=True)
        roles = [{"role": role, "depth": depth, "parent": it} for (role, depth), it in pairs]
        return trees.to_json(self.root, **self.figures(), notes=roles)

    def figures(self) -> dict[str, Any]:
        """Summarise the parse as a row for a table.

        Returns
        -------
        dict
            The melody's ``piece``, ``voice`` and ``phrase``, and the parse's ``rank``,
            ``log2_probability``, ``posterior`` and ``relative_probability``; and its
            ``expected_accuracy``, if it has one.
        """
        names: tuple[str, ...] = ("rank", "log2_probability", "posterior", "relative_probability")
        names += ("expected_accuracy",) * (self.expected_accuracy is not None)
        return place_of(self.melody) | {name: getattr(self, name) for name in names}

    def _heading(self) -> str:
        if self.expected_accuracy is not None:
            figures = f"expected accuracy {self.expected_accuracy:.3f}"
            return f"parse {self.rank}: {figures}, log2 P {self.log2_probability:.2f}"
        relative = (
            "" if self.relative_probability is None else f", RP {self.relative_probability:.3g}"
        )
        figures = f"log2 P {self.log2_probability:.2f}, posterior {self.posterior:.3g}"
        return f"parse {self.rank}: {figures}{relative}"

    def __repr__(self) -> str:
        return as_text(self.tree, self._heading())

    def _repr_svg_(self) -> str:
        if self.root.head is not None:
            from melogram.drawing import shapes, sheets

            return shapes.svg(sheets.tree_sheet(self.tree).whole())
        return as_svg(self.tree, self._heading())


@dataclass(frozen=True, eq=False, repr=False)
class Parses(Sequence[Parse]):
    """The best parses of one melody or phrase, with figures that are taken over all its parses.

    It is a sequence of `Parse`, with the best first. `FittedModel.parse` returns one, and
    the items of `Analyses` are of this class.

    Attributes
    ----------
    melody
        The `Piece` that was parsed.
    best
        The best parses, as a tuple.
    log2_probability
        The base-2 logarithm of the summed probability of all the parses. Under a grammar of
        intervals, it leaves out the melody's first pitch. Under a conditional grammar it is 0.
    log2_parses
        The base-2 logarithm of the number of parses, without any that were pruned.
    entropy
        The entropy of the posterior distribution over all the parses, in bits.

    Examples
    --------
    >>> import melogram as mg
    >>> parses = mg.parse([60, 62, 64], top=2, uniform=True, unit="melody")[0]
    >>> parses.parses, [each.rank for each in parses]
    (2, [1, 2])
    >>> round(sum(each.posterior for each in parses), 6)
    1.0
    """

    melody: Piece
    best: tuple[Parse, ...]
    log2_probability: float
    log2_parses: float
    entropy: float
    _spans: Callable[[], Iterable[Span]]

    @property
    def parses(self) -> float:
        """The number of all the melody's parses, as an int below 10**12 and otherwise a float."""
        count = 2**self.log2_parses if self.log2_parses < 1023 else math.inf
        return round(count) if count < 1e12 else count

    def span_rows(self) -> list[dict[str, Any]]:
        """List the rows of `spans`, without making a DataFrame.

        Returns
        -------
        list of dict
            A dict for each constituent, whose keys are the columns of `spans`.
        """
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
        """List every constituent that some parse has, with its posterior probability.

        Returns
        -------
        pandas.DataFrame
            A row for each constituent, from left to right and from long to short. ``posterior`` is
            the probability that ``symbol`` spans exactly the notes from ``first_note`` to
            ``last_note``, which count from 1.
        """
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
            f"entropy {self.entropy:.2f} bits"
            + f", log2 P {self.log2_probability:.2f}"
            * bool(self.log2_probability)
        )

    def __repr__(self) -> str:
        return "\n".join([self._summary(), "", *map(repr, self)])

    def _repr_html_(self) -> str:
        pictures = (f'<div style="overflow-x:auto">{it._repr_svg_()}</div>' for it in self)
        return f"<p>{html.escape(self._summary())}</p>{''.join(pictures)}"


def parser(top: int, *, constrained: bool = False) -> Callable[[Trained, Message], list[Parses]]:
    """Give the function that finds the `top` best parses of each melody under a trained model.

    If `constrained`, the parses keep to the melodies' own `trees`.
    """
    if not 1 <= top <= MAX_TOP:
        raise MelogramError(f"top must be from 1 to {MAX_TOP}, not {top!r}")

    def parse(fitted: Trained, message: Message) -> list[Parses]:
        rankings = (fitted.parse_within if constrained else fitted.parse)(message, top)
        return list(map(_parses, message.melodies, rankings))

    return parse


def _parses(melody: Piece, ranking: Ranking) -> Parses:
    roles, scores, totals, tree, spans, accuracies = ranking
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
            accuracies[rank] if accuracies else None,
            roles,
            partial(tree, rank),
        )
        for rank, score in enumerate(shown)
        if score > -math.inf
    )
    probability, count, entropy = (float(it) / _LN2 for it in totals)
    return Parses(melody, found, probability, count, entropy, spans)
