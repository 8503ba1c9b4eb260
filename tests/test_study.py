from dataclasses import replace
from itertools import product
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

import melogram as mg
from melogram.tasks.report import agreement

matplotlib.use("agg")
HOSTILE = "<script>alert(1)</script> $\\frac{$ \x07"
THEME = [60, 62, 64, 65, 67, 72, 71, 69, 62]
SPANS = st.sets(
    st.tuples(st.integers(0, 6), st.integers(2, 5)).map(lambda it: (it[0], sum(it))), min_size=1
)


@pytest.fixture(scope="module")
def study(chorales):
    return mg.analyse(chorales[17:19], ["gilbert2", "i2gram"], train=chorales[20:60])


@pytest.mark.parametrize("viewpoint", ["pitch", "interval", "histogram"])
def test_a_grammars_bits_add_up_over_the_notes(chorales, viewpoint):
    tune = THEME * 2 + THEME[::-1] + [it + 5 for it in THEME] + [*THEME[:4], *THEME[5:]]
    for source in (tune, chorales[4], [60]):
        found = mg.compress(source, viewpoint=viewpoint, transforms=True)
        table = found.note_bits()
        assert table["information"].sum() + table["end_information"].sum() == pytest.approx(
            found.bits
        )


def test_every_use_of_a_rule_bears_the_same_share_of_its_body():
    bits = mg.compress([*THEME, 50, *THEME, 51, *THEME]).note_bits()["information"].to_numpy()
    assert np.ptp(bits[:9] - bits[10:19]) < 1e-9 < np.ptp(bits[:9])


@given(SPANS, SPANS)
def test_bracket_figures_and_their_chance_levels_by_enumeration(tree, rules):
    def crosses(low, high):
        return any(low < a < high < b or a < low < b < high for a, b in tree)

    beliefs = {span: 1 / (1 + span[0]) for span in tree}
    found = {it.measure: it[1:3] for it in agreement.brackets(tree, rules, beliefs, 11)}
    anywhere = [[(at, at + high - low) for at in range(12 - high + low)] for low, high in rules]
    tests = {"precision": lambda *it: it in tree, "crossing": crosses}
    for name, test in (tests | {"posterior": lambda *it: beliefs.get(it, 0)}).items():
        chance = np.mean([np.mean([test(*it) for it in own]) for own in anywhere])
        value = np.mean([test(*it) for it in rules])
        assert found[f"bracket {name}"] == pytest.approx((value, chance))
    ratio = len(rules) / len(tree)
    assert found["bracket recall"] == pytest.approx(np.multiply(found["bracket precision"], ratio))


@given(st.lists(st.integers(0, 3), min_size=6, max_size=12))
def test_phrase_ends_are_scored_by_the_auc(strengths):
    found = agreement.phrase_ends("it", np.array(strengths, float), np.array([1, 4]))
    truth = np.isin(range(len(strengths)), [1, 4])
    assert found.value == pytest.approx(roc_auc_score(truth, strengths))


def test_the_tables_agree_with_the_other_commands(study, chorales):
    bits, piece = study.note_bits(), chorales[17]
    own = bits[(bits["piece"] == piece.name) & (bits["model"] == "gilbert2")]
    surprise = mg.surprise(piece, train=chorales[20:60])
    assert own["information"].tolist() == pytest.approx(surprise["information"].tolist())

    parses = mg.parse(piece, train=chorales[20:60])
    firsts = np.cumsum([0, *(len(it.melody) for it in parses)])
    beliefs = {
        (first + row.first_note, first + row.last_note + 1): row.posterior
        for first, each in zip(firsts, parses, strict=False)
        for row in each.spans().itertuples()
        if row.symbol != "s" and row.last_note < len(each.melody)
    }
    spans = study.rule_spans().query("piece == @piece.name")
    inside = [it for it in spans.itertuples() if (it.first_note, it.last_note) in beliefs]
    assert inside
    assert all(it.posterior >= beliefs[it.first_note, it.last_note] for it in inside)
    assert set(study.comparison["model"]) == {"gilbert2", "i2gram", "slg"}
    assert study.agreement()["cases"].sum() == study.agreement(by_piece=True)["cases"].sum()


