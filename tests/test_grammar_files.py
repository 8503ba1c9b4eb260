import math
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import pytest

import melogram as mg
from melogram.pdcg import program

HEAD = ":- viewpoint(pitch).\n"
TUNES = [[60, 62, 60], [60, 64, 60]]
ANY = "values(p, [60, 62, 64]).\ns :: end ==> nil.\ns :: go ==> X ~ p, +X, s.\n"

MISTAKES = {
    "s :: a ==> +60.\ns :: b ==> +60 +.\n": r"line 3: Syntax error.*column",
    "s :: a ==> +60, t.\n": r"line 2: unknown nonterminal t/0",
    "s :: a ==> X ~ nothing, +X.\n": r"line 2: unknown switch nothing",
    "s :: a ==> {helper(X)}, +X.\n": r"line 2: unknown predicate helper/1",
    "s :: a ==> {X is foo + 1}, +X.\n": r"line 2: .*foo",
    "s :: a ==> +60.\n\ns :: a ==> +62.\n": r"line 4: s has two rules labelled a.*line 2",
    "values(p, [1, 1]).\ns :: a ==> X ~ p, +X.\n": r"line 2: the domain of p has 1 twice",
    "values(p, 3).\ns :: a ==> X ~ p, +X.\n": r"line 2: the domain of p must be a list",
    "s ==> +60.\n": r"line 2: a rule begins with Nonterminal :: label",
    "s :: a ==> 60.\n": r"line 2: write \+60",
    "s :: a ==> +_.\n": r"line 2: .*unbound",
    "helper.\n": r"no rules",
    "s :: a ==> {abort}.\n": r"halted",
    ":- role(b, passing).\ns :: a ==> +60.\n": r"line 2: no rule has the label b",
    ":- start(a(0)).\na(N) :: a ==> a(s(N)), +60.\n": r"argument grow",
    "s::a ==> t(_).\nt(X)::a ==> t(X).\nt(1)::b ==> [60,62,60].\n": r"cycle t\(1\) -> t\(1\)",
    ":- start(t).\ns :: a ==> +60.\n": r"line 2: unknown nonterminal t/0",
    "s :: a ==> t.\nt :: a ==> s.\nt :: b ==> +60.\n": r"the cycle (s -> t -> s|t -> s -> t)",
    "loop :- loop.\ns :: a ==> {loop}, +60.\n": r"line 3: .*still running",
    "d(N) :- M is N + 1, d(M), d(M).\ns :: a ==> {d(0)}.\n": r"line 3: .*(memory|running)",
    ":- halt.\ns :: a ==> +60.\n": r"line 2: halt/0 is not allowed",
    "s :: a ==> {shell(true)}, +60.\n": r"line 2: shell/1 is not allowed",
    "s :: a ==> {open(x, write, _)}, +60.\n": r"line 2: open/3 is not allowed",
    's :: a ==> {atom_string(G, "halt"), G}.\n': r"line 2: .*not allowed",
    "user:portray(_).\ns :: a ==> +60.\n": r"line 2: a grammar cannot define",
}


@pytest.mark.parametrize(("text", "message"), MISTAKES.items())
def test_a_mistake_is_named_with_its_file_and_line(write, text, message):
    with pytest.raises(mg.GrammarError, match=r"mine\.pl.*" + message):
        mg.compare(TUNES, write("mine.pl", HEAD + text))


def test_a_grammar_must_say_what_its_terminals_are(write):
    with pytest.raises(mg.GrammarError, match="viewpoint"):
        mg.compare(TUNES, write("mine.pl", ANY))


def test_an_underivable_melody_is_named_or_dropped_for_every_model(write):
    path = write("mine.pl", HEAD + ANY)
    tunes = {"fine": [60, 62], "odd": [60, 62, 65, 60]}
    with pytest.raises(mg.GrammarError, match=r"cannot derive odd.*note 3 \(pitch 65\)"):
        mg.compare(tunes, [path, "slg"])
    with pytest.warns(mg.MelogramWarning, match="odd"):
        table = mg.compare(tunes, [path, "slg", "i1gram"], drop_underivable=True)
    assert (set(table.notes), set(table.skipped)) == ({2}, {1})
    with pytest.warns(mg.MelogramWarning, match="odd"):
        table = mg.compare(tunes | {"more": [64]}, [path, "slg"], folds=3, drop_underivable=True)
    assert set(table.notes) == {3}


