"""Fitting, saving, sampling, surprise and held-out scores."""

import json
import math
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import melogram as mg

TUNES = [[60, 62, 64, 62, 60], [67, 65, 64], [60, 60, 62]]
EVERY = ["p1gram", "p2gram", "phmm:states=3", "i1gram", "i2gram", "gilbert2", "gilbert2tied"]
EVERY += ["gilbert2rhythm", "ngram:order=4", "ngram:viewpoint=duration,order=2", "slg"]


def probability(model, switch, value):
    return model.switches.set_index(["switch", "value"]).probability[switch, value]


@pytest.mark.parametrize(
    ("method", "expected"), [("vb", 5 / 90), ("map", 4 / 49), ("viterbi", 4 / 49), ("em", 3 / 8)]
)
def test_each_method_has_its_closed_form_on_an_unambiguous_grammar(method, expected):
    model = mg.fit(TUNES, "i1gram", method=method, alpha=2)
    assert probability(model, "interval", "2") == pytest.approx(expected)


def test_priors_by_switch_shaped_and_fixed():
    model = mg.fit(
        TUNES,
        "gilbert2:alpha.i(0)=7",
        alpha={"*": 2, "i": 3},
        decay={"leap": 0.5},
        fixed={"step": "uniform"},
    )
    prior = model.switches.set_index(["switch", "value"]).prior
    assert [prior[it] for it in [("s", "last"), ("i(2)", "rep"), ("i(0)", "rep")]] == [2, 3, 7]
    assert [prior["leap", it] for it in ("0", "-1", "3")] == [2, 1, 0.25]
    assert probability(model, "step", "2") == pytest.approx(1 / 9)


def test_a_model_with_every_switch_fixed_pays_just_its_log_probability():
    table = mg.compare(TUNES, "p1gram:fixed=uniform")
    assert table.bits[0] - table.side_bits[0] == pytest.approx(11 * math.log2(61) + 14)


def test_the_choice_from_a_grid_is_paid_for(chorales):
    singly = [mg.compare(chorales[:20], "i2gram", alpha=it).bits[0] for it in (0.01, 0.1, 1, 10)]
    row = mg.compare(chorales[:20], "i2gram:alpha=0.01/0.1/1/10").iloc[0]
    assert (row.bits, row.side_bits) == (pytest.approx(min(singly) + 2), 3)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("gilbert2:alpha.laep=1", "did you mean 'leap'"),
        ("gilbert2:alpha.i(99)=1", "unknown switch"),
        ("gilbert2:fixed.s=0.5/0.4", "sum to 1"),
        ("gilbert2:decay=2", "decay must be"),
        ("gilbert2:method=em", "not a code length"),
        ("gilbert2:method=map,alpha=0.5", "not a code length|1 or more"),
        ("gilbert2:fixed.s=1/0", "fixed at 0"),
        ("ngram:viewpoint=histogram", "for each note"),
    ],
)
def test_bad_settings(model, message):
    with pytest.raises(mg.MelogramError, match=message):
        mg.compare(TUNES, model)


def test_annealing_helps_an_hmm_on_average(chorales):
    def mean(anneal):
        fits = (mg.fit(chorales, "phmm", restarts=1, anneal=anneal, seed=it) for it in range(4))
        return np.mean([fit.training.length.bits for fit in fits])

    assert mean(True) < mean(False)


def test_a_larger_message_is_never_ranked_beside_pitches(chorales):
    with pytest.raises(mg.MelogramError, match="gilbert2rhythm codes duration and pitch"):
        mg.compare(TUNES, ["gilbert2", "gilbert2rhythm"])
    rivals = ["gilbert2rhythm", "ngram:order=1,viewpoint=pitch+duration"]
    assert len(mg.compare(chorales[:5], rivals)) == 2


@pytest.mark.parametrize("name", EVERY)
def test_every_model_is_saved_predicts_and_samples(chorales, name, tmp_path):
    model, unseen = mg.fit(chorales[:12], name), [chorales[50].phrases[0], [60, 90, 61]]
    model.save(tmp_path / "m.json")
    loaded = mg.load_model(tmp_path / "m.json")
    assert loaded.switches.equals(model.switches)
    assert loaded.training == model.training

    notes, bits = loaded.surprise(unseen), model.score(unseen).bits.tolist()
    totals = notes.groupby("piece", sort=False)[["information", "end_information"]].sum()
    assert totals.sum(axis=1).tolist() == pytest.approx(bits, rel=1e-9)
    assert model.score(unseen[0]).bits[0] == pytest.approx(bits[0])

    with warnings.catch_warnings(action="ignore"):
        few, more, other = (
            loaded.sample(2, seed=1),
            model.sample(3, seed=1),
            model.sample(2, seed=2),
        )
    shown = [[list(it) for it in some] for some in (few, more, other)]
    assert shown[0] == shown[1][:2] != shown[2]


