"""What the author of a grammar meets: messages about goals, and numbers that rules compute."""

import math
from fractions import Fraction

import pytest

import melogram as mg

ROUTES = pytest.mark.parametrize("route", ["", ":route=tabled"])
MOVES = ":- viewpoint(interval).\ns :: last ==> m(end).\nm(P) :: plain ==> +P.\n"

# Each text begins on line 4.
MISTAKES = {
    "m(P) :: up ==> P > 0 | +P.": ("line 4: the goal `end>0`", "test integer(P) first"),
    "m(P) :: up ==> between(1, 2, P) | +P.": ("`between(1, 2, end)`", "integer(P)"),
    "m(P) :: up ==> Q = 1, Q > 0, P > 0 | +P.": ("`end>0`", "integer(P)"),
    "m(P) :: up ==> {Q is P + 1}, +Q.": ("`Q is end+1`", "integer(P)", "guard, before |"),
    "m(P) :: up ==> small(P) | +P.\nsmall(X) :- size(X, S), S < 3.\nsize(X, Y) :- Y is abs(X).": (
        "line 6: the goal `Y is abs(end)`, reached from `small(end)` on line 4",
        "integer(X)",
    ),
    "m(P) :: up ==> X ~ k(P), +X.\nvalues(k(N), L) :- numlist(0, N, L).": (
        "line 5: the goal `numlist(0, end, L)`",
        "integer(N)",
        "guard of the rule that draws from k(end), on line 4",
    ),
    "tied(m(P), m(S)) :- S is sign(P).": ("line 4: the goal `S is sign(end)`", "integer(P)"),
    "m(P) :: up ==> maplist([A, B]>>(B is -A), [1, P], _) | +P.": ("`B is -end`", "integer(A)"),
    "m(P) :: up ==> forall(member(A, [P]), odd(A)) | +P.\nodd(N) :- N mod 2 =:= 1.": (
        "line 5: the goal `end mod 2=:=1`",
    ),
    "m(P) :: up ==> catch(P > 1, error(_, _), true), P < 3 | +P.": ("`end<3`",),
    "m(P) :: up ==> \\+ f(P), P < 3 | +P.\nf(end) :- !, fail.\nf(X) :- X > 1.": (
        "line 4: the goal `end<3`",
    ),
    "m(_) :: up ==> n((2, 1)).\nn(P) :: up ==> P > 0 | +P.": (
        "line 5: the goal `(2, 1)>0`",
        "P = (Move, _)",
    ),
    "m(_) :: up ==> n((end, 1)).\nn((P, D)) :: up ==> D > 0, P > 0 | +P.": ("integer(P)",),
    "m(_) :: up ==> {Size = 1, Q is Sise}, +Q.": ("`Q is Sise`", "once in the clause (Size, Sise)"),
    "m(_) :: up ==> {Q is 1 / 0}, +Q.": ("`Q is 1/0` raised an error",),
    "twice(As, Bs) :- maplist(A, B, B is 2 * A, As, Bs).": (
        "line 4: `maplist(A, B, B is 2*A, As, Bs)` calls a goal that is not known",
        "write `findall(B, (member(A, As), B is 2*A), Bs)`",
    ),
    "holds(Test, X) :- call(Test, X).": ("line 4: `call(Test, X)`", "findall/3 or a lambda"),
    "m(Test) :: up ==> Test | +1.": ("line 4: `Test`", "write the goal out"),
}


@ROUTES
@pytest.mark.parametrize(("text", "parts"), MISTAKES.items())
def test_a_message_names_the_goal_and_the_mend(write, route, text, parts):
    with pytest.raises(mg.GrammarError, match=r"mine\.pl, line") as raised:
        mg.compare([60], f"{write('mine.pl', MOVES + text)}{route}")
    for part in parts:
        assert part in str(raised.value)


def test_a_goal_is_quoted_from_the_file_that_holds_it(write):
    write("base.pl", MOVES + "small(X) :- Y is abs(X), Y < 3.\n")
    text = ":- use_grammar(base).\n:- start(s).\nm(P) :: up ==> small(P) | +P.\n"
    message = r"base\.pl, line 4: the goal `Y is abs\(end\)`.* on line 3 of .*mine\.pl"
    with pytest.raises(mg.GrammarError, match=message):
        mg.compare([60], write("mine.pl", text))


def test_a_library_goal_is_not_taken_for_the_grammars_own(write):
    text = "m(P) :: up ==> lists:sum_list([P], _) | +P.\nsum_list([X], Y) :- Y is X.\n"
    with pytest.raises(mg.GrammarError, match=r"line 4: the goal `sum_list\(\[end\]"):
        mg.compare([60], write("mine.pl", MOVES + text), trusted=True)


@ROUTES
def test_the_mends_give_a_grammar_that_runs(write, route):
    text = """
        s :: go ==> X ~ even, m(X), s.
        m(P) :: up ==> integer(P), P > 2 | +1, +1.
        values(even, Bs) :- findall(B, (member(A, [0, 1, 2]), B is 2 * A), Bs).
    """
    model = mg.fit(None, f"{write('mine.pl', MOVES + text)}{route}")
    assert 2 ** model.parse([60, 64]).log2_probability == pytest.approx(1 / 2 / 3 / 2 / 2)


