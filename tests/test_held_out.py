"""No score has seen its answers: variants, folds, default training, and later notes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melogram as mg
from melogram.tasks.held_out import splits as held_out
from melogram.tasks.held_out import variants

NUMERALS = [
    "I IV V I",
    "I vi ii6 V7 I",
    "I I6 IV V/V V I",
    "I viio6 I6 ii6/5 I64 V7 I",
    "I iii vi ii V I",
    "I V vi IV V7 I",
]
UNIGRAM = """
:- viewpoint(symbols).
values(c, ['I','I6',vi,iii,'V','V7',viio6,'I64','IV',ii,ii6,'V/V','ii6/5']).
s :: stop ==> nil.
s :: go ==> X ~ c, +X, s.
"""


def walk(seed, length=50):
    """A random tune, which is no variant of another seed's."""
    steps = np.random.default_rng(seed).choice([-5, -3, -2, -1, 0, 1, 2, 3, 4], length)
    return (np.cumsum(steps) % 36 + 50).tolist()


def information(source, model="ppm", **options):
    return mg.surprise(source, model, progress=False, **options)["information"].to_numpy()


@given(
    seed=st.integers(0, 10**6),
    start=st.integers(0, 25),
    shift=st.integers(-12, 12),
    changed=st.integers(0, 24),
    tied=st.lists(st.integers(0, 24), max_size=6),
)
def test_a_disguised_excerpt_is_found_and_no_other_tune(seed, start, shift, changed, tied):
    tunes = [walk([seed, it]) for it in range(5)]
    excerpt = np.array(tunes[3][start : start + 25]) + shift
    excerpt[changed] += 1
    excerpt = np.repeat(excerpt, 1 + np.bincount(tied, minlength=25))
    links = variants.between(mg.load(excerpt.tolist()), mg.load(tunes))
    assert set(links.other.tolist()) == {3}


def test_settings_of_one_hymn_tune_are_a_group(chorales):
    group = dict(zip(chorales.names, variants.groups(chorales.voice("top")).tolist(), strict=True))
    # The catalogue gives each of these sets one title.
    for numbers in ((256, 257, 258), (270, 271), (302, 303), (352, 353, 354), (428, 429, 430)):
        assert len({group[f"bwv{it}"] for it in numbers}) == 1
    assert len(set(group.values())) > 150


@pytest.mark.parametrize("reading", [{"repeats": "unfold"}, {"ties": "split", "chords": "spell"}])
def test_the_reading_options_hide_no_copy(write, reading):
    tune = "X:1\nL:1/8\nK:D\n|: DF[DA]F d2-dA | BG[CE]G AFDF |1 E4 :|2 D4 |: fd[df]a g2-ge | c4 :|"
    path = write("tune.abc", tune)
    plain, other = mg.load(path), mg.load(path, **reading)
    assert len(other[0]) > len(plain[0])
    assert variants.between(other, plain).other.tolist() == [0]


def test_a_long_trill_is_aligned_in_linear_time():
    trills = mg.load([[60, 62] * 50_000, [60, 62] * 49_000 + [70]])
    assert variants.groups(trills).tolist() == [0, 0]


def test_an_excerpt_costs_what_it_costs_in_the_whole_melody(chorales):
    whole = chorales["bwv300"].melody.pitches
    expected = information(whole.tolist())
    assert information(whole[:20].tolist()) == pytest.approx(expected[:20])
    assert information([*whole[:20].tolist(), *walk(1, 30)])[:20] == pytest.approx(expected[:20])
    assert information([*whole[:-1].tolist(), 60])[:-1] == pytest.approx(expected[:-1])
    assert information(whole.tolist(), train=chorales).mean() < expected.mean() - 0.5


def test_a_transposed_copy_is_left_out(chorales):
    whole = chorales["bwv300"].melody.pitches
    model = "ppm:long=interval,short=none"
    moved = information((whole + 3).tolist(), model)
    assert moved[1:] == pytest.approx(information(whole.tolist(), model)[1:], abs=1e-3)


def test_a_piece_has_the_same_figures_in_any_company(chorales):
    some = list(chorales[40:52])
    tables = [mg.surprise(it, "i2gram", progress=False) for it in (some, some[::-1], some[3:4])]
    own = [it[it["piece"] == some[3].name]["information"].tolist() for it in tables]
    assert own[0] == own[1] == own[2]


@given(seed=st.integers(0, 10**6), shift=st.integers(-5, 5), start=st.integers(0, 20))
def test_no_copy_is_in_a_training_set_and_a_stranger_gets_all_of_it(seed, shift, start):
    tunes = {f"t{it}": walk([seed, it]) for it in range(25)}
    tunes["copy"] = [it + shift for it in tunes["t7"][start:]]
    scored = mg.load({"known": tunes["t7"], "new": walk([seed, 99])})
    splits = held_out.apart(mg.load(tunes), scored)
    kept = {test[0].name: {it.name for it in train} for train, test in splits}
    assert kept["new"] == set(tunes)
    assert not {"t7", "copy"} & kept["known"] and len(kept["known"]) >= 21


@pytest.mark.parametrize("command", ["surprise", "parse", "errors", "analyse"])
def test_a_command_says_how_many_were_left_out(cli, write, chorales, command):
    pitches = chorales["bwv300"].melody.pitches[5:30] + 2
    outcome = cli(command, write("a.csv", "pitch\n" + "\n".join(map(str, pitches))))
    assert outcome.status == 0 and "Left out 1 of the" in outcome.err


