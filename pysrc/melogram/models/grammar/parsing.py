"""Reading the best parses off a fitted grammar's forests."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.inference import best
from melogram.inference.ambiguity import Ambiguity, ambiguity
from melogram.inference.block import Block
from melogram.inference.grammar import NONE
from melogram.inference.layout import terminal_children
from melogram.models import trees
from melogram.models.annotations import no_tree
from melogram.models.grammar.annotated import annotated_edges
from melogram.models.grammar.posterior import Batch, Posterior
from melogram.models.message import Message
from melogram.models.trees import Node, Ranking, Roles, Span
from melogram.pdcg.ground import Ground


def constrained_rankings(posterior: Posterior, message: Message, top: int) -> list[Ranking]:
    """Rank the `top` best parses that keep to each melody's annotation."""
    program, ranked = posterior.explainer.program, []
    for melody in message.melodies:
        (batch,) = posterior.batches(Message((melody,), message.unit))
        ground, block = batch.explained.ground, batch.explained.explanation.forests.block(0)
        layout, allowed = annotated_edges(program, ground, block, [melody])
        weights = batch.weights[layout.rule] * allowed
        found, stats = _best_of(block, ground, weights, True, top + 1)
        if found.score[0, 0] == -np.inf:
            raise no_tree(program.origin, melody, constrained=True)
        ranked.append(_ranking(ground, trees.roles_of(program), found, stats, 0, slice(None)))
    return ranked


def rankings(posterior: Posterior, message: Message, top: int) -> list[Ranking]:
    """Rank the `top` best parses of each melody."""
    roles, by_melody = trees.roles_of(posterior.explainer.program), {}
    for batch in posterior.batches(message):
        ranked = _rank(batch, top + 1)
        for member, sentence in zip(batch.members, batch.explained.index.tolist(), strict=True):
            by_melody[member] = _ranking(batch.explained.ground, roles, *ranked[sentence])
    return [by_melody[member] for member in range(len(by_melody))]


_Ranked = tuple[best.Best, Ambiguity, int, slice]


def _rank(batch: Batch, k: int) -> dict[int, _Ranked]:
    """Find the `k` best parses of each distinct sentence of a batch, and its posteriors.

    Forests are processed in blocks. The result maps a sentence's index to its block's best parses,
    its block's `Ambiguity`, the sentence's index in the block, and the slice of its forest's nodes.
    """
    forests, ground = batch.explained.explanation.forests, batch.explained.ground

    def one_part(part: int) -> dict[int, _Ranked]:
        ranked, stats = _best_of(block := forests.block(part), ground, batch.weights, False, k)
        first = block.node_first.tolist()
        members = enumerate(forests.parts[part].tolist())
        return {it: (ranked, stats, at, slice(first[at], first[at + 1])) for at, it in members}

    parts = runtime.parallel(one_part, range(len(forests.parts)))
    return {sentence: ranked for part in parts for sentence, ranked in part.items()}


def _best_of(
    block: Block, ground: Ground, weights: Floats, by_edge: bool, k: int
) -> tuple[best.Best, Ambiguity]:
    best.check_size(block, k)
    with np.errstate(divide="ignore"):
        ranked = best.best(block, np.log(weights), by_edge, k)
    grammar = ground.grammar
    return ranked, ambiguity(block, weights, by_edge, grammar.head, *terminal_children(grammar))


def _ranking(
    ground: Ground, roles: Roles, ranked: best.Best, stats: Ambiguity, at: int, nodes: slice
) -> Ranking:
    totals = (stats.log_inside[at], stats.log_count[at], stats.entropy[at])
    columns = (stats.symbol[nodes], stats.begin[nodes], stats.end[nodes], stats.posterior[nodes])
    tree = partial(_tree, ground, ranked, at, stats.posterior[nodes])
    spans = partial(_spans, ground, columns)
    return trees.elaborations(roles, ranked.score[at].tolist(), totals, tree, spans)


def _tree(ground: Ground, ranked: best.Best, at: int, posteriors: Floats, rank: int) -> Node:
    steps = ranked.derivation(at, rank)
    return trees.build(ground, steps[:, 0], posteriors[steps[:, 1]])


def _spans(ground: Ground, columns: tuple[Ints, Ints, Ints, Floats]) -> Iterator[Span]:
    for symbol, begin, end, posterior in zip(*(it.tolist() for it in columns), strict=True):
        if symbol != NONE:
            yield ground.names[symbol], begin, end, posterior
