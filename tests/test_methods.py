"""Every way of compressing a text."""

import _thread
import itertools
import math
import threading
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import melogram as mg
from melogram.slg import baselines, code
from melogram.slg.census import census
from melogram.slg.matching import Allowed, find_matches
from melogram.slg.methods import METHODS, Search
from melogram.slg.transforms import ARGUMENTS, Transform
from oracles.plain_zz import all_repeats, smallest_size
from oracles.range_coding import Decoder, Encoder, receive
from oracles.strings import inputs, strings_of, text_of

PACKERS = ("lzw", "bwt", "gzip", "xz")
EVERY_KIND = frozenset(ARGUMENTS) - {"own"}
THEME = [60, 62, 64, 65, 67, 72, 71, 69, 62, 64, 60, 67]
short = st.lists(st.lists(st.integers(0, 1), min_size=4, max_size=14), min_size=1, max_size=1)
changes = st.sampled_from(
    [
        Transform(parts)
        for parts in (
            (("translate", 5),),
            (("reverse",),),
            (("reflect", 127),),
            (("reverse",), ("translate", -2)),
            (("mode", 0, 5),),
            (("substitute", 3, 90),),
            (("insert", 5, 91),),
            (("delete", 4),),
        )
    ]
)
variations = st.lists(st.tuples(changes, st.integers(0, 3)), min_size=1, max_size=6).map(
    lambda picks: [THEME + [it for by, cut in picks for it in by(THEME)[cut:]]]
)


def check(found, strings):
    grammar = found.grammar
    assert [string.tolist() for string in grammar.expand()] == strings
    channel = Encoder()
    code.send(channel, grammar)
    stream = channel.finish()
    assert receive(Decoder(stream), len(strings)) == grammar
    assert -8 <= 8 * len(stream) - found.bits <= 64
    assert code.bits_by_string(grammar).sum() == pytest.approx(found.bits)


@pytest.mark.parametrize("method", sorted(METHODS.keys() - PACKERS))
@settings(max_examples=40)
@given(strings=inputs)
def test_a_grammar_expands_to_its_input_and_its_code_decodes(method, strings):
    assume(method != "exact" or sum(map(len, strings)) < 40)
    check(Search(method)(text_of(strings)), strings)


@pytest.mark.parametrize("method", ["anneal", "zz"])
@settings(max_examples=20)
@given(strings=variations | inputs)
def test_so_does_one_with_transforms_which_is_never_larger(method, strings):
    assume(method == "anneal" or sum(map(len, strings)) < 60)
    found = Search(method, Allowed(EVERY_KIND), effort=0.3)(text_of(strings))
    check(found, strings)
    assert found.size <= Search(method, effort=0.3)(text_of(strings)).size