def test_errors_cannot_copy_the_right_note_from_its_training(chorales):
    wrong = chorales["bwv300"].melody.pitches
    wrong[20] += 2
    others = [it for it in chorales[:9] if it.name != "bwv300"]
    with_copy, without = (
        mg.errors(wrong.tolist(), "ppm", train=it, top=5, progress=False)
        for it in ([*others, chorales["bwv300"]], others)
    )
    assert with_copy.equals(without)


def test_variants_stay_in_one_fold():
    tunes = [walk(it) for it in range(12)]
    pieces = mg.load([*tunes, *([pitch + 2 for pitch in it[3:]] for it in tunes)])
    for seed in range(5):
        splits = held_out.folds(pieces, 4, seed, "variants")
        for train, test in splits:
            places = {pieces.names.index(it.name) % 12 for it in test}
            assert (len(places), len(test), len(train)) == (3, 6, 18)
    grouped, plain = (
        mg.compare(pieces, "ppm", folds=4, group=it, progress=False)["bits"][0]
        for it in ("variants", "none")
    )
    assert plain < 0.8 * grouped


def test_the_plain_deal_and_the_deal_by_label():
    pieces = [replace(it, label="abc"[at % 3]) for at, it in enumerate(mg.load([walk(0)] * 9))]
    plain = np.random.default_rng(5).permutation(9) % 3
    for fold, (_, test) in enumerate(held_out.folds(pieces, 3, 5, "none")):
        assert test == [pieces[it] for it in np.flatnonzero(plain == fold)]
    labels = [{it.label for it in test} for _, test in held_out.folds(pieces, 3, 5, "label")]
    assert sorted(map(tuple, labels)) == [("a",), ("b",), ("c",)]
    with pytest.raises(mg.MelogramError, match=r"only 1 group.*--group none"):
        held_out.folds(pieces, 3, 5, "variants")
    with pytest.raises(mg.MelogramError, match="no piece has a label"):
        mg.compare([walk(0), walk(1)], "ppm", folds=2, group="label")


def test_a_test_set_has_no_copy_in_the_training():
    train, test = [walk(it) for it in range(6)], [walk(9)]
    with_copy, without = (
        mg.compare(it, "ppm", test=test)["bits"][0] for it in ([*train, walk(9)[5:]], train)
    )
    assert with_copy == without
    with pytest.raises(mg.MelogramError, match="nothing would be held out"):
        mg.compare(test, "ppm", test=test)


@pytest.mark.parametrize("model", ["slg", "sequitur", "lzw", "gzip", "ppm", "hybrid", "i2gram"])
def test_each_test_piece_is_scored_alone(chorales, model):
    def bits(test):
        row = mg.compare(chorales[:12], model, test=test, progress=False).iloc[0]
        return row["bits"] - row["side_bits"]

    tunes = [walk(1), walk(1)[2:], [60, 90, 60]]
    assert bits(tunes) == pytest.approx(sum(bits([it]) for it in tunes))


def test_the_report_trains_slg_like_the_other_models(chorales):
    piece, train = walk(0), chorales[30:60]
    bits = mg.analyse(piece, "gilbert2", train=train).note_bits().query("model == 'slg'")
    assert bits["information"].tolist() == pytest.approx(information(piece, "slg", train=train))


def test_held_out_symbols_are_not_spelled_out(write):
    models = ["ngram:viewpoint=symbols,order=1", str(write("unigram.pl", UNIGRAM))]
    table = mg.compare([it.split() for it in NUMERALS], models, folds=3)
    assert table["bits"][0] == pytest.approx(table["bits"][1])


@pytest.mark.parametrize(
    "model",
    [
        "i2gram",
        "p2gram",
        "gilbert2",
        "gilbert2rhythm",
        "slg",
        "ppm",
        "hybrid",
        "ngram:order=2,viewpoint=scale-degree",
        "ngram:order=2,viewpoint=diatonic-interval",
        "ngram:order=2,viewpoint=duration",
        "ngram:order=2,viewpoint=interval+duration",
        "ngram:order=2,route=tabled",
    ],
)
def test_nothing_after_a_note_changes_its_figures(chorales, model):
    """The endings change the key, and stretch the ranges and the alphabets."""
    fitted, random = mg.fit(chorales[:10], model, progress=False), np.random.default_rng(0)
    for _ in range(3):
        kept = int(random.integers(3, 12))
        opening = pd.DataFrame({"pitch": walk(random, kept), "duration": 1.0})
        far = pd.DataFrame({"pitch": [20, 110, *[61, 66, 70, 73] * 5], "duration": 7.0})
        melodies = [pd.concat([opening, it]) for it in (far, far[2:], opening)]
        tables = [fitted.surprise(it) for it in melodies]
        figures = [it[["information", "entropy"]].to_numpy()[:kept] for it in tables]
        assert figures[0] == pytest.approx(figures[2]) and figures[1] == pytest.approx(figures[2])
        total = tables[0]["information"].sum() + tables[0]["end_information"].sum()
        assert fitted.score(melodies[0])["bits"][0] == pytest.approx(total)


@pytest.mark.parametrize("model", ["ppm", "hybrid", "i2gram"])
def test_a_sample_begins_where_a_training_melody_began(chorales, model):
    train = chorales[:20].voice("top")
    firsts = {it.pitches[0] for it in mg.fit(train, model).sample(60)}
    assert len(firsts) > 3 and firsts <= {it.pitches[0] for it in train}
