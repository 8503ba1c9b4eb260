"""Trees from the derivations of `hybrid`: elaborations where it is fresh, and named motifs."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.exceptions import LimitError
from melogram.inference import best
from melogram.inference.ambiguity import ambiguity
from melogram.inference.block import LEAF, RULE_SHIFT, Block, pack
from melogram.models import trees
from melogram.models.hybrid import lattice, moves
from melogram.models.hybrid.automaton import LAST, Arcs
from melogram.models.hybrid.lattice import BY, EDGE_OPERATION, FROM, TO, Lattice
from melogram.models.hybrid.parameters import Heard, Parameters, in_batches
from melogram.models.hybrid.voices import Voice, voices_of
from melogram.models.message import Message
from melogram.models.trees import Node, Ranking, Roles, Span
from melogram.scores.piece import Piece

MOTIF = "motif"
_DEPARTURES = {
    moves.BEND: "bent",
    moves.CHANGE: "changed",
    moves.ADD: "added",
    moves.SKIP: "skip to",
}
_MAX_EDGES = 1 << (63 - RULE_SHIFT)
# A span's posterior leaves out the ways to it that are less likely than this.
_FAINT = 1e-5


def rankings(fitted: Parameters, message: Message, top: int) -> list[Ranking]:
    """Rank the best parses. A melody that the model was trained on takes no motif from itself."""
    roles = trees.roles_of(fitted.design.program)
    known: dict[str, list[int]] = defaultdict(list)
    for at, voice in enumerate(fitted.voices):
        known[voice.name].append(at)

    def one(heard: Heard) -> list[Ranking]:
        room = fitted.new_moves()
        voice, sources = heard.voice, fitted.sources(heard.voice, heard.marks)
        for at in known.get(voice.name, ()):
            if _text(voice) in _text(fitted.voices[at]):
                sources = sources._replace(barred=(fitted.starts[at], fitted.starts[at + 1]))
        return [
            _ranking(fitted, voice, sources.arcs, melody, derivations, top, roles)
            for melody, picks, (low, _) in zip(
                voice.melodies, heard.pitches, voice.sentences, strict=True
            )
            for _, derivations in [fitted.read(sources, picks, low, room)]
        ]

    batches = runtime.parallel(
        lambda it: [*map(one, fitted.heard(it))], [*in_batches(voices_of(message))]
    )
    return [each for batch in batches for ranked in batch for each in ranked]


def _text(voice: Voice) -> bytes:
    """Give a voice's pitches as bytes, so that one voice can be looked for in another."""
    return voice.notes[voice.notes < LAST].astype(np.uint8).tobytes()


def _ranking(
    fitted: Parameters,
    voice: Voice,
    arcs: Arcs,
    melody: Piece,
    derivations: Lattice,
    top: int,
    roles: Roles,
) -> Ranking:
    """Find the `top` best paths through a sentence's lattice, and the totals over all paths."""
    by_node, by_edge = lattice.posteriors(derivations)
    useful = np.flatnonzero(by_edge)[::-1]
    if len(useful) >= _MAX_EDGES:
        raise LimitError(f"{melody.place} has too many derivations to rank: use --unit phrase")
    edges, probabilities, none = (
        derivations.edges[useful],
        derivations.probabilities[useful],
        np.zeros(len(useful), np.int64),
    )
    # Read backwards, the lattice is a forest in which each node has one child.
    first = np.flatnonzero(np.diff(edges[:, FROM], prepend=-1, append=-1))
    number = np.full(len(by_node), LEAF)
    number[edges[first[:-1], FROM]] = np.arange(1, len(first))
    packed = pack(np.arange(len(edges)), LEAF, number[edges[:, TO]])
    block = Block(np.array([0, len(first)]), np.append(0, first), packed)
    best.check_size(block, top + 1)
    ranked, sure = (
        best.best(block, np.log(probabilities), False, top + 1),
        ambiguity(block, probabilities, False, none, none, none),
    )

    def steps(some: Ints) -> Any:
        own = derivations.edges[some]
        note = np.searchsorted(derivations.first, own[:, FROM], "right") - 1
        left, reached = (
            derivations.states[own[:, FROM], moves.PLACE],
            derivations.states[own[:, TO]],
        )
        return np.column_stack([own, note, left, reached]).astype(np.int32)

    likely = np.flatnonzero(by_edge > _FAINT)
    conditionals = by_edge[likely] / by_node[derivations.edges[likely, FROM]]
    paths = [steps(useful[ranked.derivation(0, rank)[:, 0]]) for rank in range(top)]
    reading = _Reading(
        fitted, voice, arcs, melody, paths, steps(likely), conditionals, by_edge[likely]
    )
    totals = (sure.log_inside[0], sure.log_count[0], sure.entropy[0])
    return trees.elaborations(roles, ranked.score[0].tolist(), totals, reading.tree, reading.spans)


# A step is a row of `Lattice.edges`, followed by the index of its note, by the place that it leaves
# and by its target state.
_AT, _LEFT, _KIND, _PLACE, _SHIFT = range(BY + 1, BY + 6)


