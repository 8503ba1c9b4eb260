"""Reading the best parses off a fitted grammar's forests."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from melogram import runtime
from melogram.analysis import parses, trees
from melogram.analysis.parses import Parses, Span
from melogram.analysis.trees import Node, Roles
from melogram.arrays import Floats, Ints
from melogram.exceptions import MelogramError
from melogram.inference import best
from melogram.inference.ambiguity import Ambiguity, ambiguity
from melogram.inference.grammar import NONE
from melogram.models.base import Trained
from melogram.models.fitted import Batch, Fitted
from melogram.models.message import Melody, Message
from melogram.pdcg import terms
from melogram.pdcg.ground import Ground

MAX_TOP = 1000


def parse(name: str, fitted: Trained, message: Message, top: int) -> list[Parses]:
    """The `top` best parses of each melody."""
    if not 1 <= top <= MAX_TOP:
        raise MelogramError(f"top must be from 1 to {MAX_TOP}, not {top!r}")
    if not fitted.program:
        raise MelogramError(f"{name} is no grammar, so it has no parses")
    roles = {
        label: (str(terms.symbol_of(role)), int(child[0]) if child else None)
        for label, role, *child in fitted.program.declared("role")
    }
    if not isinstance(fitted, Fitted):
        from melogram.analysis import hybrid_parsing

        return hybrid_parsing.parse(fitted, message, top, roles)
    found: dict[int, Parses] = {}
    for batch in fitted.batches(message):
        ranked = _rank(batch, top + 1)
        for member, sentence in zip(batch.members, batch.explained.index.tolist(), strict=True):
            melody = message.melodies[member]
            found[member] = _parses(melody, batch.explained.ground, roles, *ranked[sentence])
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


def _parses(
    melody: Melody,
    ground: Ground,
    roles: Roles,
    ranked: best.Best,
    sure: Ambiguity,
    at: int,
    nodes: slice,
) -> Parses:
    totals = (sure.log_inside[at], sure.log_count[at], sure.entropy[at])
    columns = (sure.symbol[nodes], sure.begin[nodes], sure.end[nodes], sure.posterior[nodes])
    tree = partial(_tree, ground, ranked, at, sure.posterior[nodes])
    spans = partial(_spans, ground, columns)
    return parses.ranked(melody, roles, ranked.score[at].tolist(), totals, tree, spans)


def _tree(ground: Ground, ranked: best.Best, at: int, posteriors: Floats, rank: int) -> Node:
    steps = ranked.derivation(at, rank)
    return trees.build(ground, steps[:, 0], posteriors[steps[:, 1]])


def _spans(ground: Ground, columns: tuple[Ints, Ints, Ints, Floats]) -> Iterator[Span]:
    for symbol, begin, end, posterior in zip(*(it.tolist() for it in columns), strict=True):
        if symbol != NONE:
            yield ground.names[symbol], begin, end, posterior
