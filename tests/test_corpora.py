import os
import subprocess
import sys
import warnings

import numpy as np
import pytest

import melogram as mg
from melogram.scores import files

TUNE = "X:1\nK:C\nCDEF|\n"


@pytest.fixture
def parsed(monkeypatch, tmp_path):
    """The suffix of each file that is really parsed, under a new cache."""
    monkeypatch.setenv("MELOGRAM_CACHE", str(tmp_path / ".cache"))
    calls, real = [], files.entries_in
    monkeypatch.setattr(files, "entries_in", lambda *given: calls.append(given[1]) or real(*given))
    return calls


def test_the_chorales(chorales):
    top = chorales.voice("top")
    assert (len(top), sum(map(len, top)), sum(len(it.phrases) for it in top)) == (185, 9273, 1147)


def test_the_essen_samples_are_disjoint_and_read_cleanly():
    one, other = mg.load("essen1000a", strict=True), mg.load("essen1000b", strict=True)
    assert len(one) == len(other) == 1000
    assert not set(one.names) & set(other.names)
    assert np.mean([len(piece.phrases) for piece in one]) == pytest.approx(5.7, abs=0.3)


def test_one_piece_reads_one_file(parsed):
    assert mg.load("essen:irl-2").names == ["irl-2"]
    assert mg.load("palestrina:Agnus_01").names == ["Agnus_01"]
    assert parsed == [".abc", ".krn"]


def test_the_cache_follows_content_and_options_and_mends_itself(parsed, write, tmp_path):
    path = write("a.abc", TUNE)
    first = mg.load(path)[0].notes.tobytes()
    assert mg.load(write("b.abc", TUNE)).names == ["b"]
    assert len(parsed) == 1
    (kept,) = (tmp_path / ".cache" / "scores").iterdir()
    whole = kept.read_bytes()
    for damaged in (b"", whole[:-9], whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]):
        kept.write_bytes(damaged)
        assert mg.load(path)[0].notes.tobytes() == first
        assert kept.read_bytes() == whole
    mg.load(path, ties="split")
    assert len(parsed) == 5
    assert len(mg.load(write("a.abc", TUNE + "G"))[0]) == 5


def test_a_cache_that_cannot_be_written_to(monkeypatch, write):
    monkeypatch.setenv("MELOGRAM_CACHE", str(write("a file", "")))
    assert len(mg.load(write("a.abc", TUNE))[0]) == 4


def test_two_processes_share_a_cache_and_one_may_be_killed(write, tmp_path):
    for number in range(150):
        write(f"tunes/{number}.abc", TUNE + "G" * number)
    command = [sys.executable, "-m", "melogram", "notes", tmp_path / "tunes", "--format", "csv"]
    env = os.environ | {"MELOGRAM_CACHE": str(tmp_path / "cache")}
    doomed, *runs = (subprocess.Popen(command, env=env, stdout=subprocess.PIPE) for _ in range(3))
    while not list(tmp_path.glob("cache/scores/*")) and doomed.poll() is None:
        pass
    doomed.kill()
    doomed.communicate()
    outputs = {run.communicate()[0] for run in runs} | {subprocess.check_output(command, env=env)}
    assert [len(output.splitlines()) for output in outputs] == [1 + sum(range(4, 154))]


def test_workers_follow_a_change_of_folder(write, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_PARALLEL_ABOVE_SECONDS", 0)
    for folder, note in (("one", "C"), ("two", "D")):
        write(f"{folder}/a.abc", f"X:1\nT:{tmp_path}\nK:C\n{note}")
        write(f"{folder}/b.abc", f"X:1\nT:{tmp_path}\nK:C\n{note}{note}")
        monkeypatch.chdir(tmp_path / folder)
        assert set(mg.notes(mg.load(".", jobs=2)).name) == {f"{note}4"}


def test_a_bad_file_is_named_counted_and_fatal_when_strict(cli, write, tmp_path):
    write("good.abc", TUNE), write("bad.krn", "**kern\n4h\n"), write(".hidden/x.krn", "x")
    outcome = cli("compare", tmp_path, "-m", "slg", "--format", "json")
    assert (outcome.rows[0]["pieces"], outcome.rows[0]["skipped"]) == (1, 1)
    assert "bad.krn: line 2" in outcome.err
    assert cli("compare", tmp_path, "-m", "slg", "--strict").status == 2


def test_folders_globs_and_names(write, tmp_path):
    write("s [1]/a.abc", TUNE), write("s [1]/deep/a.abc", TUNE), write("s [1]/b.abc", TUNE * 2)
    assert mg.load(tmp_path / "s [1]").names == ["s [1]/a.abc", "b-1", "b-1-2", "deep/a.abc"]
    assert mg.load(tmp_path / "*" / "a.*").names == ["a"]
    assert mg.load(f"{tmp_path}/s [1]:b-1-2").names == ["b-1-2"]


def test_a_manifest_with_labels(write):
    write("songs/x.abc", "X:1\nK:C\nC-C\n"), write("songs/y.abc", TUNE), write("songs/z.abc", TUNE)
    write("songs/labels.csv", "My labels\nPiece;Label\nX;waltz\n\ny.abc;jig, slow\n")
    text = 'root = "songs"\nlabels = "labels.csv"\nreading = { ties = "split" }\n'
    corpus = mg.load(write("mine.toml", text))
    assert [(it.label, len(it)) for it in corpus] == [("waltz", 2), ("jig, slow", 4), (None, 4)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('lables = "x"', "did you mean 'labels'"),
        ('files = "*.abc"', "files must be a list"),
        ("files = [", r"mine\.toml: .*"),
        ("version = 2", "newer"),
        ("", "is empty"),
        ('reading = { ties = "join" }', "unknown value for ties"),
        ('files = ["*.mid"]', "found no score"),
        ('pieces = ["nobody"]', "unknown piece 'nobody'"),
    ],
)
def test_a_bad_manifest(write, text, message):
    write("a.abc", TUNE)
    with pytest.raises(mg.ScoreError, match=message):
        mg.load(write("mine.toml", text))


def test_an_unmarked_melody_is_cut_by_grouping_and_the_output_says_so(cli, write):
    path = write("a.abc", "X:1\nL:1/4\nK:C\nCCGG AAG2 FFEE DDC2 GGFF EED2\n")
    assert [len(phrase) for phrase in mg.load(path)[0].phrases] == [7, 7, 7]
    assert "grouping guessed" in cli("compare", path, "-m", "slg", "--unit", "phrase").err


@pytest.mark.parametrize("source", [[], [60, 200], [60.5], [[60], []], 7, [True]])
def test_what_is_not_music(source):
    with pytest.raises(mg.ScoreError), warnings.catch_warnings(action="error"):
        mg.load(source)
