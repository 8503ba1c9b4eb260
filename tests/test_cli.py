import csv
import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

TUNES = "piece,pitch\n" + "".join(f"{name},{p}\n" for name in "ab" for p in [60, 62, 64, 62] * 3)
CHECKOUT = Path(__file__).parent.parent


def test_compare_in_every_format(cli, write):
    arguments = ("compare", write("tunes.csv", TUNES), "-m", "i1gram", "-m", "phmm:states=2")
    rows = cli(*arguments, "--format", "json").rows
    assert {row["model"] for row in rows} == {"i1gram", "phmm:states=2"}
    assert all(
        row["bits_per_note"] == row["bits"] / 24 and row["converged"] is True for row in rows
    )
    table = list(csv.DictReader(io.StringIO(cli(*arguments, "--format", "csv").out)))
    assert [float(row["bits"]) for row in table] == [row["bits"] for row in rows]
    assert f"{rows[0]['bits_per_note']:.3f}" in cli(*arguments).out.splitlines()[1]


def test_notes_of_one_chorale(cli):
    rows = cli("notes", "chorales185:bwv270", "--format", "json").rows
    first = {"piece": "bwv270", "voice": 1, "phrase": 1, "pitch": 66, "onset": 0, "duration": 1}
    assert first.items() <= rows[0].items()
    everything = cli("notes", "chorales185:bwv270", "--voice", "all", "--format", "json").rows
    order = [(row["voice"], row["onset"]) for row in everything]
    assert (order == sorted(order), order[-1][0]) == (True, 4)


def test_compress_any_file(cli, write):
    (row,) = cli("compress", write("x.bin", b"\xff\0ab" * 5), "--bytes", "--format", "json").rows
    assert row["rules"] == {"S": ["R1"] * 5, "R1": [255, 0, 97, 98]}
    assert (row["piece"], row["length"], row["size"]) == ("x.bin", 20, 11)
    assert cli("compress", write("empty", b""), "--bytes", "--format", "json").rows[0]["size"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare missing.krn", "missing.krn: no such file"),
        ("compare chorales186", "did you mean 'chorales185'"),
        ("notes chorales185:bwv279", "unknown piece 'bwv279'"),
        ("notes mtc-ann", "give the path"),
        ("compare empty", "empty: found no score"),
        ("compare header.csv", "header.csv: it has a header but no notes"),
        ("notes bad.csv", "bad.csv: line 3: the pitch 'x'"),
        ("notes bad.mid", "bad.mid: it is not a MIDI file"),
        ("notes bad.xml", "bad.xml: it is not well-formed XML: mismatched tag: line 2"),
        ("notes bad.pl", "bad.pl: its suffix"),
        ("compare tunes.csv -m gilbert3", "did you mean 'gilbert2'"),
        ("compare tunes.csv -m phmm:state=3", "did you mean 'states'"),
        ("compare tunes.csv -m phmm:states=0", "positive_integer"),
        ("compare tunes.csv -m phmm:states", "name=value"),
        ("compare tunes.csv -m slg:x=1", "unknown option 'x'"),
        ("compare tunes.csv -m bad.pl", "bad.pl, line 2: Syntax error"),
        ("compare tunes.csv -m none.pl", "none.pl: No such file"),
        ("compare tunes.csv --alpha 0", "alpha must be"),
        ("compare tunes.csv --alpha nan", "alpha must be"),
        ("compare tunes.csv --unit bar", "'bar'"),
        ("compare tunes.csv --voice 7", "has no voice '7'"),
        ("compress tunes.csv --viewpoint intervals", "did you mean 'interval'"),
        ("compress tunes.csv --method best", "unknown method"),
        ("compress empty --bytes", "empty: Is a directory"),
    ],
)
def test_a_mistake_exits_2_with_one_message(cli, write, monkeypatch, tmp_path, arguments, message):
    files = {"tunes.csv": TUNES, "header.csv": "pitch\n", "bad.csv": "pitch\n60\nx\n"}
    files |= {"bad.mid": "MIDI", "bad.xml": "<a>\n</b>", "bad.pl": "a.\nb c.\n", "empty/a.pdf": "x"}
    for name, content in files.items():
        write(name, content)
    monkeypatch.chdir(tmp_path)
    status, out, err = cli(*arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_names_stay_text(cli, write):
    path = write("names.csv", 'piece,pitch\n=1+1,60\n"\x1b[31m[bold]",60\n')
    assert cli("notes", path, "--format", "csv").out.splitlines()[1].startswith("'=1+1,")
    assert "\\x1b[31m[bold]" in cli("notes", path).out
    assert cli("notes", path, "--format", "json").rows[0]["piece"] == "=1+1"


def test_the_listings(cli):
    assert len(cli("models", "--format", "json").rows) >= 7
    assert all(row["credit"] and row["licence"] for row in cli("corpora", "--format", "json").rows)
    assert all(row["ok"] for row in cli("doctor", "--format", "json").rows)


def test_without_prolog_compression_works_and_the_rest_says_how_to_install_it(write, tmp_path):
    path = write("tunes.csv", TUNES)
    missing = {"LIBSWIPL_PATH": str(tmp_path / "none.so"), "SWI_HOME_DIR": str(tmp_path)}

    def run(*arguments):
        command = [sys.executable, "-m", "melogram", *arguments]
        return subprocess.run(command, env=os.environ | missing, capture_output=True, text=True)

    assert run("compress", path).returncode == 0
    compare, doctor = run("compare", path), run("doctor")
    assert (compare.returncode, doctor.returncode) == (2, 1)
    assert "swi-prolog-nox" in compare.stderr
    assert "swi-prolog-nox" in doctor.stdout


def test_help_imports_nothing_heavy():
    script = "import sys, melogram.cli; print(*{'numpy', 'pandas', 'music21'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_the_wheel_holds_the_grammars_and_the_manifests(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=CHECKOUT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    packed = set(zipfile.ZipFile(wheel).namelist())
    for folder in ("prolog", "models", "corpora"):
        files = (it for it in (CHECKOUT / folder).rglob("*") if it.is_file())
        assert {f"melogram/_data/{it.relative_to(CHECKOUT)}" for it in files} <= packed


@pytest.mark.parametrize("command", ["notes", "parse", "errors", "analyse", "compare"])
def test_a_command_says_which_voice_of_the_source_it_took(cli, command):
    said = cli(command, "chorales185:bwv270").err
    assert said.count("The melody is taken from") == 1 and "(Soprano) in bwv270." in said
