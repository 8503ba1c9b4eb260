import itertools
import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import gammaln

from melogram import runtime
from melogram.inference import forest, learning, structure, termination, viable
from melogram.inference.estimates import Estimator
from melogram.inference.forest import Forest
from melogram.inference.grammar import NONE
from melogram.inference.prediction import Predictor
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


def learn(grammar, sentences, alpha=1.0, method="vb", **options):
    prior = np.full(grammar.switches.parameters, alpha)
    estimator = Estimator(grammar.switches, prior, prior * np.nan, method)
    return learning.learn(Forest(grammar, sentences, np.ones(len(sentences))), estimator, **options)


@given(
    grammars(),
    st.sampled_from([("vb", 0.05), ("vb", 1.0), ("map", 2.0), ("em", 1.0), ("viterbi", 1.5)]),
)
def test_a_plain_step_never_raises_the_objective_and_learning_beats_many(grammar, setting):
    method, alpha = setting
    sentences = [words for words in SHORT if derivations(grammar, words)]
    assume(len(sentences) > 1)
    fit = learn(grammar, sentences, alpha, method)
    assert fit.converged
    assert all(later <= earlier for earlier, later in itertools.pairwise(fit.history))
    # No code for N different sentences takes less than N log N.
    assert fit.objective >= len(sentences) * math.log(len(sentences)) - 1e-9

    prior = np.full(grammar.switches.parameters, alpha)
    estimator = Estimator(grammar.switches, prior, prior * np.nan, method)
    objective = learning._Objective(Forest(grammar, sentences, np.ones(len(sentences))), estimator)
    point = objective(np.ones(len(prior)))
    for _ in range(10):
        point, before = objective(point.expected), point.energy
        assert point.energy <= before + 1e-9


def test_free_energy_bounds_the_exact_evidence():
    grammar = build([(2, 2, 2), (2, 0, 2), (2, 0, NONE)], 3)
    words = np.zeros(6, np.int64)
    counts = np.array([np.bincount(rules, minlength=3) for rules in derivations(grammar, words)])
    each = gammaln(1 + counts).sum(axis=1) + gammaln(3) - gammaln(3 + counts.sum(axis=1))
    assert -np.logaddexp.reduce(each) <= learn(grammar, [words]).objective <= -each.max() + 1e-6


def test_running_out_of_passes_is_not_convergence():
    grammar = build([(2, 2, 2), (2, 0, 2), (2, 0, NONE)], 3)
    assert not learn(grammar, [np.zeros(9, np.int64)], max_passes=3).converged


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
def test_a_prefix_is_viable_just_if_it_has_some_probability(grammar):
    predictor = Predictor(grammar, random_weights(grammar, 0))
    for words in SHORT:
        chances = predictor.next_words(words)[np.arange(len(words)), words]
        assert viable.viable_length(grammar, words) == np.count_nonzero(chances)


@given(grammars(), st.integers(0, 99))
def test_predictions_multiply_to_the_probability_given_that_a_derivation_ends(grammar, seed):
    weights = random_weights(grammar, seed)
    predictor = Predictor(grammar, weights)
    total = termination.termination_probability(grammar, weights)[grammar.start]
    for words in SHORT:
        table = predictor.next_words(words)
        chances = table[np.arange(len(table)), np.append(words, -1)]
        expected = expectation(grammar, words, weights)[0] / total
        assert chances.prod() == pytest.approx(expected, rel=1e-6, abs=1e-12)
        assert table.sum(axis=1)[: 1 + np.count_nonzero(chances[:-1])] == pytest.approx(1)


@pytest.mark.parametrize("fork", [0.2, 0.5, 0.75])
def test_the_termination_probability_has_its_closed_form(fork):
    probability = termination.termination_probability(CATALAN, np.array([1 - fork, fork]))[2]
    assert probability == pytest.approx(min(1, (1 - fork) / fork), abs=1e-7)


def test_where_a_sentence_stops_being_derivable():
    # a^n b^n
    grammar = build([(2, 0, 3), (3, 2, 1), (2, NONE, NONE)], 4)
    lengths = {"aabb": 4, "aab": 3, "b": 0, "aabbb": 4, "aaba": 3}
    for text, length in lengths.items():
        assert viable.viable_length(grammar, np.array(["ab".index(c) for c in text])) == length
