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
from melogram.models.hybrid.automaton import LAST, TOP, Arcs
from melogram.models.hybrid.lattice import BY, DONE, FROM, TO, Lattice
from melogram.models.hybrid.parameters import Parameters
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
    voices, melodies = voices_of(message), iter(message.melodies)
    known: dict[str, list[int]] = defaultdict(list)
    for at, voice in enumerate(fitted.voices):
        known[voice.name].append(at)

    def one(pair: tuple[Voice, list[Piece]]) -> list[Ranking]:
        (voice, own), room = pair, moves.new_moves()
        given = fitted.sources(voice)
        for at in known.get(voice.name, ()):
            if _text(voice) in _text(fitted.voices[at]):
                given = given._replace(barred=(fitted.starts[at], fitted.starts[at + 1]))
        return [
            _ranking(
                fitted, voice, given.arcs, melody, fitted.read(given, *it, room)[1], top, roles
            )
            for it, melody in zip(voice.sentences, own, strict=True)
        ]

    pairs = [(voice, [next(melodies) for _ in voice.sentences]) for voice in voices]
    return [each for found in runtime.parallel(one, pairs) for each in found]


def _text(voice: Voice) -> bytes:
    return voice.notes[voice.notes < LAST].astype(np.uint8).tobytes()


def _ranking(
    fitted: Parameters,
    voice: Voice,
    arcs: Arcs,
    melody: Piece,
    found: Lattice,
    top: int,
    roles: Roles,
) -> Ranking:
    by_node, by_edge = lattice.posteriors(found)
    useful = np.flatnonzero(by_edge)[::-1]
    if len(useful) >= _MAX_EDGES:
        raise LimitError(f"{melody.place} has too many derivations to rank: use --unit phrase")
    edges, chances, none = (
        found.edges[useful],
        found.chances[useful],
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
        best.best(block, np.log(chances), top + 1),
        ambiguity(block, chances, none, none, none),
    )

    def steps(some: Ints) -> Any:
        own = found.edges[some]
        note = np.searchsorted(found.first, own[:, FROM], "right") - 1
        return np.column_stack([own, note, found.states[own[:, TO]]]).astype(np.int32)

    likely = np.flatnonzero(by_edge > _FAINT)
    shares = by_edge[likely] / by_node[found.edges[likely, FROM]]
    paths = [steps(useful[ranked.derivation(0, rank)[:, 0]]) for rank in range(top)]
    reading = _Reading(fitted, voice, arcs, melody, paths, steps(likely), shares, by_edge[likely])
    totals = (sure.log_inside[0], sure.log_count[0], sure.entropy[0])
    return Ranking(roles, ranked.score[0].tolist(), totals, reading.tree, reading.spans)


# After an edge's own fields, a step has the note that it is at, and the state that it goes to.
_AT, _KIND, _PLACE, _SHIFT = range(BY + 1, BY + 5)


@dataclass(eq=False)
class _Reading:
    """One sentence's best `paths`, and its `likely` steps, each with its share of its node."""

    fitted: Parameters
    voice: Voice
    arcs: Arcs
    melody: Piece
    paths: list[Ints]
    likely: Ints
    shares: Floats
    posteriors: Floats

    def _fresh(self, arcs: tuple[int, ...], begin: int) -> list[Node]:
        """What the start symbol gives by some arcs, up to where it comes back."""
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
        """Follow each stretch from TOP to TOP, keeping apart those of other arcs or beginnings."""
        under_way: dict[int, dict[Any, float]] = defaultdict(lambda: defaultdict(float))
        whole: dict[tuple[int, tuple[int, ...], int], float] = defaultdict(float)
        rows = zip(
            self.likely.tolist(), self.shares.tolist(), self.posteriors.tolist(), strict=True
        )
        for step, share, posterior in rows:
            ways = under_way.get(step[FROM])
            if ways is None:
                ways, share = {(step[_AT], ()): posterior}, 1.0
            done = (step[_KIND], step[_PLACE]) == (moves.GRAMMAR, TOP)
            onwards = None if done else under_way[step[TO]]
            for (begin, arcs), mass in ways.items():
                if mass * share > _FAINT:
                    arcs += (step[BY],) * (step[BY] >= 0)
                    if onwards is None:
                        whole[begin, arcs, step[_AT] + (step[DONE] != moves.LEAVE)] += mass * share
                    else:
                        onwards[begin, arcs] += mass * share
        found: dict[tuple[str, int, int], float] = defaultdict(float)
        shapes = self.fitted.design.automaton.shapes
        for (begin, arcs, end), mass in whole.items():
            if arcs and arcs not in shapes:
                nodes = (it for node in self._fresh(arcs, 0) for it, _ in node.walk() if it.label)
                shapes[arcs] = [(it.symbol, it.begin, it.end) for it in nodes]
            for symbol, low, high in shapes[arcs] if arcs else [(MOTIF, 0, end - begin)]:
                found[symbol, begin + low, begin + high] += mass
        return found

    def spans(self) -> Iterator[Span]:
        return ((*span, posterior) for span, posterior in self._spans.items())

    def tree(self, rank: int) -> Node:
        ground, path = self.fitted.design.automaton.ground, self.paths[rank]
        root = Node(ground.names[ground.grammar.start], "", 0, len(self.melody))
        homes = np.flatnonzero((path[:, _KIND] == moves.GRAMMAR) & (path[:, _PLACE] == TOP))
        for steps in np.split(path, homes[:-1] + 1):
            begin, is_fresh = int(steps[0, _AT]), steps[0, DONE] == moves.ARC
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
        """Named after the notes that it copies. Inside it is the grammar's own best reading."""
        copied, (kind, place, shift) = (
            steps[steps[:, DONE] != moves.LEAVE],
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
            f"{_DEPARTURES[it[DONE]]} {it[_AT] + 2}" for it in copied if it[DONE] in _DEPARTURES
        ]
        label = f"{name}{low}-{high}" + f" {shift:+}" * bool(shift) + " varied" * bool(notes)
        reads = np.append(np.diff(self.melody.pitches), LAST)[begin:end]
        node = Node(MOTIF, label, begin, end, draws=tuple(notes))
        for arcs in self.fitted.design.automaton.best_arcs(self.arcs, reads):
            node.children += self._fresh(arcs, begin)
            begin += len(arcs)
        return node