@pytest.mark.parametrize(
    ("name", "bits"),
    [
        ("model-2", 35.425976),
        ("ppm-1", 21.188189),
        ("ppm-2", 21.188189),
        ("hybrid-1", 18.84386),
        ("hybrid-2", 18.84386),
        ("hybrid-3", 18.84386),
    ],
)
def test_a_saved_model_gives_the_bits_that_it_gave_when_it_was_written(name, bits):
    model = mg.load_model(Path(__file__).with_name("stored") / f"{name}.json")
    assert model.score([62, 64, 66, 64, 62, 62]).bits[0] == pytest.approx(bits)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "version 99"),
        ({"format": "x"}, "not a melogram model"),
        ({"openings": [1]}, "damaged"),
        ({"switches": [{}]}, "damaged"),
        ({"grammar": ":- shell(true)."}, "not allowed"),
    ],
)
def test_a_bad_model_file(write, change, message):
    stored = json.loads((Path(__file__).with_name("stored") / "model-2.json").read_text())
    with pytest.raises(mg.MelogramError, match=r"m\.json.*" + message):
        mg.load_model(write("m.json", json.dumps(stored | change)))


def test_an_improper_grammar_is_predicted_given_that_it_ends_and_its_cuts_are_counted():
    model = mg.fit(None, "gilbert2")
    with pytest.warns(mg.MelogramWarning, match=r"cut \d+ of") as caught:
        samples = model.sample(2000, max_notes=300)
    ends = 2000 / int(str(caught[0].message).split()[3])
    assert ends < 0.5
    # A melody of one note has the probability 0.25, and costs 7 bits for its pitch.
    single = 2 ** (7 - model.score([60]).bits[0])
    assert single == pytest.approx(0.25 / ends, rel=0.06)
    assert single == pytest.approx(Counter(map(len, samples))[1] / 2000, rel=0.06)


def test_surprise_of_a_bigram_by_hand():
    table = mg.surprise([60, 62, 60], "i2gram", train=TUNES)
    expected = [2.5 / 67, 4 / 5 * 2 / 44, 3 / 5 * 2 / 43]
    assert table.information.tolist() == pytest.approx(-np.log2(expected))
    assert table.end_information.tolist() == pytest.approx(
        [np.nan, np.nan, -math.log2(2 / 5)], nan_ok=True
    )
    idyom = mg.surprise([60], "i2gram", uniform=True, idyom=True)
    assert idyom["ic"].tolist() == idyom["information.content"].tolist() == [7]


def test_held_out_bits_are_those_of_the_fitted_model(chorales):
    train, test = chorales[:30], chorales[30:50]
    names = ["gilbert2", "p2gram", "slg"]
    table = mg.compare(train, names, test=test, group="none").set_index("model")
    for name in names:
        assert table.bits[name] - table.side_bits[name] == pytest.approx(
            mg.fit(train, name).score(test).bits.sum()
        )
    assert (table.low < table.bits_per_note).all() and (table.bits_per_note < table.high).all()
    assert table.difference.tolist() == pytest.approx(
        table.bits_per_note - table.bits_per_note.min()
    )
    assert (table.difference_low <= table.difference).all() and table.difference_high.iloc[0] == 0


def test_folds_split_by_piece(chorales):
    some = chorales[:8]
    row = mg.compare(some, "i2gram", folds=8, group="none", unit="phrase").iloc[0]
    others = ([it for it in some if it is not piece] for piece in some)
    bits = [
        mg.fit(rest, "i2gram", unit="phrase").score(piece).bits.sum()
        for rest, piece in zip(others, some, strict=True)
    ]
    assert row.bits - row.side_bits == pytest.approx(sum(bits))
    notes = mg.surprise(some, "i2gram", folds=8, group="none", unit="phrase")
    assert notes.information.sum() + notes.end_information.sum() == pytest.approx(sum(bits))
    assert notes.groupby("piece").note.max().to_dict() == {it.name: len(it.melody) for it in some}


def test_the_commands(cli, write, tmp_path):
    tunes = write(
        "t.csv", "piece,pitch\n" + "".join(f"{n},{p}\n" for n, it in enumerate(TUNES) for p in it)
    )
    saved = tmp_path / "m.json"
    assert cli("fit", tunes, "-m", "i2gram", "-o", saved, "--format", "json").rows[0]["switch"]
    rows = cli("surprise", tunes, "--params", saved, "--format", "json").rows
    assert [row["end_information"] is None for row in rows[:5]] == [True] * 4 + [False]
    drawn = cli("sample", "--params", saved, "-o", tmp_path / "s.musicxml", "--format", "json").rows
    assert mg.load(tmp_path / "s.musicxml")[0].pitches.tolist() == [row["pitch"] for row in drawn]
    assert cli("compare", tunes, "-m", "p1gram", "--folds", 3, "--format", "json").rows[0]["low"]
    assert cli("compare", tunes, "--folds", 4).status == 2
    assert cli("parse", tunes, "--params", saved, "--uniform").status == 2


def test_strings_of_symbols_on_the_command_line(cli, write):
    chords = write("chords.txt", "I IV V I\n\nI, vi, IV, V7, I\n")
    rows = cli("compare", chords, "-m", "ngram:viewpoint=symbols,order=2", "--format", "json").rows
    assert (rows[0]["notes"], rows[0]["pieces"]) == (9, 2)
