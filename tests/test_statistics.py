"""An experiment's values, intervals and charts, and the index of a corpus report."""

import re

import numpy as np
import pytest
from scipy import stats

import melogram as mg
from melogram.experiments import summary as results
from melogram.tasks.report import page as report


def bootstrapped(statistic, *columns):
    """SciPy's paired percentile interval."""
    found = stats.bootstrap(
        [np.asarray(it, float) for it in columns], statistic, paired=True, method="percentile"
    )
    return tuple(found.confidence_interval)


def rate(amounts, sizes, axis=-1):
    return amounts.sum(axis) / sizes.sum(axis)


def check_intervals(table, pieces, amount, size):
    """`pieces` has each row's pieces. Two bootstraps agree within a tenth of an interval."""
    columns = [(it[amount], it[size]) for it in pieces]
    for row, own in zip(table.itertuples(), columns, strict=True):
        assert row.value == pytest.approx(own[0].sum() / own[1].sum())
        expected = bootstrapped(rate, *own)
        assert (row.low, row.high) == pytest.approx(expected, abs=0.1 * np.ptp(expected))
    expected = bootstrapped(
        lambda a, b, c, d, axis: rate(a, b, axis) - rate(c, d, axis), *columns[1], *columns[0]
    )
    found = table.loc[1, ["difference_low", "difference_high"]].tolist()
    assert found == pytest.approx(expected, abs=0.1 * np.ptp(expected))


def test_each_setting_is_divided_by_its_own_lengths(tmp_path):
    grid = {"corpus": "chorales185", "viewpoint": ["pitch", "interval"], "method": "irr-mc"}
    found = mg.run({"compress": grid}, tmp_path, jobs=1)
    table, pieces = found["differences"], found["compress-pieces"]
    own = [pieces[pieces["viewpoint"] == it] for it in table["setting"]]
    check_intervals(table, own, "size", "length")


def test_the_table_follows_the_measure(tmp_path):
    """By phrase, the first pitches cost the model of intervals so much that it changes places."""
    grid = {"corpus": "chorales185", "every": 2, "model": ["p2gram", "i1gram"], "unit": "phrase"}
    grid["alpha"] = 0.1
    for measure, amount, winner in (
        ("bits_per_note", "bits", "p2gram"),
        ("chapter_bits_per_note", "chapter_bits", "i1gram"),
    ):
        found = mg.run({"measure": measure, "compare": grid}, tmp_path, jobs=1)
        table, pieces = found["differences"], found["compare-pieces"]
        assert table["setting"][0] == winner and set(table["figure"]) == {measure}
        assert table["value"].tolist() == sorted(found["compare"][measure])
        own = [pieces[pieces["model"] == it] for it in table["setting"]]
        check_intervals(table, own, amount, "notes")


def test_a_piece_that_fails_under_one_setting_counts_under_none(write, tmp_path):
    for at in range(4):
        write(f"tunes/{at}.csv", "pitch\n" + f"60\n6{at + 2}\n67\n" * 4)
    long = np.random.default_rng(0).integers(60, 63, 2500)
    write("tunes/long.csv", "pitch\n" + "\n".join(map(str, long)))
    grid = {"corpus": tmp_path / "tunes", "method": ["exact", "zz"]}
    with pytest.warns(mg.MelogramWarning, match="1 job"):
        table = mg.run({"compress": grid}, tmp_path / "out", jobs=1)["differences"]
    assert table["difference"].tolist() == [0, 0] and table["pieces"].tolist() == [4, 4]


def test_two_voices_get_two_charts_and_two_marks(tmp_path):
    grid = {"corpus": "chorales185", "every": 40, "model": "ppm", "voice": [1, 4]}
    found = mg.run({"compare": grid}, tmp_path, jobs=1)
    assert sorted(it.name for it in tmp_path.glob("*.svg")) == ["compare-1.svg", "compare-2.svg"]
    marks = [line.get_ydata()[0] for line in mg.plot_comparison(found["compare"]).lines]
    assert marks == found["compare"]["bits_per_note"].tolist()


def test_every_row_is_charted(write, tmp_path):
    grid = {"corpus": write("a.csv", "pitch\n60\n62\n"), "method": "zz", "seed": range(70)}
    found = mg.run({"compress": grid}, tmp_path / "out", jobs=1)
    assert sum(len(ax.get_yticks()) for _, ax in results._charts(found)) == 70


def test_index_links_pass_over_a_piece_that_is_too_long(chorales, monkeypatch):
    study = mg.analyse(chorales[:5], "gilbert2", train=chorales[50:70])
    sizes = {it.piece.name: len(it.fuller) for it in study.pieces}
    order = study.index()["piece"].tolist()
    monkeypatch.setattr(report, "MAX_NOTES", max(sizes[it] for it in order[:-1]) - 1)
    page = study.to_html()
    links = dict(re.findall(r'<a href="#(piece\d+)">(\w+)', page))
    assert links == dict(re.findall(r'id="(piece\d+)"[^>]*>\s*<h1>(\w+)', page))
    assert 0 < len(links) < 5


def test_the_index_subtracts_bits_of_one_message_only(chorales):
    some, train = chorales[:2], chorales[50:60]
    index = mg.analyse(some, ["gilbert2rhythm", "ppm"], train=train).index()
    assert index["difference"].tolist() == (index["slg"] - index["ppm"]).tolist()
    alone = mg.analyse(some, "gilbert2rhythm", train=train)
    assert alone.index()["difference"].isna().all()
    assert "codes duration and pitch" in alone.to_html(pieces=0)