def test_governors_follow_the_roles():
    parse = mg.parse([60, 62, 64], uniform=True, unit="melody")[0][0]
    assert parse.governors == [None, 0, None]


def test_plots_use_the_axes_given_and_text_stays_text(study, chorales, tmp_path):
    piece = replace(chorales[0], name=HOSTILE, voices=dict.fromkeys(chorales[0].voices, HOSTILE))
    model, pieces = mg.fit(chorales[:9], unit="phrase"), mg.Corpus([piece, *chorales[1:3]])
    parses, grammar = model.parse(piece.phrases[0], top=2), mg.compress(piece)
    plots = [
        lambda ax: mg.plot_comparison({HOSTILE: study.comparison}, ax),
        lambda ax: mg.plot_switches(model, ax=ax),
        lambda ax: mg.plot_switches(model, "leap", ax),
        lambda ax: mg.plot_information(model.surprise(piece), ax),
        lambda ax: mg.plot_dendrogram(mg.distances(pieces), {HOSTILE: HOSTILE}, ax),
        *(
            lambda ax, over=over, plot=plot, what=what: plot(what, ax, over=over)
            for over, (plot, what) in product(
                ("notation", "roll"), ((mg.plot_tree, parses), (mg.plot_rules, grammar))
            )
        ),
    ]
    pictures = [it._repr_svg_() for it in (piece, grammar, parses[0], model)]
    for plot in plots:
        ax = Figure().subplots()
        assert plot(ax) is ax
        assert ax.has_data() or ax.collections
        mg.save_figure(ax, tmp_path / "figure.svg")
        pictures.append((tmp_path / "figure.svg").read_text())
    for picture in pictures:
        tags = {it.tag.partition("}")[2] for it in ElementTree.fromstring(picture).iter()}
        assert "path" in tags
        assert "script" not in tags


@pytest.mark.parametrize(
    ("arguments", "suffix", "start"),
    [
        ("parse chorales185:bwv270 --uniform", "pdf", b"%PDF"),
        ("compress chorales185:bwv270", "png", b"\x89PNG"),
        ("compare chorales185:bwv270 -m i1gram", "svg", b"<?xml"),
        ("fit chorales185:bwv270 -m ppm", "svg", b"<?xml"),
        ("surprise chorales185:bwv270 --uniform --idyom", "svg", b"<?xml"),
        ("classify chorales185:bwv270 chorales185:bwv271 --show distances", "svg", b"<?xml"),
    ],
)
def test_commands_draw(cli, tmp_path, arguments, suffix, start):
    assert cli(*arguments.split(), "--figure", tmp_path / f"f.{suffix}").status == 0
    assert (tmp_path / f"f.{suffix}").read_bytes().startswith(start)
    assert "a figure is written as" in cli(*arguments.split(), "--figure", "f.gif").err


@pytest.mark.parametrize(
    "name", ["fast-run.mid", "legato.mid", "nested-split.krn", "notes-semicolon.csv"]
)
def test_every_note_of_an_odd_file_is_in_its_report(name, cli, tmp_path):
    path, report = f"tests/inputs/{name}", tmp_path / "r.html"
    assert cli("analyse", path, "-o", report, "--train", path, "--voice", "all").status == 0
    page = report.read_text()
    assert all(f'data-leaf="{it}"' in page for it in range(len(mg.load(path)[0])))


def test_a_name_that_begins_with_an_equals_sign_stays_text(cli, write):
    path = write("a.csv", "piece,pitch\n" + "".join(f"=1+1,{it}\n" for it in THEME * 2))
    out = cli("analyse", path, "--train", path, "--show", "index", "--format", "csv").out
    assert out.splitlines()[1].startswith("'=1+1,")
