"""Reading the best trees, and the posteriors of their parts, off a conditional grammar's forests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints, offsets
from melogram.exceptions import GrammarError, LimitError
from melogram.inference import best, inside, structure
from melogram.inference.constraints import Constraints
from melogram.inference.explanation import partition
from melogram.inference.grammar import NONE
from melogram.inference.layout import Layout
from melogram.inference.loglinear import distinct_rows
from melogram.models import trees
from melogram.models.conditional import roles, segments
from melogram.models.conditional.forests import Batch, Stages
from melogram.models.conditional.scheme import NOTE, Scheme
from melogram.models.trees import Node, Ranking, Span
from melogram.scores import pitch
from melogram.scores.piece import Piece

# The most notes of one tree; and of one that is not divided into phrases, if the time is cubic.
MAX_NOTES, MAX_UNDIVIDED = 20_000, 300
_BATCH_NOTES = 300


def batches(
    scheme: Scheme, melodies: Sequence[Piece], constraints: Sequence[Constraints], beam: int
) -> list[tuple[Batch, Constraints]]:
    """Group some melodies, in order, into batches that are worth their overhead."""
    declarations, lengths = scheme.declarations, np.array([len(it) for it in melodies])
    is_cubic = structure.is_cubic(scheme.ground.grammar) and not declarations.program.declared("longest")
    most = MAX_UNDIVIDED if is_cubic and not declarations.respects_phrases else MAX_NOTES
    if lengths.max() > most:
        raise LimitError(
            f"{melodies[int(lengths.argmax())].place} has {lengths.max():,} notes, and one tree of "
            f"{declarations.program.origin} has at most {most:,}: use --unit phrase"
        )

    def batch(members: Ints) -> tuple[Batch, Constraints]:
        units, levels = list[tuple[int, int]](), list[list[tuple[int, int]]]()
        for at, start in zip(members, offsets(lengths[members]).tolist(), strict=False):
            if declarations.respects_phrases:
                own, own_levels = segments.units_of(melodies[at], constraints[at])
                units += [(start + begin, start + end) for begin, end in own]
                levels += [[] for _ in range(len(own_levels) - len(levels))]
                for level, spans in zip(levels, own_levels, strict=False):
                    level += [(start + begin, start + end) for begin, end in spans]
        some = [melodies[at] for at in members]
        return Batch(scheme, some, beam, units, levels), Constraints.joined([constraints[at] for at in members])

    return list(map(batch, partition(np.arange(len(melodies)), lengths, _BATCH_NOTES * (1 if is_cubic else 5))))


def rankings(
    batched: list[tuple[Batch, Constraints]], weights: Stages, top: int, *, consensus: bool
) -> list[Ranking]:
    """Rank the `top` best trees of each melody."""

    def one(each: tuple[Batch, Constraints]) -> list[Ranking]:
        batch, constraints = each
        forests = _Scored(batch, *batch.scored(weights, batch.allowed(constraints) if constraints else True))
        advance()
        return list(forests.rankings(top, consensus=consensus))

    with runtime.task("Parsing", len(batched)) as advance:
        return [it for some in runtime.parallel(one, batched) for it in some]


@dataclass(frozen=True, eq=False)
class _Scored:
    """The forests of a batch, with the log weight of each edge."""

    batch: Batch
    layout: Layout
    scores: Floats

    def _expect(self, weights: Floats) -> tuple[Floats, Floats]:
        return inside.expect(self.layout.block, weights, True, np.ones(len(self.batch.melodies)))

    @cached_property
    def _posteriors(self) -> tuple[Floats, Floats]:
        """Each melody's log partition function, and each edge's posterior."""
        return self._expect(np.exp(self.scores))

    def _pooled(self, *columns: Ints) -> tuple[Floats, Ints]:
        """Give each edge the posterior of all the edges like it, and list one edge of each kind."""
        numbers, firsts = distinct_rows(*columns)
        return np.bincount(numbers, self._posteriors[1])[numbers], firsts

    def _agreement(self, of_spans: Floats) -> Floats:
        """Give what each edge adds to the expected number of right spans and right parents."""
        layout = self.layout
        gains = np.where(layout.split < layout.end, of_spans, 0.0)
        if layout.head is not None and layout.dependant is not None:
            is_root = np.zeros(len(gains), np.bool_)
            for root in layout.block.node_first[1:] - 1:
                is_root[slice(*layout.block.edge_first[root : root + 2])] = True
            gains += self._pooled(layout.head, layout.dependant)[0] * (layout.dependant != NONE)
            gains += self._pooled(np.where(is_root, layout.head, NONE))[0] * is_root
        return np.where(self.scores > -np.inf, gains, -np.inf)

    def rankings(self, top: int, *, consensus: bool) -> Iterator[Ranking]:
        """Rank each melody's trees. What is kept for later is far smaller than the forests."""
        layout, scheme, (partitions, posteriors) = self.layout, self.batch.scheme, self._posteriors
        for melody, partition_function in zip(self.batch.melodies, partitions, strict=True):
            if partition_function == -np.inf:
                raise NoTreeError(melody)
        symbols = scheme.ground.grammar.head[layout.rule]
        of_spans, firsts = self._pooled(symbols, layout.begin, layout.end)
        best.check_size(layout.block, top + 1)
        merits = self._agreement(of_spans) if consensus else self.scores
        ranked = best.best(layout.block, merits, True, top + 1)
        possible = self.scores > -np.inf
        counts = inside.log_insides(layout.block, possible.astype(np.float64), True)
        weighted = posteriors * np.where(possible, self.scores, 0.0)
        entropies = partitions - np.add.reduceat(weighted, layout.edge_first[:-1])
        cuts = np.searchsorted(firsts, layout.edge_first)
        for at, melody in enumerate(self.batch.melodies):
            start, own = self.batch.notes.first[at], firsts[cuts[at] : cuts[at + 1]]
            steps = [ranked.derivation(at, rank)[:, 2] for rank in range(top + 1)]
            scores = [self.scores[it].sum() - partitions[at] if len(it) else -np.inf for it in steps]
            totals = (0.0, counts[layout.block.node_first[at + 1] - 1], max(entropies[at], 0.0))
            tree = partial(_tree, scheme, melody, [(layout.rule[it], of_spans[it]) for it in steps])
            columns = (symbols[own], layout.begin[own] - start, layout.end[own] - start, of_spans[own])
            spans = partial(_spans, scheme, columns)
            if scheme.declarations.has_heads:
                yield Ranking(partial(roles.note_roles, scheme.declarations, melody), scores, totals, tree, spans)
            else:
                yield trees.elaborations(scheme.declarations.rule_roles, scores, totals, tree, spans)