def test_a_body_that_can_fail_is_warned_of(write):
    path = write("mine.pl", HEAD + ANY.replace("+X", "{X < 64}, +X"))
    with pytest.warns(mg.MelogramWarning, match=r"line 4: the goal 64<64 fails"):
        mg.compare([60, 62], path)


def test_ctrl_c_stops_a_runaway_grammar_at_once(write):
    mark = write("mark", "").with_name("running")
    stall = f"s :: a ==> {{open('{mark}', write, S), close(S), sleep(100)}}.\n"
    arguments = ["compare", write("a.csv", "pitch\n60\n"), "-m", write("mine.pl", HEAD + stall)]
    command = [sys.executable, "-m", "melogram", *arguments, "-m", "slg", "--trusted"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        while not mark.exists() and run.poll() is None:
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        # The engine holds standard error open, so this returns only once it too has ended.
        assert "Traceback" not in run.communicate(timeout=50)[1]
    assert run.returncode == 130


def test_worker_processes_have_engines_of_their_own():
    jobs = (joblib.delayed(mg.compare)(TUNES, "i2gram") for _ in range(2))
    expected = mg.compare(TUNES, "i2gram").bits[0]
    assert [table.bits[0] for table in joblib.Parallel(2)(jobs)] == [expected] * 2


def test_a_goal_with_many_solutions_gives_one_derivation(write):
    path = write("mine.pl", HEAD + "s :: a ==> {member(_, [x, y, z])}, [60, 62].\n")
    assert mg.compare([60, 62], path).bits[0] == 0


def test_an_option_reaches_the_grammar_as_a_value_never_as_code(write):
    text = ":- option(top, atomic, 61).\nvalues(p, X) :- option(top, T), numlist(60, T, X).\n"
    path = write("mine.pl", HEAD + text + "s :: a ==> X ~ p, +X.\n")
    assert mg.compare([60], f"{path}:top=67").bits[0] == pytest.approx(math.log2(8))
    with pytest.raises(mg.GrammarError, match="halt"):
        mg.compare([60], f'{path}:top="]]). halt. %')


def test_a_trusted_grammar_may_do_anything_but_cannot_end_python(write, tmp_path):
    mark = tmp_path / "mark"
    path = write("mine.pl", HEAD + ANY + f":- open('{mark}', write, S), close(S).\n")
    assert mg.compare(TUNES, path, trusted=True).notes[0] == 6
    assert mark.exists()
    with pytest.raises(mg.GrammarError, match="halt"):
        mg.compare(TUNES, write("halts.pl", HEAD + ANY + ":- halt.\n"), trusted=True)


def test_a_grammar_that_stalls_is_stopped(write, monkeypatch):
    mg.compare(TUNES, "p1gram")
    monkeypatch.setattr(program, "TIME_LIMIT", 0.5)
    with pytest.raises(mg.GrammarError, match="stopped after"):
        mg.compare(TUNES, write("mine.pl", HEAD + "s :: a ==> {sleep(100)}.\n"))


def test_two_grammars_never_see_each_others_clauses(write):
    mg.compare([60], write("one.pl", HEAD + "secret(60).\ns :: a ==> {secret(X)}, +X.\n"), jobs=1)
    with pytest.raises(mg.GrammarError, match="unknown predicate secret/1"):
        mg.compare([60], write("two.pl", HEAD + "s :: a ==> {secret(X)}, +X.\n"), jobs=1)


def test_the_prolog_unit_tests():
    suite = Path(__file__).with_name("prolog") / "language.plt"
    command = [shutil.which("swipl"), "--on-warning=status", "-g", "run_tests", "-t", "halt", suite]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
