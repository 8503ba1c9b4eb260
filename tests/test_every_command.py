"""A short pass over every command, which scripts/test-lowest runs with the lowest versions.

Each result is checked against one that follows from the input. Between them, the checks use every
dependency. A command needs a function here that is named `check_` and then its own name.
"""

import json
import math
import re
import sys
from pathlib import Path

import pandas as pd
import pytest

import melogram as mg
from melogram.cli.commands import COMMANDS

INPUTS = Path(__file__).with_name("inputs")
MOTIF = [60, 62, 64, 65, 67, 64, 69, 67]
TUNES = {
    "rise1": MOTIF * 4,
    "rise2": [*MOTIF, 72, *MOTIF, 71, *MOTIF],
    "leap1": [55, 67, 58, 70, 53, 65] * 4,
    "leap2": [55, 67, 58, 70, 53, 65, 50] * 3,
}
# Every string of this grammar is one throw of a die with four faces.
DIE = ":- viewpoint(pitch).\nvalues(face, [60, 62, 64, 65]).\ns :: throw ==> X ~ face, +X.\n"
MEI = """<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0"><music><body><mdiv>
<score><scoreDef meter.count="2" meter.unit="4"><staffGrp><staffDef n="1" lines="5"/></staffGrp>
</scoreDef><section><measure n="1"><staff n="1"><layer n="1"><note pname="d" oct="4" dur="4"/>
<note pname="c" oct="5" dur="4" accid="s"/></layer></staff></measure></section></score>
</mdiv></body></music></mei>"""


def table_of(pitches):
    return "pitch\n" + "".join(f"{pitch}\n" for pitch in pitches)


def column(rows, name):
    return [row[name] for row in rows]


@pytest.fixture
def rows(cli, write, tmp_path, monkeypatch):
    """Run a command among some small files, and give the rows that it prints."""
    monkeypatch.chdir(tmp_path)
    for name, pitches in TUNES.items():
        write(f"tunes/{name}.csv", table_of(pitches))
    for at, pitch in enumerate([60, 60, 62]):
        write(f"throws/{at}.csv", table_of([pitch]))
    write("third.csv", table_of([60, 62, 64]))
    write("die.pl", DIE)
    return lambda command: cli(*command.split(), "--format", "json").rows


@pytest.mark.parametrize("command", COMMANDS)
def test_command(command, rows):
    check = globals().get(f"check_{command}")
    assert check, f"write check_{command}, so that the lowest versions are tried on this command"
    check(rows)


def test_help_lists_every_command_and_a_mistake_is_named(cli):
    listed = re.findall(r"^  (\w+) ", cli("--help").out.partition("Commands:")[2], re.MULTILINE)
    assert sorted(listed) == sorted(COMMANDS)
    assert all("--format" in cli(command, "--help").out for command in COMMANDS)
    refused = cli("compare", "chorales185", "--unit", "bar")
    assert (refused.status, "'melody'" in refused.err) == (2, True)