class NoTreeError(GrammarError):
    """A grammar has no tree for a `melody`, or none that keeps to the constraints."""

    def __init__(self, melody: Piece) -> None:
        super().__init__(f"the grammar has no tree for {melody.place}")
        self.melody = melody


def _tree(scheme: Scheme, melody: Piece, derivations: list[tuple[Ints, Floats]], rank: int) -> Node:
    """Build a tree from its rules and their nodes' posteriors, which are in preorder."""
    rules, posteriors = derivations[rank]
    root = trees.build(scheme.ground, rules, posteriors)
    nodes = [node for node, _ in root.walk()]
    if scheme.ground.terminals == [NOTE]:
        names = melody.symbols or [pitch.name(*it) for it in melody.notes[["pitch", "step"]].tolist()]
        for node in nodes:
            node.symbol = str(names[node.begin]) if node.label is None else node.symbol
    if scheme.declarations.has_heads:
        head_children = scheme.head_child[rules].tolist()
        for node in reversed(nodes):
            node.head = node.begin if node.label is None else node.children[head_children.pop()].head
    return root


def _spans(scheme: Scheme, columns: tuple[Ints, Ints, Ints, Floats]) -> Iterator[Span]:
    for symbol, begin, end, posterior in zip(*(it.tolist() for it in columns), strict=True):
        yield scheme.ground.names[symbol], begin, end, posterior
