"""Sequitur's grammars expand to their strings, and keep its two invariants."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from melogram.slg.sequitur import sequitur
from melogram.slg.text import Text


def grammar_of(*strings):
    return sequitur(Text.of([np.array(string, np.int64) for string in strings]))


def repeated_digrams(grammar):
    places = defaultdict(list)
    for body in range(grammar.strings + grammar.rules):
        for at, digram in enumerate(pairwise(grammar.body(body).tolist()), grammar.first[body]):
            places[digram].append(at)
    return [digram for digram, found in places.items() if found[-1] - found[0] > 1]


@settings(max_examples=500)
@given(st.lists(st.lists(st.integers(0, 2), max_size=60), min_size=1, max_size=3))
def test_a_grammar_expands_to_its_strings_and_keeps_both_invariants(strings):
    grammar = grammar_of(*strings)
    assert [string.tolist() for string in grammar.expand()] == strings
    assert not repeated_digrams(grammar)
    assert (grammar.uses[len(grammar.alphabet) :] >= 2).all()


def test_the_invariants_hold_for_a_whole_corpus(chorales):
    strings = [np.diff(piece.melody.pitches).tolist() for piece in chorales]
    grammar = grammar_of(*strings)
    assert [string.tolist() for string in grammar.expand()] == strings
    assert not repeated_digrams(grammar)
    assert grammar.uses[len(grammar.alphabet) :].min() == 2


def test_a_rule_that_is_used_once_is_taken_apart():
    """abcdbcabcd gives S -> A B A, A -> a B d and B -> b c: the rule for a B has gone."""
    grammar = grammar_of(list(b"abcdbcabcd"))
    assert {bytes(word) for word in grammar.words()[1:]} == {b"abcd", b"bc"}
    assert len(grammar.body(0)) == 3