def test_progress_is_drawn_in_a_terminal(rows, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    mg.compare("throws", "die.pl")
    assert "Fitting models" in capsys.readouterr().err


def check_compare(rows):
    # With a flat prior, the three throws have the probability 1/4 * 2/5 * 1/6.
    (row,) = rows("compare throws -m die.pl --figure bits.svg")
    assert row["bits"] == pytest.approx(math.log2(60))
    assert "die.pl" in Path("bits.svg").read_text("utf-8")
    bits = column(rows("compare tunes -m slg -m ppm -m hybrid -m i1gram"), "bits")
    assert 0 < min(bits) < max(bits) < 7 * sum(map(len, TUNES.values()))


def check_evaluate(rows):
    Path("tree.csv").write_text("pitch,duration,parent\n64,1,3\n62,1,1\n60,2,0\n")
    figures = {(it["measure"], it["model"]): it["value"] for it in rows("evaluate tree.csv")}
    assert figures["head_accuracy", "next-note"] == pytest.approx(1 / 3)
    assert 0 <= figures["head_accuracy", "gttm"] <= 1


def check_fit(rows):
    faces = [row for row in rows("fit throws -m die.pl -o die.json") if row["switch"] == "face"]
    assert column(faces, "count") == pytest.approx([2, 1, 0, 0])
    assert mg.load_model("die.json").training.notes == 3


def check_parse(rows):
    parses = rows("parse third.csv --uniform --unit melody --top 9 --figure trees.png")
    assert parses[0]["tree"] == "(s (i[4]:pass (i[2]:term 2) (i[2]:term 2)) (i[end]:term end))"
    assert sum(column(parses, "posterior")) == pytest.approx(1)
    assert Path("trees.png").read_bytes().startswith(b"\x89PNG")


def check_surprise(rows):
    (row,) = rows("surprise throws/2.csv -m die.pl --uniform")
    assert (row["information"], row["entropy"]) == pytest.approx((2, 2))


def check_sample(rows):
    drawn = column(rows("sample -m die.pl --uniform --count 60"), "pitch")
    assert (len(drawn), set(drawn)) == (60, {60, 62, 64, 65})


def check_induce(rows):
    steps = rows("induce tunes --tries 1 -o induced.pl")
    (row,) = rows("compare tunes -m induced.pl")
    assert row["bits_per_note"] == pytest.approx(min(column(steps, "bits_per_note")))


def check_compress(rows):
    # S -> A A A A and A -> the motif: twelve symbols, and one more for each rule.
    for method in ("anneal", "exact"):
        (row,) = rows(f"compress tunes/rise1.csv --method {method} -o rise.json")
        assert (row["size"], row["rules"]) == (14, {"S": ["R1"] * 4, "R1": MOTIF})
    assert json.loads(Path("rise.json").read_text("utf-8"))["format"] == "melogram grammar"


def check_patterns(rows):
    found = rows("patterns tunes/rise1.csv -o found.txt")
    notes = [TUNES["rise1"][row["first_note"] - 1 : row["last_note"]] for row in found]
    assert notes == [MOTIF * 2] * 2
    scores = rows("patterns tunes/rise1.csv --against found.txt")
    assert set(column(scores, "value")) == {1}


def check_edit(rows):
    for name in ("turned.mid", "turned.musicxml"):
        rows(f"edit tunes/rise1.csv --rule all=reverse -o {name}")
        assert column(rows(f"notes {name}"), "pitch") == MOTIF[::-1] * 4


def check_errors(rows):
    pitches = MOTIF * 6
    pitches[26] += 2
    Path("wrong.csv").write_text(table_of(pitches), "utf-8")
    first, *_ = rows("errors wrong.csv --train tunes")
    assert (first["note"], first["suggestion"]) == (27, MOTIF[2])


def check_classify(rows):
    Path("labels.csv").write_text("".join(f"{name},{name[:-1]}\n" for name in TUNES), "utf-8")
    found = rows("classify tunes --labels labels.csv --viewpoint interval --figure tree.svg")
    assert column(found, "predicted") == ["leap", "leap", "rise", "rise"]


def check_analyse(rows):
    assert rows("analyse tunes/rise2.csv --train tunes/leap1.csv -o report.html")
    page = Path("report.html").read_text("utf-8")
    assert page.count('class="note"') >= len(TUNES["rise2"])


def check_notes(rows):
    expected = json.loads((INPUTS / "expected.json").read_text("utf-8"))
    for name in ("inline-key.abc", "phrases.krn", "legato.mid"):
        assert column(rows(f"notes {INPUTS / name}"), "pitch") == expected[name]["melodies"][0]
    Path("tune.mei").write_text(MEI, "utf-8")
    assert column(rows("notes tune.mei"), "pitch") == [62, 73]
    assert column(rows("notes chorales185:bwv270"), "pitch")[:3] == [66, 71, 69]


def check_run(rows):
    import distributed

    plan = 'parquet = true\n[[compare]]\ncorpus = "throws"\nmodel = "die.pl"\nalpha = [1, 2]\n'
    Path("plan.toml").write_text(plan, "utf-8")
    expected = [math.log2(60), math.log2(8 * 9 * 10 / (2 * 3 * 2))]
    with distributed.LocalCluster(
        n_workers=1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        ways = {"cores": "--jobs 2", "cluster": f"--scheduler {cluster.scheduler_address}"}
        for folder, option in ways.items():
            assert rows(f"run plan.toml -o {folder} {option}")
            table = pd.read_parquet(f"{folder}/compare.parquet")
            assert table["bits"].tolist() == pytest.approx(expected)
            assert "die.pl" in Path(folder, "summary.html").read_text("utf-8")


def check_corpora(rows):
    assert {"chorales185", "essen"} <= set(column(rows("corpora"), "name"))


def check_models(rows):
    assert {"gilbert2", "ppm", "slg"} <= set(column(rows("models"), "name"))


def check_doctor(rows):
    assert set(column(rows("doctor"), "ok")) == {True}