@given(
    variations | inputs, st.sampled_from([Allowed(EVERY_KIND), Allowed(EVERY_KIND - {"mode"}, 12)])
)
def test_every_match_is_true(strings, allowed):
    strings = [[it % (allowed.modulus or 999) for it in string] for string in strings]
    text = text_of(strings)
    repeats, _, transforms, links = find_matches(text, allowed)

    def word(candidate):
        places = repeats.places[repeats.low[candidate] : repeats.high[candidate]]
        (found,) = {tuple(text.letters[it : it + repeats.length[candidate]]) for it in places}
        return text.alphabet[list(found)].tolist()

    for source, transform, image in links[:: 1 + len(links) // 200]:
        assert transforms[transform](word(source)) == word(image)


@given(changes)
def test_each_kind_of_transform_is_found(change):
    themes = [
        THEME,
        THEME[::2] + THEME[1::2],
        THEME[4:] + THEME[:4][::-1],
        THEME[1::2] + THEME[::2],
    ]
    strings = [it for theme in themes for it in (theme, change(theme))]
    grammar = Search(allowed=Allowed(frozenset(change.kinds)))(text_of(strings)).grammar
    assert grammar.size < Search()(text_of(strings)).size
    assert set(change.kinds) <= {kind for it in grammar.transforms for kind in it.kinds}


def sizes_of_all_sets(strings):
    text = text_of(strings)
    useful = [
        word
        for word, at in all_repeats(text.letters.tolist()).items()
        if (len(at) - 1) * (len(word) - 1) > 2
    ]
    assume(len(useful) <= 11)
    sets = (
        frozenset(it) for n in range(len(useful) + 1) for it in itertools.combinations(useful, n)
    )
    return useful, {it: smallest_size(strings_of(text), it) for it in sets}


@settings(max_examples=40)
@given(short)
def test_exact_and_the_census_agree_with_brute_force(strings):
    useful, sizes = sizes_of_all_sets(strings)
    found = Search("exact")(text_of(strings))
    assert found.size == found.lower_bound == min(sizes.values()) == Search()(text_of(strings)).size
    reached, optima = {frozenset()}, Counter()
    for rules in sorted(sizes, key=sizes.get, reverse=True):
        better = {it for word in useful if sizes[it := rules ^ {word}] < sizes[rules]}
        if rules in reached:
            reached |= better
            optima[sizes[rules]] += not better
    assert census(text_of(strings)) == +optima


@given(inputs)
def test_the_default_is_never_larger_than_irr_mc(strings):
    assert Search(effort=0.01)(text_of(strings)).size <= Search("irr-mc")(text_of(strings)).size


@pytest.mark.parametrize("method", ["irr-mc", "irr-ml", "irr-mf"])
@given(strings=inputs)
def test_irr_ends_when_no_replacement_gains(method, strings):
    grammar = Search(method)(text_of(strings)).grammar
    bodies = [[*grammar.body(it).tolist(), -1 - it] for it in range(len(grammar.first) - 1)]
    for word, places in all_repeats(list(itertools.chain(*bodies))).items():
        apart, free = 0, 0
        for place in places:
            if place >= free:
                apart, free = apart + 1, place + len(word)
        assert (apart - 1) * (len(word) - 1) <= 2


@pytest.mark.parametrize(
    ("pieces", "word", "winners"),
    [
        (["abcdefghij", "abcdefg"] + ["ghij"] * 5, "abcdefg", {"ml"}),
        (["abcdez"] * 2 + ["abcde"] * 2 + ["ez"] * 4, "abcde", {"ml", "mc"}),
        (["abcdez"] * 2 + ["abcde"] + ["ez"] * 3, "ez", {"mf"}),
    ],
)
def test_each_score_takes_its_own_side_where_two_repeats_overlap(pieces, word, winners):
    text = b"".join(piece.encode() + bytes([128 + at]) for at, piece in enumerate(pieces))
    found = {it: mg.compress_bytes(text, method=f"irr-{it}") for it in ("ml", "mf", "mc")}
    words = {it: [bytes(each.expand(rule)) for rule in each.names] for it, each in found.items()}
    assert {it for it in words if word.encode() in words[it]} == winners


def test_the_worked_examples_of_the_thesis():
    for method in ("zz", "irr-mc", "anneal"):
        found = mg.compress_bytes(b"abcabcdbcebc", method=method)
        assert (found.size, found.rules["R1"]) == (12, list(b"bc"))
    mice = mg.compress_bytes(b"FEDFEDAGGFAGGFADDCBCDAAADDDCBCDAAADDCBCDAAAGFED", method="exact")
    assert mice.size == mice.lower_bound == 31
    example = b"abcdabcddcbaefghefghhgfe"
    assert mg.compress_bytes(example, method="zz").size == 23
    assert mg.compress_bytes(example, method="zz-nested", transforms=["reverse"]).size == 21
    assert mg.compress_bytes(example, transforms=True).size == 19
    vector = [0, 0, 0, -2, 1, 1, 1, -4, 1, 2, 0, 0, -1, 1, 0, 1, 0, 0, 0, 1, 0]
    assert len(baselines.lzw_codes(text_of([vector]))) == 15


@given(inputs)
def test_lzw_and_bwt_can_be_undone(strings):
    text = text_of(strings)
    words, codes, undone = (
        [[it] for it in range(len(text.alphabet) + 1)],
        baselines.lzw_codes(text),
        [],
    )
    for before, code_ in zip([None, *codes], codes, strict=False):
        if before is not None:
            words.append(
                words[before] + (words[code_] if code_ < len(words) else words[before])[:1]
            )
        undone += words[code_]
    assert undone == baselines.flat(text).tolist()
    assert baselines.lzw(text)[1] >= sum(
        math.log2(len(text.alphabet) + 1 + it) for it in range(len(codes))
    )

    last = np.repeat(*baselines.bwt_runs(text))
    order, row, undone = np.argsort(last, kind="stable"), int(last.argmin()), []
    for _ in range(len(last) - 1):
        row = order[row]
        undone.append(last[row] - 1)
    assert undone == baselines.flat(text).tolist()


def test_exact_gives_a_true_bound_when_its_budget_ends(chorales):
    piece = chorales["bwv270"]
    hurried, proved = (mg.compress(piece, method="exact", effort=it) for it in (0.001, 100))
    assert hurried.lower_bound <= proved.lower_bound == proved.size <= hurried.size


def test_the_baselines_have_rows_in_compare(chorales):
    bits = (
        mg.compare(chorales, ["slg", "slg:method=irr-mc", "sequitur", *PACKERS])
        .set_index("model")
        .bits_per_note
    )
    assert bits.idxmin() == "slg"
    assert bits["slg"] < 2.85 and bits.max() < 5


def test_effort_and_seed_fix_the_result(chorales):
    def rules(**options):
        return mg.compress(chorales[:6], together=True, **options).rules

    assert rules(effort=0.1, jobs=1) == rules(effort=0.1, jobs=2) != rules(effort=0.1, seed=1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("data", [b"", b"a"])
def test_next_to_nothing(method, data):
    found = mg.compress_bytes(data, method=method, transforms=method in ("anneal", "zz"))
    assert found.length == len(data)
    assert method in PACKERS or found.size == len(data) + 1


def test_a_long_run_and_a_long_section_written_twice():
    assert mg.compress_bytes(bytes(100_000), effort=0.1).size < 55
    section = np.random.default_rng(0).integers(0, 200, 20_000, np.uint8).tobytes()
    assert mg.compress_bytes(section * 2, effort=0.1).size <= 20_004


def test_input_past_a_limit_is_refused():
    for size, options in (
        (2_000_001, {}),
        (60_000, {"transforms": True}),
        (5000, {"method": "exact"}),
    ):
        with pytest.raises(mg.LimitError):
            mg.compress_bytes(bytes(size), effort=0.01, **options)


def test_ctrl_c_does_not_wait_for_the_solver(monkeypatch):
    released, finished = threading.Event(), threading.Event()

    def solver(*_, **__):
        _thread.interrupt_main()
        released.wait(30)
        finished.set()

    monkeypatch.setattr("scipy.optimize.milp", solver)
    with pytest.raises(KeyboardInterrupt):
        mg.compress([60, 62, 64] * 4, method="exact")
    assert not finished.is_set()
    released.set()
