"""Every derivation of a sentence, listed one by one; and random grammars to list them for."""

import functools
import math

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from melogram.arrays import offsets
from melogram.inference import structure
from melogram.inference.grammar import NONE, Grammar, Switches

TERMINALS = 2


def build(rules, symbols, terminals=TERMINALS):
    """A grammar from (head, left, right) triples, with one switch for each head."""
    head, left, right = np.array(sorted(rules), np.int64).reshape(-1, 3).T.copy()
    first = offsets(np.unique(head, return_counts=True)[1])
    switches = Switches(first, np.arange(len(head)), np.full(len(head), NONE))
    return Grammar(terminals, symbols, terminals, head, left, right, switches)


@st.composite
def grammars(draw, right_linear=False):
    """Small grammars with empty rules, chains, left recursion and twin rules, but no cycle."""
    symbols = TERMINALS + draw(st.integers(1, 3))
    anything, nonterminal = st.integers(0, symbols - 1), st.integers(TERMINALS, symbols - 1)
    terminal = st.integers(0, TERMINALS - 1)
    pair = st.tuples(terminal, nonterminal) if right_linear else st.tuples(anything, anything)
    body = pair | pair.map(tuple) | st.tuples(anything | st.just(NONE), st.just(NONE))
    rules = [
        (head, *children)
        for head in range(TERMINALS, symbols)
        for children in [(draw(terminal), NONE), *draw(st.lists(body, min_size=1, max_size=4))]
    ]
    grammar = build(rules, symbols)
    try:
        structure.ranks(grammar)
    except structure.CycleError:
        assume(False)
    return grammar


def random_weights(grammar, seed):
    """A probability for each rule."""
    draws = np.random.default_rng(seed).uniform(0.1, 1, grammar.switches.parameters)
    return grammar.switches.rule_weights(grammar.switches.normalised(draws))


def derivations(grammar, words):
    """Each derivation, as its rules from top to bottom and left to right."""
    words, empty = tuple(words), structure.nullable(grammar)

    @functools.cache
    def derive(symbol, span):
        if symbol < grammar.terminals:
            return [()] if span == (() if symbol == NONE else (symbol,)) else []
        return [
            (rule, *first, *second)
            for rule in np.flatnonzero(grammar.head == symbol).tolist()
            for left, right in [(int(grammar.left[rule]), int(grammar.right[rule]))]
            for cut in range(0 if empty[left] else 1, len(span) + (1 if empty[right] else 0))
            for first in derive(left, span[:cut])
            for second in derive(right, span[cut:])
        ]

    return derive(grammar.start, words)


def expectation(grammar, words, weights):
    """A sentence's probability, and each rule's expected count."""
    counts, total = np.zeros(grammar.rules), 0.0
    for rules in derivations(grammar, words):
        probability = math.prod(weights[rule] for rule in rules)
        total += probability
        np.add.at(counts, list(rules), probability)
    return total, counts / (total or 1)
