"""What the author of a grammar meets: messages about goals, and numbers that rules compute."""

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
