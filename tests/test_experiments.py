import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import distributed
import pandas as pd
import pytest

import melogram as mg
from melogram import locations
from melogram.experiments import files, jobs, workers

EXPERIMENT = """
title = "<b>All five</b>"
parquet = true

[[compare]]
corpus = "tunes"
model = ["mine.pl", { name = "ppm", order = [1, 4] }, "slg"]
folds = 3

[[compare]]
corpus = "tunes"
model = ["i1gram", "gilbert2", "gzip"]
alpha = [0.1, 1]

[[compress]]
corpus = "tunes"
method = "zz"
transforms = [false, true]

[[errors]]
corpus = "tunes"
model = "ppm"
train = "tunes"
wrong = [false, true]

[[classify]]
corpus = "tunes"
labels = "labels.txt"
viewpoint = ["interval", "pitch, contour"]

[[patterns]]
corpus = "tunes"
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory, chorales):
    """A folder with an experiment, and its undisturbed serial run."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "tunes").mkdir()
    for piece in chorales[:12]:
        mg.notes(piece).to_csv(folder / "tunes" / f"{piece.name}.csv", index=False)
    labels = (f"{name},={at % 3}\n" for at, name in enumerate(chorales.names[:11]))
    (folder / "labels.txt").write_text("".join(labels))
    (folder / "mine.pl").write_text((locations.MODELS / "i2gram.pl").read_text())
    (folder / "all.toml").write_text(EXPERIMENT)
    return folder, mg.run(folder / "all.toml", folder / "serial", jobs=1)


def tables_in(folder):
    found = {path.name: pd.read_csv(path) for path in sorted(folder.glob("*.csv"))}
    return {
        name: it.drop(columns="seconds", errors="ignore").to_csv() for name, it in found.items()
    }


def finished(folder):
    return len(list(folder.glob("jobs/*/*.json")))


def wait_for_jobs(folder, count):
    deadline = time.monotonic() + 120
    while finished(folder) < count:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_the_tables_are_those_of_the_functions(study):
    folder, results = study
    tunes, table = folder / "tunes", results["compare"]
    held = mg.compare(tunes, [folder / "mine.pl", "ppm:order=1", "slg"], folds=3)
    ours = table[table["folds"].notna() & (table["model"] != "ppm:order=4")]
    assert sorted(ours["bits"]) == pytest.approx(held["bits"].tolist())
    whole = mg.compare(tunes, ["i1gram", "gilbert2", "gzip"], alpha=0.1)
    assert sorted(table[table["alpha"] == 0.1]["bits"]) == pytest.approx(whole["bits"].tolist())
    shares = (
        results["compare-pieces"].query("model != 'gzip'").groupby(["model", "alpha"], sort=False)
    )
    assert shares["bits"].sum().tolist() == pytest.approx(
        table.query("model != 'gzip'")["bits"].tolist()
    )

    sizes = results["compress-pieces"].query("transforms")["size"].tolist()
    assert sizes == [it.size for it in mg.compress(tunes, method="zz", transforms=True)]
    labelled = mg.classify(tunes, folder / "labels.txt", viewpoint=["pitch", "contour"])
    assert results["classify-pieces"]["distance"][12:].tolist() == labelled["distance"].tolist()
    assert results["classify"]["accuracy"][1] == labelled.attrs["accuracy"]
    alarms = results["errors-pieces"]["alarms"].sum()
    assert alarms == len(mg.errors(tunes, "ppm", train=tunes))
    assert results["patterns-pieces"]["patterns"].sum() == len(mg.patterns(tunes))


