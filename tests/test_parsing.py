import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import melogram as mg

# gilbert2's best parses with uniform switches, from PRISM.
PRISM = {
    (): [0.25],
    (0,): [4.166666666667e-2, 1.262626262626e-3],
    (2, -2): [2.893518518519e-4, 8.768237934905e-6, 3.587006427916e-6],
    (2, 2, 1): [6.165167297980e-7, 4.110111531987e-7, 1.494586011631e-7],
    (5, 2, 1, -1, -2, 0): [3.171382354928e-10, 2.114254903285e-10, 1.879337691809e-10],
    (2, 2, 1, 2, -2, -1, 5, -7, 5, 0): [4.827679699751e-18, 4.073354746665e-18, 4.073354746665e-18],
}


@pytest.fixture(scope="module")
def uniform():
    return mg.fit(None, "gilbert2")


@pytest.fixture(scope="module")
def trained(chorales):
    return mg.fit(chorales, "gilbert2", unit="phrase")


@pytest.mark.parametrize("intervals", PRISM)
def test_the_best_parses_have_prisms_probabilities(uniform, intervals):
    parses = uniform.parse(np.cumsum([60, *intervals]), top=3)
    found = [2**parse.log2_probability for parse in parses]
    assert found == pytest.approx(PRISM[intervals], rel=1e-11, abs=0)


def test_span_posteriors_are_the_shares_of_the_parses_that_have_them(uniform):
    parses = uniform.parse([60, 62, 64, 65, 65], top=1000)
    assert len(parses) == parses.parses == len({parse.bracketed() for parse in parses})
    expected = {}
    for parse in parses:
        for node, _ in parse.root.walk():
            if node.symbol.startswith("i("):
                key = (node.begin + 1, node.end, node.symbol)
                expected[key] = expected.get(key, 0) + parse.posterior
    rows = parses.spans().query("symbol != 's'").itertuples(index=False)
    assert {row[:3]: row[3] for row in rows} == pytest.approx(expected)


def test_roles_depths_and_reductions(uniform):
    tree = "(s (i[4]:pass (i[2]:rep (i[0]:neigh (i[-1]:term -1) (i[1]:term 1)) (i[2]:term 2)) "
    tree += "(i[2]:term 2)) (i[end]:term end))"
    (parse,) = (it for it in uniform.parse([60, 59, 60, 62, 64], top=99) if it.bracketed() == tree)
    structural = ("structural", 0)
    assert parse.roles == [structural, ("neighbour", 3), ("repeat", 2), ("passing", 1), structural]
    assert [level.notes[["pitch", "duration"]].tolist() for level in parse.reductions()[:3]] == [
        [(60, 4), (64, 1)],
        [(60, 3), (62, 1), (64, 1)],
        [(60, 2), (60, 1), (62, 1), (64, 1)],
    ]
    nodes = json.loads(parse.to_json())["nodes"]
    assert (nodes[1]["rule"], nodes[1]["draws"], nodes[1]["parent"]) == ("pass", ["2,2"], 1)


def test_nltk_reads_the_bracketed_text(trained, chorales):
    from nltk import Tree

    phrase = chorales["bwv270"].phrases[0]
    leaves = Tree.fromstring(trained.parse(phrase)[0].bracketed()).leaves()
    assert leaves == [*map(str, np.diff(phrase.pitches)), "end"]


def test_a_drawing(uniform):
    (parse,) = uniform.parse([60, 62, 60])
    assert repr(parse).splitlines()[1:] == DRAWING.splitlines()
    assert ElementTree.fromstring(parse._repr_svg_()).tag.endswith("svg")


DRAWING = """\
         s:last
            │
         end:rep
      ┌─────┴──────┐
   0:neigh     end:term
   ┌──┴───┐        │
2:term -2:term     │
   │      │        │
   2     -2       end
  C4     D4       C4
"""


def test_parse_on_the_command_line(cli, chorales):
    phrases = chorales["bwv270"].phrases
    text = cli("parse", "chorales185:bwv270", "-m", "gilbert2", "--top", 4).out
    assert len(re.findall(r"^parse \d", text, re.MULTILINE)) == 4 * len(phrases)
    assert max(map(len, text.splitlines())) <= 100
    rows = cli("parse", "chorales185:bwv270", "-m", "gilbert2", "--top", 2, "--format", "json").rows
    assert [(row["phrase"], row["rank"]) for row in rows[:3]] == [(1, 1), (1, 2), (2, 1)]
    assert rows[0]["relative_probability"] >= rows[1]["relative_probability"] >= 1
    for kind in ("notes", "nodes", "spans"):
        assert cli("parse", "chorales185:bwv270", "--show", kind, "--format", "json").rows


@pytest.mark.parametrize("suffix", [".musicxml", ".mid"])
def test_reductions_are_saved_as_scores(trained, chorales, tmp_path, suffix):
    (score,) = mg.parse(chorales["bwv270"], trained).reductions()
    (path,) = mg.save(score, tmp_path / f"levels{suffix}")
    (again,) = mg.load(path)
    fields = (
        ["pitch", "step", "duration", "beat"] if suffix != ".mid" else ["pitch", "duration", "beat"]
    )
    assert (
        again.voice(score.voices[1]).pitches.tolist() == chorales["bwv270"].melody.pitches.tolist()
    )
    for number, name in score.voices.items():
        assert (
            again.voice(name).notes[fields].tolist() == score.voice(number).notes[fields].tolist()
        )


def test_an_input_is_never_written_over(cli, chorales, tmp_path):
    (path,) = mg.save(chorales[0], tmp_path / "a.mid")
    before = path.read_bytes()
    assert cli("parse", path, "--uniform", "--reductions", path).status == 2
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["p2gram", "phmm:states=2", "slg", "ngram:order=6", "gilbert2"])
def test_a_long_melody_has_a_tree_under_any_model(chorales, name):
    melody = np.concatenate([piece.melody.pitches for piece in chorales[:30]])
    melody = melody[: 500 if name == "gilbert2" else None]
    (parse,) = mg.fit(chorales[:5], name).parse(melody)
    assert (parse.root.end, len(parse.roles)) == (len(melody), len(melody))
    assert repr(parse) and json.loads(parse.to_json()) and parse.bracketed().count("(") > 100


def test_a_deep_tree(write):
    path = write("g.pl", ":- viewpoint(symbols).\ns :: more ==> s, +a.\ns :: one ==> +a.\n")
    (parse,) = mg.fit(None, path).parse(["a"] * 3000)
    assert parse.log2_probability == pytest.approx(-3000)
    assert parse.bracketed().count("(") == 3000
