"""Enumeration, the compiled route and the tabled route, on grammar files."""

import itertools
import math
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import melogram as mg
from melogram.inference.grammar import NONE
from melogram.models.message import Message
from melogram.tasks.session import corpus_of
from oracles.enumeration import derivations, expectation, grammars, random_weights

ROUTES = ("auto", "tabled")
SHORT = [list(it) for n in range(1, 5) for it in itertools.product((0, 1), repeat=n)]
ANBN = """:- viewpoint(symbols).
ab :: stop ==> [a, b].
ab :: recurse ==> [a], ab, [b].
"""
ANBNCN = """:- viewpoint(symbols).
abc :: only ==> ab(N), c(N).
ab(zero) :: stop ==> nil.
ab(succ(N)) :: recurse ==> +a, ab(N), +b.
c(zero) :: none ==> nil.
c(succ(N)) :: more ==> +c, c(N).
"""


def prolog(grammar):
    def item(symbol):
        return "nil" if symbol == NONE else f"+{symbol}" if symbol < 2 else f"n{symbol}"

    rules = enumerate(zip(grammar.head, grammar.left, grammar.right, strict=True))
    lines = (f"n{head} :: r{at} ==> {item(a)}, {item(b)}.\n" for at, (head, a, b) in rules)
    return ":- viewpoint(symbols).\n" + "".join(lines)


def with_weights(grammar, weights, route):
    reachable = {grammar.start}
    for _ in range(grammar.symbols):
        used = np.isin(grammar.head, list(reachable))
        reachable |= {it for it in (*grammar.left[used], *grammar.right[used]) if it >= 2}
    fixed = {f"n{head}": weights[grammar.head == head] for head in reachable}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "random.pl")
        path.write_text(prolog(grammar))
        return mg.fit(None, f"{path}:route={route}", fixed=fixed)


@pytest.mark.parametrize("route", ROUTES)
@settings(max_examples=30)
@given(grammar=grammars(), seed=st.integers(0, 99))
def test_a_route_agrees_with_enumeration(route, grammar, seed):
    weights = random_weights(grammar, seed)
    sentences = [words for words in SHORT if derivations(grammar, words)]
    assume(sentences)
    model = with_weights(grammar, weights, route)
    for words, parses in zip(sentences, model.parse_all(sentences, top=6), strict=True):
        listed = derivations(grammar, words)
        chances = np.sort([math.prod(weights[rule] for rule in rules) for rules in listed])[::-1]
        shares = chances / chances.sum()
        assert 2**parses.log2_probability == pytest.approx(chances.sum(), rel=1e-10)
        assert [2**it.log2_probability for it in parses] == pytest.approx(chances[:6], rel=1e-10)
        assert (parses.parses, parses.entropy) == (
            len(listed),
            pytest.approx(-(shares * np.log2(shares)).sum(), abs=1e-9),
        )
        assert parses[0].relative_probability == (
            pytest.approx(chances[0] / chances[6]) if len(listed) > 6 else None
        )

    found = Counter()
    message = Message.of(corpus_of(sentences, "top", model.fitted.encoding.link))
    for _, _, explained, rule_weights in model.fitted.posterior.batches(message):
        ground, by_rule = explained.ground, explained.explanation.expect(rule_weights)[1]
        counts = ground.grammar.switches.parameter_counts(by_rule)
        found.update(dict(zip(ground.values, counts, strict=True)))
    expected = sum(expectation(grammar, words, weights)[1] for words in sentences)
    assert [found.get(f"r{rule}", 0) for rule in range(grammar.rules)] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["gilbert2", "phmm:states=2,restarts=1", "ngram", "gilbert2tied"])
def test_both_routes_learn_the_same(chorales, name):
    tabled = name + (",route=tabled" if ":" in name else ":route=tabled")
    bits = mg.compare(chorales[:3], [name, tabled], unit="phrase", alpha=5).bits
    assert bits[0] == pytest.approx(bits[1], abs=0.01)