def test_what_is_written(study):
    folder, results = study
    out = folder / "serial"
    record = json.loads((out / "record.json").read_text())
    assert (record["format"], record["version"]) == ("melogram results", 1)
    assert set(record["grammars"]) == {"mine.pl", "i1gram", "gilbert2"}
    assert len(record["corpora"][0]["pieces"]) == 12
    assert pd.read_parquet(out / "compare.parquet")["bits"].equals(results["compare"]["bits"])
    assert ",'=0," in (out / "classify-pieces.csv").read_text()
    assert "&lt;b&gt;All five" in (out / "summary.html").read_text()
    rows = results["differences"].query("task == 'compare'").dropna()
    assert (rows["difference_low"] <= rows["difference"] + 1e-9).all()
    assert (rows["difference"] <= rows["difference_high"] + 1e-9).all()
    assert rows["terms"].nunique() == 2


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_killed_goes_on_where_it_stopped(study, tmp_path, how):
    folder, out = study[0], tmp_path / "out"
    command = [sys.executable, "-m", "melogram", "run", folder / "all.toml", "-o", out, "-j", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        wait_for_jobs(out, 4)
        os.killpg(process.pid, how)
        assert how == signal.SIGKILL or process.wait(30) == 130
    done = {path: path.stat().st_mtime_ns for path in out.glob("jobs/*/*.json")}
    assert 0 < len(done) < finished(folder / "serial")
    mg.run(folder / "all.toml", out, jobs=1)
    assert all(path.stat().st_mtime_ns == made for path, made in done.items())
    assert tables_in(out) == tables_in(folder / "serial")


def test_a_cluster_that_loses_a_worker(study, tmp_path):
    folder, out = study[0], tmp_path / "out"
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with distributed.LocalCluster(dashboard_address=None, **options) as cluster:
        victim = cluster.workers[0].pid
        killer = threading.Thread(
            target=lambda: (wait_for_jobs(out, 3), os.kill(victim, signal.SIGKILL))
        )
        killer.start()
        mg.run(folder / "all.toml", out, scheduler=cluster.scheduler_address)
        killer.join()
        assert cluster.workers[0].pid != victim
    assert tables_in(out) == tables_in(folder / "serial")


def test_a_change_reruns_just_what_depends_on_it(study):
    folder = study[0]

    def to_do(path, change):
        before = path.read_text()
        path.write_text(change(before))
        table = mg.dry_run(folder / "all.toml", folder / "serial").query("not done")
        path.write_text(before)
        return table

    assert to_do(folder / "labels.txt", str.strip).empty
    grammar = to_do(folder / "mine.pl", lambda text: text.replace("-20", "-19"))
    assert grammar["settings"].tolist() == ["model=mine.pl folds=3"] * 3
    score = to_do(folder / "tunes/bwv254.csv", lambda text: text.rpartition("bwv254")[0])
    assert score.query("task in ('compress', 'patterns')")["part"].tolist() == ["bwv254"] * 3


def test_a_full_disk_loses_nothing(study, tmp_path, monkeypatch):
    experiment, real = (
        {"compress": {"corpus": study[0] / "tunes", "method": "zz"}},
        Path.write_bytes,
    )

    def half(path, content):
        if finished(tmp_path) == 5:
            real(path, content[:9])
            raise OSError(28, "No space left on device")
        return real(path, content)

    with monkeypatch.context() as patch, pytest.raises(mg.MelogramError, match="No space left"):
        patch.setattr(Path, "write_bytes", half)
        mg.run(experiment, tmp_path, jobs=1)
    assert mg.dry_run(experiment, tmp_path)["done"].sum() == 5
    sizes = mg.run(experiment, tmp_path, jobs=1)["compress-pieces"]["size"]
    assert sizes.equals(study[1]["compress-pieces"]["size"][:12])


def test_a_failing_job_is_recorded_and_the_others_go_on(cli, write, tmp_path):
    write("a.csv", "pitch\n60\n62\n")
    write("narrow.pl", ":- viewpoint(interval).\ns :: only ==> +1, +end.\n")
    path = write("x.toml", '[[compare]]\ncorpus = "a.csv"\nmodel = ["narrow.pl", "i1gram"]\n')
    outcome = cli("run", path, "-o", tmp_path / "out", "-j", 1)
    assert outcome.status == 1
    assert "cannot derive a" in pd.read_csv(tmp_path / "out/failures.csv")["cause"][0]
    assert pd.read_csv(tmp_path / "out/compare.csv")["model"].tolist() == ["i1gram"]
    assert "in use for something else" in cli("run", path, "-o", tmp_path).err


def test_grammar_files_are_found_from_the_experiments_folder(write):
    write("ppm/a.csv", "pitch\n60\n62\n")
    write("mine.pl", (locations.MODELS / "gilbert2.pl").read_text())
    models = '["ppm", "mine.pl:alpha=2", "hybrid:depth=1,grammar=mine.pl"]'
    path = write("x.toml", f'[[compare]]\ncorpus = "ppm"\nmodel = {models}\n')
    assert len(mg.dry_run(path, path.with_name("out"))) == 3


def test_a_job_that_kills_its_worker_is_a_failure():
    some = [jobs.job("", os._exit if at == 1 else abs, -at, on=at) for at in range(5)]
    outcomes = {it.key: it for found in workers.on_cores([[it] for it in some], 2) for it in found}
    assert [outcomes[it.key].result for it in some] == [0, None, 2, 3, 4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[compare]]\ncorpus = "essen"\nmodle = "slg"', "did you mean 'model'"),
        ('[[compair]]\ncorpus = "essen"', "did you mean 'compare'"),
        ('corpus = "essen"', "belongs under a task"),
        ('[[compare]]\ncorpus = "essen"', "needs a model"),
        ('[[compare]]\ncorpus = "essen"\nmodel = { name = "phmm", stats = 3 }', "'states'"),
        ('[[compress]]\ncorpus = "essen"\nseed = "1"', "whole number"),
        ('[[compress]]\ncorpus = "essen"\nviewpoint = "pich"', "'pitch'"),
        ('[[compress]]\ncorpus = "essen"\nmethod = "lzw"\ntransforms = true', "transforms need"),
        ('[[compress]]\ncorpus = "${NO_SUCH_THING}/x"', "is not set"),
        ('version = 2\n[[compress]]\ncorpus = "essen"', "newer"),
        ("[[compress]\n", "line 1"),
    ],
)
def test_mistakes_are_refused_before_any_work(cli, write, tmp_path, text, cause):
    outcome = cli("run", write("x.toml", text), "-o", tmp_path / "out")
    assert outcome.status == 2
    assert cause in outcome.err
    assert not (tmp_path / "out").exists()


def test_the_ready_made_experiments_are_well_formed():
    cells = {name: len(files.read(name).cells) for name in files.bundled()}
    assert cells["fig-7-10"] == 4 * 9 * 4 * 2
    assert len(cells) == 5


def test_a_job_is_done_again_when_a_grammar_that_its_model_uses_changes(write):
    write("tunes/a.csv", "pitch\n60\n62\n")
    write("mine.pl", ":- use_grammar(base).\n")
    base = write("base.pl", ":- use_grammar(i1gram).\n")
    path = write("x.toml", '[[compare]]\ncorpus = "tunes"\nmodel = "mine.pl"\n')
    mg.run(path, out := path.with_name("out"), jobs=1)
    assert mg.dry_run(path, out)["done"].all()
    base.write_text(":- use_grammar(i2gram).\n")
    assert not mg.dry_run(path, out)["done"].any()
