"""The forests of some melodies under a conditional grammar, with a score for every edge.

A grammar whose features look at heads is applied twice. The coarse pass uses its other features,
with weights of their own, and prunes the plain forest. The fine pass uses them all, on what is
left. A short melody loses nothing to the pruning.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Floats, Ints
from melogram.exceptions import LimitError
from melogram.inference import chart, heads, inside
from melogram.inference.constraints import UNLIMITED, Constraints, Span, Units
from melogram.inference.layout import Layout, lay_out
from melogram.inference.loglinear import Design
from melogram.models.conditional.scheme import Scheme
from melogram.models.features.design import design_of
from melogram.models.features.evaluation import Notes
from melogram.models.features.weights import Weights
from melogram.models.grammar.annotated import allowed_by_roles
from melogram.scores.piece import Piece

# So many heads of a phrase or a section compete above it, in a long melody.
_CANDIDATES = 2


class Stages(NamedTuple):
    """The weights of both passes. A grammar that needs only one has no `coarse` weights."""

    fine: Weights = Weights()
    coarse: Weights = Weights()


@dataclass(frozen=True, eq=False)
class Batch:
    """Some melodies that are parsed together, with their notes counted through them all.

    Attributes
    ----------
    beam
        About how many lexicalised edges are kept for each note.
    units
        Spans that no constituent may cross.
    levels
        The phrases of long melodies, then their sections, and so on. All are among the `units`.
    """

    scheme: Scheme
    melodies: Sequence[Piece]
    beam: int
    units: Sequence[Span] = ()
    levels: Sequence[Sequence[Span]] = ()

    @cached_property
    def notes(self) -> Notes:
        """The melodies, as features read them."""
        return Notes(self.melodies)

    @cached_property
    def plain(self) -> Layout:
        """The forests of all the trees that cross no unit."""
        scheme, first = self.scheme, self.notes.first
        words = scheme.ground.words(map(scheme.declarations.sentence, self.melodies))
        try:
            block = chart.parse(scheme.tables, words, 1 << 20, Units.of(int(first[-1]), self.units))
        except chart.TooLargeError:
            raise self._too_long() from None
        return lay_out(block, scheme.ground.grammar, first)

    def _too_long(self) -> LimitError:
        longest = max(self.melodies, key=len)
        return LimitError(
            f"{longest.place} has {len(longest):,} notes, too many for "
            f"{self.scheme.declarations.program.origin} to make one tree of: use --unit phrase"
        )

    def allowed(self, constraints: Constraints) -> Bools:
        """Mark the plain edges that keep to some constraints."""
        scheme = self.scheme
        if scheme.declarations.has_heads:
            return constraints.allow(self.plain, scheme.head_child)
        return allowed_by_roles(scheme.declarations.program, scheme.ground, self.plain, constraints)

    def design(self, layout: Layout) -> tuple[Design, dict[str, Ints]]:
        """Evaluate all the features that some forests can show, as `design_of` does."""
        features = self.scheme.plain_features if layout.head is None else self.scheme.features
        return design_of(features, layout, self.notes, self.scheme.by_rule)

    def scores(self, layout: Layout, weights: Weights) -> Floats:
        """Give the log weight of each edge of some forests."""
        design, _ = self.design(layout)
        return design.scores(weights.of(design.keys))

    def likeliest(self, scores: Floats, share: float = 1.0) -> Bools:
        """Mark the plain edges that fill a share of the beam, given their coarse scores."""
        budgets = (share * self.beam * np.diff(self.notes.first)).astype(np.int64)
        return heads.connected(self.plain.block, heads.likeliest_edges(self.plain, scores, budgets))

    def lexicalised(self, kept: Bools, reach: Ints | None = None) -> tuple[Layout, Ints]:
        """Split some plain edges by head, as `heads.lexicalise` does."""
        reach = np.full(self.notes.first[-1], UNLIMITED) if reach is None else reach
        try:
            return heads.lexicalise(self.plain, kept, self.scheme.head_child, reach)
        except chart.TooLargeError:
            raise self._too_long() from None

    def scored(self, weights: Stages, allowed: Bools | bool = True) -> tuple[Layout, Floats]:
        """Give the forests that the distribution is over, and the log weight of each edge."""
        if not self.scheme.is_lexicalised:
            return self.plain, np.where(allowed, self.scores(self.plain, weights.fine), -np.inf)
        kept = self.likeliest(np.where(allowed, self.scores(self.plain, weights.coarse), -np.inf))
        reach = np.full(self.notes.first[-1], UNLIMITED)
        for level in self.levels:
            self._choose_heads(level, kept, reach, weights.fine)
        layout, _ = self.lexicalised(kept, reach)
        return layout, self.scores(layout, weights.fine)

    def _choose_heads(self, spans: Sequence[Span], kept: Bools, reach: Ints, fine: Weights) -> None:
        """Parse some disjoint spans alone, and cut the `reach` of all but their likeliest heads."""
        start, stop = np.zeros((2, len(reach)), np.int64)
        for begin, end in spans:
            start[begin:end], stop[begin:end] = begin, end
        layout, _ = self.lexicalised(kept & (self.plain.end <= stop[self.plain.begin]), reach)
        assert layout.head is not None
        logs = inside.log_insides(layout.block, np.exp(self.scores(layout, fine)), True)
        nodes = np.flatnonzero(np.diff(layout.block.edge_first))
        edges = layout.block.edge_first[nodes]
        first = layout.begin[edges]
        whole = (first == start[first]) & (layout.end[edges] == stop[first])
        merit = np.full(len(reach), -np.inf)
        np.maximum.at(merit, layout.head[edges[whole]], logs[nodes[whole]])
        for begin, end in spans:
            others = begin + np.argsort(-merit[begin:end], kind="stable")[_CANDIDATES:]
            reach[others] = np.minimum(reach[others], end - begin - 1)
