"""An elaboration grammar of bounded depth, as the finite automaton of its leftmost derivations."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Floats, Ints, offsets
from melogram.exceptions import GrammarError, LimitError
from melogram.inference.grammar import NONE
from melogram.models.encoding import END
from melogram.models.priors import bare_name
from melogram.pdcg.ground import Ground

MAX_ARCS = 200_000
# The state whose stack is the start symbol alone.
TOP = 0
TOP_LEVEL = "top_level"
# What an arc reads in place of an interval, on the last note.
LAST = 128
# The weight of an interval for which the grammar has no rule.
_FREE = 1e-3
_LONGEST_SPINE = 200

# A stack holds symbols, each with the number of elaborations above it.
_Stack = tuple[tuple[int, int], ...]


class Arcs(NamedTuple):
    """The automaton's arcs in bundles, each of which leaves one state and reads one interval.

    Attributes
    ----------
    bundles : (states + 1,)
        State `s` has the bundles `bundles[s]:bundles[s + 1]`.
    interval, total : (bundles,)
        The interval that each bundle reads, or LAST, and the sum of its arcs' weights.
    first : (bundles + 1,)
        Bundle `b` has the arcs `first[b]:first[b + 1]`.
    target, weight : (arcs,)
        The state that each arc leads to, and the product of its rules' probabilities.
    is_home : (states,)
        Marks the states in which motifs begin and end.
    onward : (states, 2 * LAST)
        The home that each home becomes when a motif moves by each interval, plus LAST.
    """

    bundles: Ints
    interval: Ints
    total: Floats
    first: Ints
    target: Ints
    weight: Floats
    is_home: Bools
    onward: Ints


@dataclass(frozen=True, eq=False)
class Automaton:
    """An automaton whose states are the stacks of a grammar's leftmost derivations.

    Arc `a` leaves the state `source[a]`, reads the interval `reads[a]`, and applies the ground
    rules `rules[starts[a]:starts[a + 1]]`.
    """

    ground: Ground
    source: Ints
    reads: Ints
    rules: Ints
    starts: Ints
    _arcs: Arcs
    _owner: Ints
    # Parsing caches here the constituents of each path of arcs from one home to the next.
    shapes: dict[tuple[int, ...], list[tuple[str, int, int]]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, ground: Ground, elaborations: Collection[str], depth: int, reused: str | None
    ) -> "Automaton":
        """Unfold a grammar, letting the rules labelled as `elaborations` nest `depth` deep.

        The homes are the states in which the nonterminal `reused` is all that is left to expand. An
        interval that no arc reads from a home or from TOP straight to a home gets an arc with no
        rules, which stays in its state. So every melody has a derivation.
        """
        stacks: list[_Stack] = [((ground.grammar.start, 0),)]
        arcs = list(islice(_arcs(ground, elaborations, depth, stacks), MAX_ARCS + 1))
        if len(arcs) > MAX_ARCS:
            raise LimitError(f"at depth {depth} its derivations take over {MAX_ARCS:,} steps")
        is_home = _homes(ground, stacks, reused, any(it[2] == TOP and it[1] != LAST for it in arcs))
        if reused and not any(is_home[target] and read != LAST for _, read, target, _ in arcs):
            raise GrammarError(f"it never comes back to {reused} alone, so no motif could begin")
        onward = np.repeat(np.arange(len(stacks))[:, None], 2 * LAST, axis=1)
        direct = set()
        for state, read, goal, _ in reversed(arcs):
            if is_home[goal] or read == LAST:
                direct.add((state, read))
                onward[state, (read + LAST) % (2 * LAST)] = goal
        for state in {TOP, *np.flatnonzero(is_home).tolist()}:
            missing = (it for it in range(1 - LAST, LAST + 1) if (state, it) not in direct)
            arcs += [(state, it, TOP if it == LAST else state, ()) for it in missing]
        arcs.sort()
        source, reads, target = np.array([arc[:3] for arc in arcs]).T.copy()
        first = np.flatnonzero(np.diff(source * 4 * LAST + reads, prepend=-LAST, append=-LAST))
        bundles = np.searchsorted(source[first[:-1]], np.arange(len(stacks) + 1))
        starts, blank = offsets([len(arc[3]) for arc in arcs]), np.zeros(0)
        rules = np.array([rule for arc in arcs for rule in arc[3]], np.int64)
        table = Arcs(bundles, reads[first[:-1]], blank, first, target, blank, is_home, onward)
        owner = np.repeat(np.arange(len(arcs)), np.diff(starts))
        return cls(ground, source, reads, rules, starts, table, owner)

    def weighted(self, probabilities: Floats) -> Arcs:
        """Weight the arcs, given the probability of each value of each switch."""
        by_rule = np.log(
            np.maximum(self.ground.grammar.switches.rule_weights(probabilities), 1e-30)
        )
        weight = np.exp(np.bincount(self._owner, by_rule[self.rules], len(self.source)))
        weight[self.starts[1:] == self.starts[:-1]] = _FREE
        total = np.add.reduceat(weight, self._arcs.first[:-1])
        return self._arcs._replace(total=total, weight=weight)

    def counts(self, uses: Floats) -> Floats:
        """Turn the expected uses of each arc into expected counts of each switch's values."""
        grammar = self.ground.grammar
        by_rule = np.bincount(self.rules, uses[self._owner], grammar.rules)
        return grammar.switches.parameter_counts(np.asarray(by_rule, np.float64))

    @property
    def is_at_rest(self) -> Bools:
        """Marks the homes and TOP, in which no constituent is under way."""
        return np.asarray(self._arcs.is_home | (np.arange(len(self._arcs.is_home)) == TOP))

    def best_arcs(self, arcs: Arcs, home: int, reads: Ints) -> list[tuple[int, ...]]:
        """Find the Viterbi path that reads some intervals from a home, split at each return."""
        scores, ways, at_rest = np.full(len(arcs.is_home), -np.inf), [], self.is_at_rest
        scores[home] = 0.0
        for read in reads.tolist():
            own = np.flatnonzero(self.reads == read)
            reached = scores[self.source[own]] + np.log(np.maximum(arcs.weight[own], 1e-300))
            scores, way = np.full_like(scores, -np.inf), np.zeros(len(scores), np.int64)
            np.maximum.at(scores, arcs.target[own], reached)
            winners = own[reached == scores[arcs.target[own]]]
            way[arcs.target[winners]] = winners
            ways.append(way)
        stretches, state = list[tuple[int, ...]](), np.where(at_rest, scores, -np.inf).argmax()
        for way in reversed(ways):
            later = () if at_rest[state] else stretches.pop()
            stretches.append((int(way[state]), *later))
            state = self.source[way[state]]
        return stretches[::-1]