@dataclass(eq=False)
class _Reading:
    """The derivations of one sentence, from which its trees and spans are built.

    Attributes
    ----------
    paths
        For each of the best derivations, an array with a row for each of its steps.
    likely
        The steps whose posterior probability exceeds _FAINT, one to a row.
    conditionals, posteriors : (likely steps,)
        Each one's posterior probability, given the node that it leaves and unconditionally.
    """

    fitted: Parameters
    voice: Voice
    arcs: Arcs
    melody: Piece
    paths: list[Ints]
    likely: Ints
    conditionals: Floats
    posteriors: Floats

    def _fresh(self, arcs: tuple[int, ...], begin: int) -> list[Node]:
        """Build the constituents of a path of arcs from home to home, starting at note `begin`."""
        automaton = self.fitted.design.automaton
        rules = np.concatenate(
            [automaton.rules[slice(*automaton.starts[it : it + 2])] for it in arcs]
        )
        if len(rules):
            return trees.build(automaton.ground, rules, np.ones(len(rules)), begin).children
        word = "end" if (read := automaton.reads[arcs[0]]) == LAST else str(read)
        return [Node(word, None, begin, begin + 1)]

    @cached_property
    def _spans(self) -> dict[tuple[str, int, int], float]:
        """The posterior probability of each constituent, keyed by its symbol, begin and end.

        The mass of each path from home to home is carried forwards, separately for each first note
        and sequence of arcs. A path with no arcs is a motif.
        """
        under_way: dict[int, dict[Any, float]] = defaultdict(lambda: defaultdict(float))
        whole: dict[tuple[int, tuple[int, ...], int], float] = defaultdict(float)
        rows = zip(
            self.likely.tolist(), self.conditionals.tolist(), self.posteriors.tolist(), strict=True
        )
        at_rest = self.fitted.design.automaton.is_at_rest.tolist()
        for step, conditional, posterior in rows:
            ways = under_way.get(step[FROM])
            if ways is None:
                ways, conditional = {(step[_AT], ()): posterior}, 1.0
            done = step[_KIND] == moves.GRAMMAR and at_rest[step[_PLACE]]
            onwards = None if done else under_way[step[TO]]
            for (begin, arcs), mass in ways.items():
                if mass * conditional > _FAINT:
                    arcs += (step[BY],) * (step[BY] >= 0)
                    if onwards is None:
                        end = step[_AT] + (step[EDGE_OPERATION] != moves.LEAVE)
                        whole[begin, arcs, end] += mass * conditional
                    else:
                        onwards[begin, arcs] += mass * conditional
        by_span: dict[tuple[str, int, int], float] = defaultdict(float)
        shapes = self.fitted.design.automaton.shapes
        for (begin, arcs, end), mass in whole.items():
            if arcs and arcs not in shapes:
                nodes = (it for node in self._fresh(arcs, 0) for it, _ in node.walk() if it.label)
                shapes[arcs] = [(it.symbol, it.begin, it.end) for it in nodes]
            for symbol, low, high in shapes[arcs] if arcs else [(MOTIF, 0, end - begin)]:
                by_span[symbol, begin + low, begin + high] += mass
        return by_span

    def spans(self) -> Iterator[Span]:
        return ((*span, posterior) for span, posterior in self._spans.items())

    def tree(self, rank: int) -> Node:
        ground, path = self.fitted.design.automaton.ground, self.paths[rank]
        root = Node(ground.names[ground.grammar.start], "", 0, len(self.melody))
        in_grammar = np.flatnonzero(path[:, _KIND] == moves.GRAMMAR)
        homes = in_grammar[self.fitted.design.automaton.is_at_rest[path[in_grammar, _PLACE]]]
        for steps in np.split(path, homes[:-1] + 1):
            begin, is_fresh = int(steps[0, _AT]), steps[0, EDGE_OPERATION] == moves.ARC
            made = (
                self._fresh(tuple(steps[:, BY].tolist()), begin)
                if is_fresh
                else [self._motif(steps)]
            )
            for node, _ in (it for each in made for it in each.walk() if it[0].label):
                own = node if is_fresh else made[0]
                node.posterior = min(self._spans.get((own.symbol, own.begin, own.end), 0.0), 1.0)
            root.children += made
        return root

    def _motif(self, steps: Ints) -> Node:
        """Build a motif's node from its steps.

        It is labelled with the notes that it copies, and its children are the grammar's best parse
        of its own notes.
        """
        copied, (kind, place, shift) = (
            steps[steps[:, EDGE_OPERATION] != moves.LEAVE],
            steps[0, _KIND : _SHIFT + 1],
        )
        begin, end = int(copied[0, _AT]), int(copied[-1, _AT]) + 1
        places = [place - 1, max(copied[:, _PLACE].max(), place - 1)]
        name, voice = "", self.voice
        if kind == moves.BORROWED:
            at = bisect_right(self.fitted.starts, places[0]) - 1
            voice, places = self.fitted.voices[at], [it - self.fitted.starts[at] for it in places]
            name = voice.name + " "
        low, high = (int((voice.notes[: it + 1] < LAST).sum()) for it in places)
        notes = [
            f"{_DEPARTURES[it[EDGE_OPERATION]]} {it[_AT] + 2}"
            for it in copied
            if it[EDGE_OPERATION] in _DEPARTURES
        ]
        label = f"{name}{low}-{high}" + f" {shift:+}" * bool(shift) + " varied" * bool(notes)
        reads = np.append(np.diff(self.melody.pitches), LAST)[begin:end]
        node = Node(MOTIF, label, begin, end, draws=tuple(notes))
        for arcs in self.fitted.design.automaton.best_arcs(self.arcs, steps[0, _LEFT], reads):
            node.children += self._fresh(arcs, begin)
            begin += len(arcs)
        return node
