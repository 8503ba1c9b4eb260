"""No command loses a file, or an option that was given twice."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import melogram as mg
from melogram import locations
from melogram.cli.commands import COMMANDS, application

TUNES = {"a": [60, 62, 64, 65, 67], "b": [72, 71, 69, 67, 69, 71, 72], "c": [55, 60, 59, 57]}


@pytest.fixture
def folder(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    for name, pitches in TUNES.items():
        write(f"{name}.csv", "pitch\n" + "\n".join(map(str, pitches)))
    return tmp_path


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refused(cli, folder, command, cause):
    before, outcome = snapshot(folder), cli(*command.split())
    assert outcome.status == 2 and cause in outcome.err, outcome.err
    assert snapshot(folder) == before and not outcome.out


def test_repeated_sources_are_taken_together(cli, folder):
    rows = cli("surprise", "c.csv", "--train", "a.csv", "--train", "b.csv", "--format", "json")
    expected = mg.surprise("c.csv", train=["a.csv", "b.csv"])["information"]
    assert [row["information"] for row in rows.rows] == pytest.approx(expected.tolist())
    command = "compare c.csv -m ppm --test a.csv --test b.csv --format json"
    assert cli(*command.split()).rows[0]["notes"] == 12
    command = "classify c.csv --query a.csv --query b.csv --format json"
    assert [row["query"] for row in cli(*command.split()).rows] == ["a", "b"]


def test_no_option_keeps_only_its_last_value(cli):

    tried = 0
    for name in COMMANDS:
        for option in typer.main.get_command(application(name)).commands[name].params:
            if option.opts[0].startswith("--") and not (option.multiple or option.is_flag):
                outcome, tried = cli(name, *[option.opts[0], "1"] * 2), tried + 1
                assert outcome.status == 2 and "takes one value" in outcome.err
    assert tried > 100


@pytest.mark.parametrize(
    ("score", "command"),
    [
        ("r-a.musicxml", "parse a.csv r-a.musicxml --uniform --reductions r.musicxml"),
        ("r-a.musicxml", "parse a.csv b.csv --train r-a.musicxml --reductions r.musicxml"),
        ("s-sample-2.mid", "sample -n 2 --train s-sample-2.mid -o s.mid"),
        ("e-b.musicxml", "errors a.csv b.csv -m ppm --train e-b.musicxml -o e.musicxml"),
    ],
)
def test_a_derived_name_does_not_replace_an_input(cli, folder, score, command):
    mg.save(mg.load([60, 67, 64, 72, 71, 60]), score)
    refused(cli, folder, command, "is one of the inputs")


def test_a_model_replaces_neither_a_grammar_nor_a_score(cli, folder, write):
    shutil.copy(locations.MODELS / "gilbert2.pl", "mine.pl")
    mg.save(mg.load("b.csv"), "b.musicxml")
    write("chords.txt", "I IV V\n")
    refused(cli, folder, "fit a.csv -m hybrid:grammar=mine.pl -o mine.pl", "the suffix .json")
    for name in ("b.musicxml", "new.krn", "mine.pl", "chords.txt"):
        refused(cli, folder, f"fit a.csv -m ppm -o {name}", "give it the suffix .json")
    for _ in range(2):
        assert cli("fit", "a.csv", "-m", "ppm", "-o", "model").status == 0


def test_saving_keeps_a_link_and_a_mode(folder, write):
    real = write("kept/model.json", "{}")
    real.chmod(0o600)
    (folder / "link.json").symlink_to(real)
    mg.fit("a.csv", "ppm").save("link.json")
    assert (folder / "link.json").is_symlink() and mg.load_model(real).name == "ppm"
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_saving_to_a_pipe_leaves_the_pipe(folder):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    mg.fit("a.csv", "ppm").save("pipe")
    assert json.loads(os.read(reader, 1 << 16))["format"] == "melogram ppm"
    os.close(reader)
    assert (folder / "pipe").is_fifo()


@pytest.mark.parametrize(
    ("stem", "cause"), [("missing/x", "folder does not exist"), ("x" * 300, "name too long")]
)
@pytest.mark.parametrize(
    "command",
    [
        "induce nothing -o {}.pl",
        "fit nothing -o {}.json",
        "analyse nothing -o {}.html",
        "compress nothing -o {}.json",
        "patterns nothing -o {}.dez",
        "edit nothing -o {}.mid",
        "errors nothing -o {}.xml",
        "parse nothing --reductions {}.xml",
        "sample --train nothing -o {}.mid",
        "compare nothing --figure {}.svg",
    ],
)
def test_a_path_that_cannot_be_written_is_refused_before_any_work(
    cli, folder, command, stem, cause
):
    refused(cli, folder, command.format(stem), cause)


@pytest.mark.parametrize(
    "foreign",
    [
        {"jobs/cv.txt": "", "summary.html": "mine"},
        {"jobs/cv.txt": ""},
        {"jobs/.keep": "", "compress.csv": "mine"},
        {"jobs/.keep": "", "record.json": '{"files": ["thesis.tex"]}', "thesis.tex": "mine"},
    ],
)
def test_a_run_does_not_take_over_a_folder(cli, folder, write, foreign):
    write("e.toml", '[[compress]]\ncorpus = "a.csv"\n')
    for name, text in foreign.items():
        write(f"out/{name}", text)
    refused(cli, folder, "run e.toml -o out", "in use for something else")


def test_a_run_replaces_only_what_a_run_wrote(cli, folder, write):
    write("e.toml", '[[compress]]\ncorpus = "a.csv"\n')
    assert cli("run", "e.toml", "-o", "out").status == 0
    notes, record = write("out/notes.txt", "mine"), folder / "out/record.json"
    record.write_text(record.read_text().replace('"files": [', '"files": ["notes.txt", '))
    write("e.toml", '[[patterns]]\ncorpus = "a.csv"\n')
    assert cli("run", "e.toml", "-o", "out").status == 0
    assert notes.exists() and not (folder / "out/compress.csv").exists()

    write("out/classify.csv", "a,x\nb,x\nc,y\n")
    write("e.toml", '[[classify]]\ncorpus = "?.csv"\nlabels = "out/classify.csv"\n')
    refused(cli, folder, "run e.toml -o out", "classify.csv was not written by a run")
    (folder / "out/classify.csv").replace("out/patterns.csv")
    write("e.toml", '[[classify]]\ncorpus = "?.csv"\nlabels = "out/patterns.csv"\n')
    refused(cli, folder, "run e.toml -o out", "patterns.csv is one of the inputs")
    refused(cli, folder, "run e.toml -o " + "x" * 300, "name too long")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
@pytest.mark.parametrize("source", ["a.csv", "chorales185"])
def test_a_full_disk_behind_standard_output(folder, source):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "melogram", "notes", source, "-q"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (
        2,
        "error: standard output: No space left on device\n",
    )