def _homes(ground: Ground, stacks: list[_Stack], reused: str | None, recurs: bool) -> Bools:
    """Mark the stacks that are the nonterminal `reused` alone, outside any elaboration.

    TOP_LEVEL stands for the start symbol if that `recurs`, and otherwise for any nonterminal.
    """
    names = [bare_name(ground.names[it[0][0]]) if it == ((it[0][0], 0),) else "" for it in stacks]
    if reused not in (TOP_LEVEL, None):
        return np.array([it == reused for it in names])
    return np.array([at == TOP if recurs else bool(it) for at, it in enumerate(names)])


def _arcs(
    ground: Ground, elaborations: Collection[str], depth: int, stacks: list[_Stack]
) -> Iterator[tuple[int, int, int, tuple[int, ...]]]:
    """Yield each arc's source state, the interval that it reads, its target state and its rules.

    `stacks` begins with that of TOP, and gets the stack of each further state.
    """
    grammar, choices = ground.grammar, defaultdict(list)
    columns = (grammar.head, grammar.switches.label, grammar.left, grammar.right)
    for rule, (head, label, *body) in enumerate(zip(*(it.tolist() for it in columns), strict=True)):
        deeper = label != NONE and ground.values[label] in elaborations
        choices[head].append((rule, deeper, [it for it in body if it != NONE]))

    def leftmost(
        stack: _Stack, rules: tuple[int, ...]
    ) -> Iterator[tuple[int, _Stack, tuple[int, ...]]]:
        if len(rules) + len(stack) > _LONGEST_SPINE:
            raise GrammarError("it nests without end: declare its elaborations with role/2")
        for symbol, above in stack[:1]:
            if symbol < grammar.terminals:
                yield symbol, stack[1:], rules
            for rule, deeper, body in choices[symbol]:
                if above + deeper <= depth:
                    children = tuple((child, above + deeper) for child in body)
                    yield from leftmost(children + stack[1:], (*rules, rule))

    numbers = {stacks[TOP]: TOP}
    for source, stack in enumerate(stacks):
        for terminal, rest, rules in leftmost(stack, ()):
            word = ground.terminals[terminal]
            if word == END and not rest:
                yield source, LAST, TOP, rules
            elif isinstance(word, int) and abs(word) < LAST and rest:
                if numbers.setdefault(rest, len(stacks)) == len(stacks):
                    stacks.append(rest)
                yield source, word, numbers[rest], rules