@pytest.mark.parametrize("name", ["p2gram", "phmm:states=3,restarts=1", "ngram:order=2"])
def test_both_routes_predict_the_same(chorales, name, tmp_path):
    model = mg.fit(chorales[:5], name, decay=0.9)
    model.save(tmp_path / "m.json")
    text = (
        (tmp_path / "m.json").read_text().replace('"options": {', '"options": {"route": "tabled", ')
    )
    (tmp_path / "m.json").write_text(text.replace(", }", "}"))
    tabled = mg.load_model(tmp_path / "m.json")
    assert tabled.fitted.posterior.explainer.ground is None
    columns = ["information", "entropy"]
    one, other = (it.surprise(chorales[7])[columns].to_numpy() for it in (model, tabled))
    assert one == pytest.approx(other)


def test_ngram_is_the_four_markov_models_and_goes_further(chorales):
    pairs = {"i1gram": "order=1", "i2gram": "order=2", "p2gram": "order=2,viewpoint=pitch"}
    names = [*pairs, *(f"ngram:{it}" for it in pairs.values()), "ngram:order=5"]
    bits = mg.compare(chorales[:40], names).set_index("model").bits
    assert all(bits[name] == pytest.approx(bits[f"ngram:{it}"]) for name, it in pairs.items())
    assert bits["ngram:order=5"] > bits["i2gram"]


def test_the_chapters_grammars(write):
    anbn, anbncn = (mg.fit(None, write("g.pl", text)) for text in (ANBN, ANBNCN))
    assert 2 ** anbn.parse(list("aabb")).log2_probability == pytest.approx(0.25)
    assert 2 ** anbncn.parse(list("aabbcc")).log2_probability == pytest.approx(1 / 8)
    assert anbncn.surprise(list("aabbcc")).information.tolist() == pytest.approx([1, 1, 1, 0, 0, 0])
    with pytest.raises(mg.GrammarError, match=r"symbol 6 \(b\)"):
        anbncn.parse(list("aabbcb"))
    with pytest.raises(mg.GrammarError, match="ends at symbol 5"):
        anbncn.parse(list("aabbc"))


@pytest.mark.parametrize("method", ["vb", "map", "em", "viterbi"])
@pytest.mark.parametrize("text", [ANBN, ANBNCN])
def test_learning_from_samples_recovers_the_switches(write, text, method):
    path = write("g.pl", text)
    samples = mg.fit(None, path, fixed={"ab": [0.3, 0.7]}).sample(1500, seed=1)
    assert all(len(set(Counter(string).values())) <= 1 for string in samples)
    table = mg.fit(samples, path, method=method).switches
    assert table.query("value == 'recurse'").probability.item() == pytest.approx(0.7, abs=0.02)


def test_an_ambiguous_grammar_is_recovered_from_its_samples():
    truth = {"s": [0.3, 0.7], "leap": np.exp(-np.abs(np.arange(-16, 17)) / 2)}
    truth["leap"] /= truth["leap"].sum()
    truth |= {"i(0)": [0.6, 0.1, 0.3], "i(3)": [0.5, 0.05, 0.4, 0.05]}
    truth |= {f"i({p})": [0.85, 0.05, 0.05, 0.05] for p in (-5, -4, -3, -2, 2, 4, 5)}
    truth |= {f"i({p})": [0.9, 0.05, 0.05] for p in range(-16, 17) if abs(p) > 5 or abs(p) == 1}
    samples = mg.fit(None, "gilbert2", fixed=truth).sample(6000, seed=2)
    learned = mg.fit(samples, "gilbert2").switches.groupby("switch").probability.agg(list)
    for name in ("s", "leap", "i(0)", "i(3)"):
        assert learned[name] == pytest.approx(truth[name], abs=0.06)


def test_a_users_symbols_stay_text(write):
    path = write(
        "g.pl",
        ":- viewpoint(symbols).\nvalues(v, X) :- alphabet(X).\n"
        "s :: end ==> nil.\ns :: go ==> X ~ v, +X, s.\n",
    )
    symbols = [
        "C7",
        "it's",
        "halt",
        "a b",
        "x\\y\n",
        "X",
        "[]",
        "♭",
        "end",
        -1,
        2.5,
        1e-7,
        ("V", -1),
        ("a,b", "c)"),
    ]
    for route in ROUTES:
        model = mg.fit(symbols, f"{path}:route={route}")
        assert set().union(*model.sample(60)) == set(symbols)
        assert model.surprise(symbols).information.tolist() == pytest.approx(
            [-math.log2(15 / 17 / 14)] * 14
        )
