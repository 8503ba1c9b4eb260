"""Reading the best trees and their posteriors off a conditional grammar's forests."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from typing import TypeVar

import numpy as np

from melogram.arrays import Floats, Ints, offsets, ranges
from melogram.exceptions import LimitError
from melogram.inference import best, inside
from melogram.inference.constraints import Constraints
from melogram.inference.explanation import partition
from melogram.inference.layout import Layout
from melogram.inference.loglinear import distinct_rows
from melogram.models import trees
from melogram.models.annotations import no_tree
from melogram.models.conditional import roles, segments
from melogram.models.conditional.forests import Batch, Stages
from melogram.models.conditional.scheme import NOTE, Scheme
from melogram.models.trees import Node, Ranking, Span
from melogram.scores import pitch
from melogram.scores.piece import Piece

# The most notes of one tree; and of one that is not divided into phrases, if the time is cubic.
MAX_NOTES, MAX_UNDIVIDED = 20_000, 300
_BATCH_NOTES = 300
Result = TypeVar("Result")


def check_lengths(scheme: Scheme, melodies: Sequence[Piece]) -> None:
    """Refuse a melody that is too long for one tree."""
    declarations, longest = scheme.declarations, max(melodies, key=len)
    most = MAX_UNDIVIDED if scheme.is_cubic and not declarations.respects_phrases else MAX_NOTES
    if len(longest) > most:
        raise LimitError(
            f"{longest.place} has {len(longest):,} notes, and one tree of "
            f"{declarations.program.origin} has at most {most:,}: use --unit phrase"
        )


def _check_divided(melody: Piece, units: list[tuple[int, int]]) -> None:
    """Refuse a long melody whose constraints have overruled too many of its phrases."""
    if (parts := segments.most_parts(len(melody), units)) > MAX_UNDIVIDED:
        raise LimitError(
            f"the constraints cut across the phrases of {melody.place}, which leaves {parts:,} "
            f"notes undivided, and the most is {MAX_UNDIVIDED}: mark phrases that agree with them"
        )


def batches(
    scheme: Scheme, melodies: Sequence[Piece], constraints: Sequence[Constraints], beam: int
) -> list[Callable[[], tuple[Batch, Constraints]]]:
    """Group some melodies, in order, into batches that are worth their overhead.

    A batch keeps its forests, which are large. So each is made when it is called for.
    """
    lengths = np.array([len(it) for it in melodies])

    def batch(members: Ints) -> tuple[Batch, Constraints]:
        units, levels = list[tuple[int, int]](), list[list[tuple[int, int]]]()
        for at, start in zip(members, offsets(lengths[members]).tolist(), strict=False):
            if scheme.declarations.respects_phrases:
                own, own_levels = segments.units_of(melodies[at], constraints[at])
                _check_divided(melodies[at], own)
                units += [(start + begin, start + end) for begin, end in own]
                levels += [[] for _ in range(len(own_levels) - len(levels))]
                for level, spans in zip(levels, own_levels, strict=False):
                    level += [(start + begin, start + end) for begin, end in spans]
        joined = Constraints.joined([constraints[at] for at in members])
        return Batch(scheme, [melodies[at] for at in members], beam, units, levels), joined

    size = _BATCH_NOTES * (1 if scheme.is_cubic else 5)
    return [partial(batch, it) for it in partition(np.arange(len(melodies)), lengths, size)]


@dataclass(frozen=True, eq=False)
class Scored:
    """The forests of a batch, with the log weight and the posterior of each edge.

    Attributes
    ----------
    partitions : (melodies,)
        The log of each melody's partition function.
    by_agreement
        Whether trees are ranked by their expected accuracy, and not by their probability.
    """

    batch: Batch
    constraints: Constraints
    layout: Layout
    scores: Floats
    partitions: Floats
    posteriors: Floats
    by_agreement: bool

    @classmethod
    def of(
        cls, batch: Batch, constraints: Constraints, weights: Stages, by_agreement: bool
    ) -> "Scored":
        """Weigh the trees that keep to some constraints. A melody with none raises an error."""
        layout, scores = batch.scored(weights, batch.allowed(constraints) if constraints else True)
        once = np.ones(len(batch.melodies))
        partitions, posteriors = inside.expect(layout.block, np.exp(scores), True, once)
        for at in np.flatnonzero(partitions == -np.inf).tolist():
            raise no_tree(
                batch.scheme.declarations.program.origin, batch.melodies[at], bool(constraints)
            )
        return cls(batch, constraints, layout, scores, partitions, posteriors, by_agreement)

    @cached_property
    def _spans(self) -> tuple[Floats, Ints]:
        """The posterior of each edge's symbol over its span, and one edge of each such pair."""
        layout, symbols = self.layout, self.batch.scheme.ground.grammar.head
        numbers, firsts = distinct_rows(symbols[layout.rule], layout.begin, layout.end)
        return np.asarray(np.bincount(numbers, self.posteriors), np.float64)[numbers], firsts

    @cached_property
    def _agreement(self) -> tuple[Floats, Floats]:
        """What each edge adds to the expected number of right decisions, and how many it makes.

        The decisions are a tree's constituents and its notes' parents; or in a grammar of phrases,
        whether a phrase ends at each note.
        """
        layout, scheme = self.layout, self.batch.scheme
        if scheme.declarations.phrase_symbol:
            is_phrase = scheme.phrase_rules[layout.rule]
            ends = np.bincount(layout.end, self.posteriors * is_phrase)
            inner = np.cumsum(1 - ends)
            right = ends[layout.end] + inner[layout.end - 1] - inner[layout.begin]
            return right * is_phrase, (layout.end - layout.begin) * is_phrase.astype(np.float64)
        is_binary = (layout.split < layout.end).astype(np.float64)
        if layout.head is None or layout.dependant is None:
            return self._spans[0] * is_binary, is_binary
        arcs, _ = distinct_rows(layout.head, layout.dependant)
        right = (self._spans[0] + np.bincount(arcs, self.posteriors)[arcs]) * is_binary
        roots, first = layout.block.node_first[1:] - 1, layout.block.edge_first
        edges, decisions = ranges(first[roots], first[roots + 1] - first[roots]), 2 * is_binary
        right[edges] += np.bincount(layout.head[edges], self.posteriors[edges])[layout.head[edges]]
        decisions[edges] += 1
        return right, decisions

    def _best(self, k: int) -> best.Best:
        best.check_size(self.layout.block, k)
        merits = self.scores
        if self.by_agreement:
            merits = np.where(merits > -np.inf, self._agreement[0], -np.inf)
        return best.best(self.layout.block, merits, True, k)

    def phrases(self) -> list[Ints]:
        """Number the phrases of each melody's best tree from 1."""
        edges, first = self._best(1).steps[:, 2], self.batch.notes.first
        starts = np.zeros(first[-1], np.int64)
        starts[
            self.layout.begin[edges[self.batch.scheme.phrase_rules[self.layout.rule[edges]]]]
        ] = 1
        starts[first[:-1]] = 1
        return [it.cumsum() for it in np.split(starts, first[1:-1])]

    def rankings(self, top: int) -> Iterator[Ranking]:
        """Rank each melody's trees. What is kept for later is far smaller than the forests."""
        layout, scheme, ranked = self.layout, self.batch.scheme, self._best(top + 1)
        (of_spans, firsts), possible = self._spans, self.scores > -np.inf
        counts = inside.log_insides(layout.block, possible.astype(np.float64), True)
        weighted = self.posteriors * np.where(possible, self.scores, 0.0)
        entropies = self.partitions - np.add.reduceat(weighted, layout.edge_first[:-1])
        cuts, declarations = np.searchsorted(firsts, layout.edge_first), scheme.declarations
        for at, melody in enumerate(self.batch.melodies):
            start, own = self.batch.notes.first[at], firsts[cuts[at] : cuts[at + 1]]
            steps = [ranked.derivation(at, rank)[:, 2] for rank in range(top + 1)]
            scores = [
                self.scores[it].sum() - self.partitions[at] if len(it) else -np.inf for it in steps
            ]
            totals = (0.0, counts[layout.block.node_first[at + 1] - 1], max(entropies[at], 0.0))
            tree = partial(_tree, scheme, melody, [(layout.rule[it], of_spans[it]) for it in steps])
            places = (layout.begin[own] - start, layout.end[own] - start)
            spans = partial(_spans, scheme, (layout.rule[own], *places, of_spans[own]))
            if declarations.has_heads:
                named = self.constraints.structural[start : start + len(melody)]
                note_roles = partial(roles.note_roles, declarations, melody, named)
                ranking = Ranking(note_roles, scores, totals, tree, spans)
            else:
                ranking = trees.elaborations(declarations.rule_roles, scores, totals, tree, spans)
            if self.by_agreement:
                right, decisions = self._agreement
                shares = [
                    float(right[it].sum() / total) if (total := decisions[it].sum()) else 1.0
                    for it in steps
                ]
                ranking = ranking._replace(accuracies=shares)
            yield ranking


