"""An untrusted grammar runs only checked goals, and any grammar gives one result every time."""

import json
import math

import pytest

import melogram as mg
from melogram.pdcg import engine

GRAMMAR = ":- viewpoint(symbols).\ns :: one ==> +a.\ns :: more ==> +a, s.\n"
STRINGS = [["a"], ["a", "a"]]
# This goal leaves a marker file, and does nothing else.
MARK = "(open('{folder}/marker', write, S), close(S))"


def bits(path, strings=STRINGS, **options):
    return mg.compare(strings, path, jobs=1, **options).bits[0]


@pytest.fixture
def folder(write, tmp_path, monkeypatch):
    """The working folder of a new engine, with a module in it that leaves the marker."""
    write("neighbour.pl", f":- module(neighbour, []).\n:- {MARK}.\n".format(folder=tmp_path))
    monkeypatch.chdir(tmp_path)
    engine.shut_down()
    yield tmp_path
    engine.shut_down()


UNCHECKED = [
    ":- use_module(neighbour).",
    ":- use_module(neighbour, []).",
    ":- use_module([neighbour]).",
    ":- use_module(library(lists)), use_module(neighbour).",
    ":- use_module(library('../../../../../../../..{folder}/neighbour')).",
    ":- use_module(library(process)).",
    ":- load_files(neighbour, []).",
    ":- ensure_loaded(neighbour).",
    ":- include(neighbour).",
    ":- consult(neighbour).",
    ":- [neighbour].",
    ":- autoload(neighbour).",
    ":- reexport(neighbour).",
    ":- initialization({mark}).",
    ":- initialization({mark}, now).",
    ":- maplist(use_module, [neighbour]).",
    ":- call([]>>use_module(neighbour)).",
    ":- phrase({{use_module(neighbour)}}, _).",
    ":- bagof(_, _^use_module(neighbour), _).",
    "load :- use_module(neighbour).\n:- load.",
    "s :: load ==> {{use_module(neighbour)}}, +a.",
    "s :: load ==> use_module(neighbour) | +a.",
    "values(v, [a]) :- use_module(neighbour).",
    "tied(s, t) :- use_module(neighbour).",
    "term_expansion(_, _) :- {mark}.",
    "goal_expansion(_, _) :- {mark}.",
    "user:term_expansion(_, _) :- {mark}.",
    "(user:portray(_) => {mark}).",
    "go.\n:- assertz((go => {mark})).",
    ":- user:assertz(file_search_path(library, '.')).",
    ":- loader:assertz(rule(s, x, 1, user:{mark}, [1-emit(a)])).",
    ":- call(loader:assertz, rule(s, x, 1, user:{mark}, [1-emit(a)])).",
    ":- H = language:data(_, _, _), clause(H, _).",
    ":- apply:maplist(assertz, [x]).",
    "s :: free ==> {{language:retractall(consulted(_))}}, +a.",
    ':- print_message(error, format("~@", [{mark}])).',
    ':- message_to_codes(_, _, _), message_to_string(format("~@", [{mark}]), _).',
    ':- throw(error(format("~@", [{mark}]), _)).',
    ":- format(atom(_), '~W', [x, [portray_goal([_, _]>>{mark})]]).",
    ":- term_string(x, _, [portray_goal([_, _]>>{mark})]).",
    ":- put_attr(X, freeze, user:{mark}), X = 1.",
    ":- set_prolog_flag(autoload, false).",
    ":- use_module(library(random), [random/1 as pick]).",
    "'|'(_, _).\n:- '|'({mark}, true).",
    "'@'(_, _).\n:- '@'({mark}, user).",
    ":- throw(fault(here, there)).",
]


def test_no_directive_or_hook_runs_unchecked_code(folder, write):
    for text in UNCHECKED:
        line = text.format(folder=folder, mark=MARK.format(folder=folder))
        with pytest.raises(mg.GrammarError, match=r"mine\.pl, line [45]: "):
            bits(write("mine.pl", GRAMMAR + line + "\n"))
            pytest.fail(line)
        assert not (folder / "marker").exists(), line


def test_a_neighbour_is_loaded_only_if_the_grammar_or_saved_model_is_trusted(folder, write):
    mg.fit(STRINGS, write("mine.pl", GRAMMAR)).save(saved := folder / "model.json")
    fields = json.loads(saved.read_text())
    fields["grammar"] += ":- use_module(neighbour).\n"
    saved.write_text(json.dumps(fields))
    with pytest.raises(mg.GrammarError, match=r"line 4: loading neighbour is not allowed"):
        mg.load_model(saved)
    assert not (folder / "marker").exists()
    mg.load_model(saved, trusted=True)
    assert (folder / "marker").exists()