def tune(write, *lengths):
    """Write a scale whose notes last these fractions of a beat."""
    notes = (
        f"{name}{it.numerator}/{it.denominator}"
        for name, it in zip("CDEFGAB", map(Fraction, lengths), strict=False)
    )
    return write("tune.abc", "X:1\nM:none\nL:1/4\nK:C\n" + " ".join(notes) + "\n")


COMPUTED = {
    "1 / 3": "1/3",
    "2 / 3": "2/3",
    "1 / 6": "1/6",
    "1 / 7": "1/7",
    "1 / 3 / 2 / 2": "1/12",
    "1r3": "1/3",
    "1r2": "1/2",
    "2 * 0.5": "1",
    "4 / 2": "2",
    "0.1 * 3 / 0.3": "1",
    "1 / 128": "1/128",
    "3 / 128": "3/128",
}


@ROUTES
@pytest.mark.parametrize(("expression", "length"), COMPUTED.items())
def test_a_computed_duration_is_the_datas(write, route, expression, length):
    text = f":- viewpoint(duration).\ns :: a ==> {{D is {expression}}}, +D, +D.\ns :: b ==> +9.\n"
    model, melody = mg.fit(None, f"{write('mine.pl', text)}{route}"), tune(write, length, length)
    assert model.parse(melody).log2_probability == pytest.approx(-1)
    assert model.surprise(melody)["information"].tolist() == pytest.approx([1, 0])
    drawn = {tuple(map(repr, it.symbols)) for it in model.sample(20)}
    symbols = mg.symbols(melody, "duration")["symbol"]
    assert drawn == {("9",), tuple(f"{it:g}" for it in symbols)}


@ROUTES
def test_every_form_of_a_number_counts_towards_one_terminal(write, route):
    text = ":- viewpoint(duration).\nvalues(d, [1, 1.0, 1r3, 0.333333, 0.33333333]).\n"
    model = mg.fit(None, f"{write('mine.pl', text + 's :: a ==> D ~ d, +D.')}{route}")
    for length, probability in (("1", 2 / 5), ("1/3", 3 / 5)):
        bits = model.surprise(tune(write, length))["information"].sum()
        assert bits == pytest.approx(-math.log2(probability))


@ROUTES
@pytest.mark.parametrize(
    "viewpoint", ["interval+onset-interval+duration", "'interval + Onset_Interval + duration'"]
)
def test_numbers_are_matched_inside_linked_terminals(write, route, viewpoint):
    rule = "s :: a ==> {I is 4 / 2.0, T is 2 / 3}, [(I, T, T), (end, end, 1r3)].\n"
    model = mg.fit(None, f"{write('mine.pl', f':- viewpoint({viewpoint}). ' + rule)}{route}")
    assert model.parse(tune(write, "2/3", "1/3")).log2_probability == 0


@ROUTES
@pytest.mark.filterwarnings("ignore:.*may not match")
def test_a_computed_value_is_found_in_a_domain(write, route):
    text = """:- viewpoint(duration).
        values(d, [(0.666667, 1), (0.666667, 2), (0.5, 1)]).
        s :: a ==> {T is 2 / 3}, (T, 1.0) ~ d, +T.
    """
    table = mg.compare(tune(write, "2/3"), f"{write('mine.pl', text)}{route}")
    assert table.bits[0] == pytest.approx(math.log2(3))


@ROUTES
def test_a_fraction_can_be_recovered_from_the_alphabet(write, route):
    text = """:- viewpoint(duration).
        values(d, Ds) :- alphabet(Ds).
        s :: a ==> D ~ d, {Exact is round(D * 48) rdiv 48, Twice is 2 * Exact}, +D, +Twice.
    """
    table = mg.compare(tune(write, "1/3", "2/3"), f"{write('mine.pl', text)}{route}")
    assert table.bits[0] - table.side_bits[0] == pytest.approx(1)


@ROUTES
def test_symbols_are_not_rounded(write, route):
    text = ":- viewpoint(symbols).\nvalues(d, [1r3, 0.333333, 1.0e-7, 2.0]).\ns :: a ==> D ~ d, +D."
    model = mg.fit(None, f"{write('mine.pl', text)}{route}")
    for symbol in (1 / 3, 0.333333, 1e-7, 2):
        assert model.parse([symbol]).log2_probability == pytest.approx(-2)


def test_a_switch_keeps_the_names_under_which_its_counts_are_saved(write):
    text = ":- viewpoint(duration).\nvalues(d, [1.0, 1r3]).\ns :: a ==> D ~ d, n(D).\n"
    switches = mg.fit(None, write("mine.pl", text + "n(D) :: a ==> +D.\n")).switches
    assert set(switches["switch"]) == {"s", "d", "n(1.0)", "n(1r3)"}
    assert set(switches["value"]) == {"a", "1.0", "1r3"}