Work = Callable[[Scored], Iterable[Result]]


def _tree(scheme: Scheme, melody: Piece, derivations: list[tuple[Ints, Floats]], rank: int) -> Node:
    """Build a tree from its rules and their nodes' posteriors, which are in preorder."""
    rules, posteriors = derivations[rank]
    root = trees.build(scheme.ground, rules, posteriors)
    nodes = [node for node, _ in root.walk()]
    if scheme.ground.terminals == [NOTE]:
        names = melody.symbols or [
            pitch.name(*it) for it in melody.notes[["pitch", "step"]].tolist()
        ]
        for node in nodes:
            node.symbol = str(names[node.begin]) if node.label is None else node.symbol
    if scheme.declarations.phrase_symbol and not scheme.declarations.has_heads:
        branches = (node for node in nodes if node.label is not None)
        for node in compress(branches, scheme.phrase_rules[rules].tolist()):
            node.children = [it for it, _ in node.walk() if it.label is None]
    if scheme.declarations.has_heads:
        head_children = scheme.head_child[rules].tolist()
        for node in reversed(nodes):
            node.head = (
                node.begin if node.label is None else node.children[head_children.pop()].head
            )
    return root


def _spans(scheme: Scheme, columns: tuple[Ints, Ints, Ints, Floats]) -> Iterator[Span]:
    for rule, begin, end, posterior in zip(*(it.tolist() for it in columns), strict=True):
        yield scheme.ground.names[scheme.ground.grammar.head[rule]], begin, end, posterior
