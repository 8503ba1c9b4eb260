"""Chord symbols and Roman numerals, through every model and command that takes them."""

import math

import numpy as np
import pytest

import melogram as mg

LINES = ["I IV V I", "I vi ii6 V7 I", "I I6 IV V/V V I", "I vi ii6 V7 I I vi ii6 V7 I"]
LEAD_SHEET = 'X:1\nM:2/4\nL:1/4\nK:C\n"C"CE|"F"FA|"G7"GB|"C"c2|"F"AF|"G7"DB,|"C"C2|\n'
CHORDS = ["C", "F", "G7", "C", "F", "G7", "C"]
UNIGRAM = "ngram:viewpoint=symbols,order=1"


@pytest.fixture
def numerals(write):
    return write("numerals.txt", "\n".join(LINES))


@pytest.mark.parametrize("held_out", [(), ("--folds", 2)])
def test_every_family_codes_the_same_symbols(cli, numerals, held_out):
    rows = cli("compare", numerals, *held_out, "--format", "json").rows
    assert {"ppm", "slg", UNIGRAM} < {row["model"] for row in rows}
    assert {(row["notes"], row["opening_bits"]) for row in rows} == {(25, 0)}
    # Each of 8 symbols has 2 bits for its kind, a length and its letters, after their number.
    words = set(" ".join(LINES).split())
    spelling = 7 + sum(2 + 2 * (len(it) + 1).bit_length() - 1 + 8 * len(it) for it in words)
    side = {row["model"]: row["side_bits"] for row in rows}
    assert side["ppm"] == side["slg"] == (0 if held_out else spelling)
    assert cli("compare", numerals, "-m", "gzip", "-m", "sequitur", *held_out).status == 0


def test_a_model_of_pitches_says_what_to_use(cli, numerals):
    for model in ("gilbert2", "hybrid"):
        assert "use ppm, slg or a grammar of symbols" in cli("compare", numerals, "-m", model).err
    assert "do not have the viewpoint" in cli("compare", numerals, "-m", "ppm:long=contour").err


@pytest.mark.parametrize("name", ["ppm", "slg"])
def test_the_next_symbols_have_probabilities_that_sum_to_one(numerals, name, tmp_path):
    mg.fit(numerals, name).save(tmp_path / "model.json")
    model, words = mg.load_model(tmp_path / "model.json"), sorted(set(" ".join(LINES).split()))
    table = model.surprise([["I", "vi", word] for word in words]).query("note == 3")
    ending = model.surprise(["I", "vi"])["end_information"].iloc[-1]
    assert np.exp2(-table["information"]).sum() + 2**-ending == pytest.approx(1)
    assert table["symbol"][table["information"].idxmin()] == "ii6"
    assert {word for it in model.sample(20) for word in it} <= set(words)


@pytest.mark.parametrize("name", ["ppm", "slg"])
def test_a_new_symbol_changes_no_figure_before_it(numerals, name):
    model = mg.fit(numerals, name)
    short, long = (model.surprise(["I", "N6", *more])["information"] for more in ([], ["It6"]))
    assert long[:2].tolist() == pytest.approx(short.tolist()) and math.isfinite(long[2])


def test_ppm_takes_more_symbols_than_there_are_pitches():
    cycle = [f"V{number}" for number in range(400)]
    table = mg.surprise(cycle[300:310], "ppm", train=[cycle] * 3)
    assert table["information"][0] > 6 and table["information"][5:].max() < 0.2


def test_symbols_are_compressed(cli, numerals, write):
    found = mg.compress(numerals)[3]
    assert found.expand() == [LINES[3].split()] and found.rules["S"] == ["R1", "R1"]
    for options in (("--voice", "chords"), ("--viewpoint", "chord")):
        (row,) = cli("compress", write("song.abc", LEAD_SHEET), *options, "--format", "json").rows
        assert row["length"] == len(CHORDS)
    linked = mg.symbols(write("song.abc", LEAD_SHEET), "chord+duration")["symbol"]
    assert linked.tolist() == [(chord, 2) for chord in CHORDS]


def test_an_experiment_on_symbols(numerals, write, tmp_path):
    grids = {
        "compare": {"corpus": numerals, "model": ["ppm", "slg", UNIGRAM]},
        "compress": {"corpus": write("song.abc", LEAD_SHEET), "voice": "chords"},
    }
    for _ in range(2):
        found = mg.run(grids, tmp_path / "out", jobs=1)
        expected = mg.compare(numerals, grids["compare"]["model"])["bits"]
        assert sorted(found["compare"]["bits"]) == pytest.approx(expected.tolist())
        assert found["compress"]["length"][0] == len(CHORDS)
        # A job that was kept must not serve other symbols in the same places.
        numerals.write_text(numerals.read_text().replace("V/V", "V7/IV"))


def test_trees_and_rules_are_drawn_over_symbols(cli, numerals, tmp_path):
    for command in (("parse", "-m", "slg", "--train", numerals), ("compress",)):
        figure = tmp_path / f"{command[0]}.svg"
        assert cli(*command, f"{numerals}:numerals-4", "--figure", figure).status == 0
        assert figure.stat().st_size > 5000
    picture = mg.load(["I", "<b>V", "I"])[0]._repr_svg_()
    assert picture.count(">I<") == 2 and "&lt;b&gt;V" in picture


def test_surprise_has_the_onsets_in_seconds(write):
    tune = write("tune.abc", "X:1\nL:1/4\nQ:1/4=120\nK:C\nC D2 E|\n")
    assert mg.surprise(tune, "ppm", uniform=True)["seconds"].tolist() == [0, 0.5, 1.5]
