import itertools
import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import gammaln

from melogram import runtime
from melogram.inference import forest, prefix, structure, variational
from melogram.inference.forest import Forest
from melogram.inference.grammar import NONE
from melogram.inference.trellis import Trellis
from oracles.enumeration import build, derivations, expectation, grammars, random_weights

SHORT = [np.array(it, np.int64) for n in range(5) for it in itertools.product((0, 1), repeat=n)]
# S -> S S | a
CATALAN = build([(2, 2, 2), (2, 0, NONE)], 3)


def check_against_enumeration(route, grammar, seed):
    weights, copies = random_weights(grammar, seed), 1.0 + np.arange(len(SHORT))
    expected = [expectation(grammar, words, weights) for words in SHORT]
    keep = [i for i, (p, _) in enumerate(expected) if p or route is Forest]
    logs, counts = route(grammar, [SHORT[i] for i in keep], copies[keep]).expect(weights)
    assert np.exp(logs) == pytest.approx([expected[i][0] for i in keep], rel=1e-10, abs=0)
    assert counts == pytest.approx(sum(copies[i] * expected[i][1] for i in keep), rel=1e-10)


@given(grammars(), st.integers(0, 99))
def test_forests_agree_with_enumeration(grammar, seed):
    check_against_enumeration(Forest, grammar, seed)


@given(grammars(right_linear=True), st.integers(0, 99))
def test_trellises_agree_with_enumeration(grammar, seed):
    check_against_enumeration(Trellis, grammar, seed)


@given(grammars(), st.sampled_from([0.05, 1.0]))
def test_free_energy_never_rises_and_is_at_least_the_best_likelihood(grammar, alpha):
    sentences = [words for words in SHORT if derivations(grammar, words)]
    assume(len(sentences) > 1)
    explanation = Forest(grammar, sentences, np.full(len(sentences), 3.0))
    prior = np.full(grammar.switches.parameters, alpha)
    fit = variational.learn(explanation, grammar.switches, prior)
    assert fit.converged
    assert all(later <= earlier for earlier, later in itertools.pairwise(fit.history))
    assert fit.free_energy >= 3 * len(sentences) * math.log(len(sentences))


def test_free_energy_bounds_the_exact_evidence():
    grammar = build([(2, 2, 2), (2, 0, 2), (2, 0, NONE)], 3)
    words = np.zeros(6, np.int64)
    counts = np.array([np.bincount(rules, minlength=3) for rules in derivations(grammar, words)])
    each = gammaln(1 + counts).sum(axis=1) + gammaln(3) - gammaln(3 + counts.sum(axis=1))
    fit = variational.learn(Forest(grammar, [words], np.ones(1)), grammar.switches, np.ones(3))
    assert -np.logaddexp.reduce(each) <= fit.free_energy <= -each.max() + 1e-6


def test_running_out_of_passes_is_not_convergence():
    grammar = build([(2, 2, 2), (2, 0, 2), (2, 0, NONE)], 3)
    explanation = Forest(grammar, [np.zeros(9, np.int64)], np.ones(1))
    assert not variational.learn(explanation, grammar.switches, np.ones(3), max_passes=3).converged


def test_a_probability_far_below_the_least_double():
    n, leaf, fork = 400, 1e-30, 1e-9
    logs, counts = Forest(CATALAN, [np.zeros(n, np.int64)], np.ones(1)).expect(
        np.array([leaf, fork])
    )
    trees = math.log(math.comb(2 * n - 2, n - 1) // n)
    assert logs[0] == pytest.approx(
        trees + n * math.log(leaf) + (n - 1) * math.log(fork), rel=1e-12
    )
    assert counts == pytest.approx([n, n - 1], rel=1e-9)


def test_a_trellis_whose_states_drift_far_apart():
    # Two chains: one likes a, the other b. The one that wins is long the loser.
    chains = [(s, word, s) for s in (3, 4) for word in (0, 1)] + [(3, NONE, NONE), (4, NONE, NONE)]
    grammar = build([(2, 3, NONE), (2, 4, NONE), *chains], 5)
    weights = np.array([0.5, 0.5, 0.1, 0.899, 0.001, 0.1, 0.001, 0.899])
    words = np.repeat([0, 1], [300, 400])
    logs, _ = Trellis(grammar, [words], np.ones(1)).expect(weights)
    assert logs[0] == pytest.approx(math.log(0.05) + 300 * math.log(0.001) + 400 * math.log(0.899))


def test_forests_that_are_not_kept_and_other_cores_give_the_same(monkeypatch):
    sentences, weights = [np.zeros(n, np.int64) for n in range(90, 130)], np.array([0.6, 0.4])
    logs, counts = Forest(CATALAN, sentences, np.ones(40)).expect(weights)
    monkeypatch.setattr(forest, "KEPT_BYTES", 0)
    with runtime.running(3):
        again = Forest(CATALAN, sentences, np.ones(40))
        assert len(again.parts) > 3
        assert all(map(np.array_equal, again.expect(weights), (logs, counts)))


def test_a_cycle_is_named():
    grammar = build([(2, 3, 4), (3, 2, NONE), (3, 0, NONE), (4, NONE, NONE)], 5)
    with pytest.raises(structure.CycleError) as error:
        structure.ranks(grammar)
    assert set(error.value.symbols) == {2, 3}


@given(grammars())
def test_every_prefix_of_a_sentence_is_viable(grammar):
    for words in SHORT:
        viable = prefix.viable_length(grammar, words)
        longer = (
            [
                it
                for it in SHORT
                if len(it) > viable and (it[: viable + 1] == words[: viable + 1]).all()
            ]
            if viable < len(words)
            else []
        )
        assert not any(derivations(grammar, it) for it in longer)


def test_where_a_sentence_stops_being_derivable():
    # a^n b^n
    grammar = build([(2, 0, 3), (3, 2, 1), (2, NONE, NONE)], 4)
    lengths = {"aabb": 4, "aab": 3, "b": 0, "aabbb": 4, "aaba": 3}
    for text, length in lengths.items():
        assert prefix.viable_length(grammar, np.array(["ab".index(c) for c in text])) == length
