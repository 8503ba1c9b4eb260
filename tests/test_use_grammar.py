"""A grammar that takes the rules of others."""

import json
import math
import pickle
from pathlib import Path

import pytest

import melogram as mg
from melogram import locations
from melogram.models import registry

BASE = """:- viewpoint(symbols).
:- start(s).
values(letter, Letters) :- letters(Letters).
letters([a, b]).
s :: one ==> X ~ letter, +X.
s :: none ==> nil.
"""
USE = ":- use_grammar(base).\n"


def probability(path, string):
    return 2 ** mg.fit(None, path).parse(list(string)).log2_probability


@pytest.mark.parametrize(
    ("text", "string", "expected"),
    [
        (USE, "a", 1 / 4),
        (USE + "s :: two ==> [c, c].", "a", 1 / 6),
        (USE + "s :: none ==> +c.", "c", 1 / 2),
        ("s :: none ==> +c.\n" + USE, "c", 1 / 2),
        (USE + "values(letter, [c]).", "c", 1 / 2),
        (USE + "letters([a, b, c]).", "c", 1 / 6),
        (USE + ":- start(t).\nt :: twice ==> s, +c, s.", "acb", 1 / 16),
        (":- use_grammar(base, except([s/0])).\ns :: one ==> X ~ letter, [X, X].", "aa", 1 / 2),
        (":- use_grammar(left).\n:- use_grammar(right).\n" + USE, "l", 1 / 4),
        ("more(c).\n:- use_grammar(left).\n:- use_grammar(rival).", "c", 1 / 3),
    ],
)
def test_a_file_adds_to_what_it_uses_or_replaces_it(write, text, string, expected):
    write("base.pl", BASE)
    write("left.pl", USE + ":- restarts(1).\nmore(l).\ns :: left ==> {more(X)}, +X.")
    write("right.pl", USE + ":- restarts(1).\ns :: right ==> +r.")
    write("rival.pl", "more(r).")
    assert probability(write("mine.pl", text), string) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("\n\nt :: a ==> +a +.", r"other\.pl, line 3: Syntax error"),
        ("\nt :: a ==> u.", r"other\.pl, line 2: unknown nonterminal u/0"),
        ("\ns :: odd ==> {_ is foo}.", r"other\.pl, line 2: .*foo"),
        ("\nt :: a ==> {shell(true)}.", r"other\.pl, line 2: shell/1 is not allowed"),
        ("\n:- use_module(base).", r"other\.pl, line 2: loading base is not allowed"),
        ("\nletters([c]).", r"other\.pl, line 2: letters/1 is also defined on line 4 of .*base"),
        ("\n:- use_grammar(mine).", r"other\.pl, line 2: use_grammar\(mine\) makes a circle"),
        ("\n:- use_grammar(other).", r"other\.pl, line 2: .*circle"),
        ("\n:- use_grammar(gilbert).", r"other\.pl, line 2: unknown grammar.*'gilbert2'"),
        ("\n:- use_grammar('inner/deep').", r"other\.pl, line 2: unknown grammar"),
        ("\n:- use_grammar(_).", r"other\.pl, line 2: write use_grammar\(Name\)"),
        ("\n:- use_grammar(base, except([t/0])).", r"other\.pl, line 2: base has no nonterminal"),
        ("", r"mine\.pl, line 3: unknown nonterminal last/0"),
    ],
)
def test_a_mistake_is_named_with_its_own_file_and_line(write, other, message):
    write("base.pl", BASE)
    write("other.pl", other)
    write("inner/deep.pl", "deep.")
    last = "" if other else "s :: last ==> last."
    with pytest.raises(mg.GrammarError, match=message):
        probability(write("mine.pl", f"{USE}:- use_grammar(other).\n{last}"), "a")


def test_a_warning_names_the_file_that_was_used(write):
    write("base.pl", BASE + "s :: lost ==> {fail}.")
    with pytest.warns(mg.MelogramWarning, match=r"base\.pl, line 7: the goal fail fails"):
        mg.compare([["a"]], write("mine.pl", USE))


def test_one_of_the_files_must_declare_the_start(write):
    write("base.pl", BASE.replace(":- start(s).", ""))
    with pytest.raises(mg.GrammarError, match="must say where to begin"):
        probability(write("mine.pl", USE + "t :: a ==> s."), "a")


def test_every_file_pays_its_side_bits(write):
    write("base.pl", BASE + ":- side_bits(3).")
    assert registry.resolve(write("mine.pl", USE + ":- side_bits(3).")).program.side_bits == 6


def test_a_neighbour_counts_before_a_built_in_grammar_but_not_within_one(write):
    write("gilbert2.pl", BASE)
    assert probability(write("mine.pl", ":- use_grammar(gilbert2)."), "a") == pytest.approx(1 / 4)
    used = registry.resolve(write("mine.pl", ":- use_grammar(chained).")).program.used
    built_in = [locations.MODELS / name for name in ("chained.pl", "gilbert2.pl")]
    assert [it.text for it in used] == [path.read_text() for path in built_in]


def test_a_model_needs_none_of_its_files_once_it_is_read(write, tmp_path):
    base, path = write("base.pl", BASE), write("mine.pl", USE)
    program = registry.resolve(path).program
    mg.fit([["a"], ["a"]], path).save(saved := tmp_path / "model.json")
    base.unlink()
    path.unlink()
    assert str(tmp_path) not in saved.read_text()
    bits = mg.load_model(saved).score([["a"]])["bits"][0]
    assert bits == pytest.approx(-math.log2(3 / 4 * 3 / 4))
    assert pickle.loads(pickle.dumps(program)).ground().terminals == ["a", "b"]


def test_a_saved_model_never_reads_a_file(write, tmp_path):
    write("base.pl", BASE)
    mg.fit(None, write("mine.pl", USE)).save(saved := tmp_path / "model.json")
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"used": []}))
    with pytest.raises(mg.GrammarError, match="line 1: the grammar 'base' is missing"):
        mg.load_model(saved)


def test_the_source_depends_on_every_text_and_not_on_the_folder(write):
    def source(folder, base):
        write(f"{folder}/base.pl", base)
        return registry.resolve(write(f"{folder}/mine.pl", USE)).program.source

    assert source("one", BASE) == source("two", BASE) != source("one", BASE.replace("b]", "c]"))


def test_hybrid_is_saved_with_the_grammars_that_it_uses(tmp_path):
    tunes = [[60, 62, 64, 62, 60], [67, 65, 64, 62, 60]]
    model = mg.fit(tunes, "hybrid:grammar=gilbert2tied")
    model.save(saved := tmp_path / "hybrid.json")
    expected = model.score(tunes)["bits"].tolist()
    assert mg.load_model(saved).score(tunes)["bits"].tolist() == pytest.approx(expected)


def test_a_stored_model_that_uses_another_grammar_still_opens():
    model = mg.load_model(Path(__file__).with_name("stored") / "model-3.json")
    assert model.score([["a"]])["bits"][0] == pytest.approx(-math.log2(3 / 4 * 3 / 4))