ORDINARY = [
    "v(L) :- lists:append([a], [b, c], L).",
    "v(L) :- maplist([N, X]>>(M is N + 96, char_code(X, M)), [1, 2, 3], L).",
    "v(L) :- setof(X, N^member(X-N, [a-1, b-2, c-3]), L).",
    "v(L) :- aggregate_all(set(X), limit(3, sub_atom(abcd, _, 1, _, X)), L).",
    "v(L) :- list_to_assoc([a-1, b-1, c-1], A), assoc_to_keys(A, L), assertion(L = [_|_]).",
    "v([a, B, c]) :- dif(B, a), format(atom(B), '~w', [b]), sumlist([1], 1), \\+ fail.",
    "v(L) :- predsort([O, A, B]>>compare(O, A, B), [c, b, a], L), catch(true, _, fail).",
    "v(L) :- foldl([X, T, [X|T]]>>true, [c, b, a], [], L), once(phrase(([a], [b, c]), L)).",
    ":- use_module(library(clpfd)).\nv([a, b, X]) :- X + 1 #= 3, X in 0..5, label([X]).",
    ":- use_module(library(lists), [last/2]).\nv([a, b, X]) :- last([c], X).",
    "add :- forall(member(X, [a, b, c]), assertz(f(X))).\n:- add.\nv(L) :- findall(X, f(X), L).",
    "random(a). date(b). flag(c).\nv([A, B, C]) :- random(A), date(B), flag(C).",
    "f(a). f(b). f(c).\nv(L) :- findall(X, clause(f(X), true), L).",
    "v([a, random(1), random_float]).",
]


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_prolog_is_allowed(write, text):
    rules = ":- viewpoint(symbols).\nvalues(k, L) :- v(L).\ns :: one ==> X ~ k, +X.\n"
    assert bits(write("mine.pl", rules + text), [["a"]]) == pytest.approx(math.log2(3))


UNREPEATABLE = {
    "random_between(1, 2, _)": "random_between/3 uses random numbers",
    "maplist(random_permutation, [[1, 2]], _)": "random_permutation/2 uses random numbers",
    "_ is 1 + random(2)": "random/1 uses random numbers",
    "random_float < 2": "random_float/0 uses random numbers",
    "E = random(9), _ is E": "this goal uses random numbers",
    "sum_list([random_float], 7)": "this goal uses random numbers",
    "get_time(_)": "get_time/1 reads a clock",
    "statistics(inferences, _)": "statistics/2 reads a clock",
    "E = cputime, _ is E": "cputime/0 reads a clock",
    "assertz(seen)": "assertz/1 keeps state",
    "gensym(a, _)": "gensym/2 keeps state",
    "nb_getval(symbols, _)": "nb_getval/2 keeps state",
    "flag(n, N, N + 1)": "flag/3 keeps state",
    "set_prolog_flag(prefer_rationals, true)": "set_prolog_flag/2 keeps state",
}


@pytest.mark.parametrize(("goal", "cause"), UNREPEATABLE.items())
def test_a_goal_that_is_no_function_of_its_arguments_is_refused(write, goal, cause):
    message = rf"mine\.pl, line 4: {cause}.*draw from a switch with ~"
    for text in (f"s :: odd ==> {{{goal}}}, +b.", f"values(k, [b]) :- {goal}.\ns :: b ==> _ ~ k."):
        with pytest.raises(mg.GrammarError, match=message):
            bits(write("mine.pl", GRAMMAR + text))


def test_a_helper_that_keeps_state_is_refused_at_its_own_line(write):
    text = "s :: odd ==> {note}, +b.\nnote :- assertz(seen).\n"
    with pytest.raises(mg.GrammarError, match="line 5: assertz/1 keeps state"):
        bits(write("mine.pl", GRAMMAR + text))


def test_a_trusted_random_goal_gives_one_answer_on_every_run_and_route(write):
    rules = ":- viewpoint(symbols).\ns :: two ==> X ~ k(1), Y ~ k(2), [X, Y].\n"
    domain = "values(k(_), L) :- random_between(2, 200, N), numlist(1, N, L).\n"
    path = write("mine.pl", rules + domain)
    found = {bits(f"{path}{route}", [[1, 1]], trusted=True) for route in ("", "", ":route=tabled")}
    assert max(found) == pytest.approx(min(found), abs=1e-9)
    size = 2 ** (found.pop() / 2)
    assert size == pytest.approx(round(size))


def test_a_clock_is_refused_even_if_trusted(write):
    with pytest.raises(mg.GrammarError, match="line 4: get_time/1 reads a clock"):
        bits(write("mine.pl", GRAMMAR + "s :: odd ==> {get_time(_)}, +b."), trusted=True)


def test_a_flag_does_not_reach_the_next_grammar(write):
    half = ":- viewpoint(symbols).\ns :: half ==> {X is 1 / 2, (float(X) -> T = a ; T = b)}, +T.\n"
    flagged = write("flagged.pl", ":- set_prolog_flag(prefer_rationals, true).\n" + half)
    assert bits(flagged, [["b"]]) == 0
    assert bits(write("plain.pl", half), [["a"]]) == 0
