"""Reading the best parses off a fitted grammar's forests."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.inference import best
from melogram.inference.ambiguity import Ambiguity, ambiguity
from melogram.inference.grammar import NONE
from melogram.models import trees
from melogram.models.grammar.posterior import Batch, Posterior
from melogram.models.message import Message
from melogram.models.trees import Node, Ranking, Roles, Span
from melogram.pdcg.ground import Ground


def rankings(posterior: Posterior, message: Message, top: int) -> list[Ranking]:
    """Rank the `top` best parses of each melody."""
    roles, found = trees.roles_of(posterior.explainer.program), {}
    for batch in posterior.batches(message):
        ranked = _rank(batch, top + 1)
        for member, sentence in zip(batch.members, batch.explained.index.tolist(), strict=True):
            found[member] = _ranking(batch.explained.ground, roles, *ranked[sentence])
    return [found[member] for member in range(len(found))]


_Ranked = tuple[best.Best, Ambiguity, int, slice]


def _rank(batch: Batch, k: int) -> dict[int, _Ranked]:
    """Give each distinct sentence the results of its block, its place in them, and its nodes."""
    forests, grammar = batch.explained.explanation.forests, batch.explained.ground.grammar
    words = [
        ((it != NONE) & (it < grammar.terminals)).astype(np.int64)
        for it in (grammar.left, grammar.right)
    ]
    with np.errstate(divide="ignore"):
        log_weights = np.log(batch.weights)

    def one_part(part: int) -> dict[int, _Ranked]:
        block = forests.block(part)
        best.check_size(block, k)
        ranked, sure = (
            best.best(block, log_weights, k),
            ambiguity(block, batch.weights, grammar.head, *words),
        )
        first = block.node_first.tolist()
        members = enumerate(forests.parts[part].tolist())
        return {it: (ranked, sure, at, slice(first[at], first[at + 1])) for at, it in members}

    parts = runtime.parallel(one_part, range(len(forests.parts)))
    return {sentence: ranked for part in parts for sentence, ranked in part.items()}


def _ranking(
    ground: Ground,
    roles: Roles,
    ranked: best.Best,
    sure: Ambiguity,
    at: int,
    nodes: slice,
) -> Ranking:
    totals = (sure.log_inside[at], sure.log_count[at], sure.entropy[at])
    columns = (sure.symbol[nodes], sure.begin[nodes], sure.end[nodes], sure.posterior[nodes])
    tree = partial(_tree, ground, ranked, at, sure.posterior[nodes])
    spans = partial(_spans, ground, columns)
    return Ranking(roles, ranked.score[at].tolist(), totals, tree, spans)


def _tree(ground: Ground, ranked: best.Best, at: int, posteriors: Floats, rank: int) -> Node:
    steps = ranked.derivation(at, rank)
    return trees.build(ground, steps[:, 0], posteriors[steps[:, 1]])


def _spans(ground: Ground, columns: tuple[Ints, Ints, Ints, Floats]) -> Iterator[Span]:
    for symbol, begin, end, posterior in zip(*(it.tolist() for it in columns), strict=True):
        if symbol != NONE:
            yield ground.names[symbol], begin, end, posterior
