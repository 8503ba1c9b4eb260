:- use_module(library(plunit)).
:- use_module('../../prolog/derivation').
:- use_module('../../prolog/grounding').
:- use_module('../../prolog/language').
:- use_module('../../prolog/loader').
:- use_module('../../prolog/switches').

grounded(Text, Start) :-
    gensym(grammar, Module),
    load_grammar([file(0, test, Text, none, '')], Module, sandboxed),
    ground_grammar(Start).

:- begin_tests(language).

test(a_range_is_stretched_just_enough, Values-Ranges == [-3, -2, -1, 0, 1]-[(-1)-1]) :-
    set_context([], data([-3, 0], [], [])),
    widened(-1, 1, Values),
    widened(-1, 1, _),
    findall(Low-High, consulted(range(Low, High)), Ranges).

test(an_undeclared_option, error(existence_error(option, states))) :-
    set_context([], data([], [], [])),
    option(states, _).

:- end_tests(language).

:- begin_tests(grounding).

test(a_switch_has_just_the_labels_whose_guards_hold, Switches == [n(1)-[stop, down], n(0)-[stop]]) :-
    grounded("n(_) :: stop ==> +x.  n(N) :: down ==> N > 0 | {M is N - 1}, n(M).", n(1)),
    findall(Name-Labels, switch(rule, Name, _, Labels), Switches).

test(the_rest_of_a_body_is_shared, Count == 46) :-
    grounded("values(to(_), [1,2,3]).  values(says(_), [a,b,c,d,e,f,g,h,i,j]).
              h(_) :: end ==> nil.
              h(Y) :: go ==> X ~ to(Y), Z ~ says(X), +Z, h(X).", h(0)),
    % 4 ends, 4 * 3 moves and 3 * 10 emissions.
    aggregate_all(count, ground_rule(_, _, _, _, _), Count).

test(msw_in_braces_is_a_draw, Values == [a, b]) :-
    grounded("values(v, [a, b]).  s :: only ==> {msw(v, X)}, [X, X, X].", s),
    switch(draw, v, _, Values).

test(one_domain_from_another, Values == [a, b]) :-
    grounded("values(v, [a, b]).  values(w, X) :- get_values(v, X).  s :: only ==> X ~ w, +X.", s),
    switch(draw, w, _, Values).

test(a_growing_argument_meets_the_budget, fail) :-
    grounded("c(N) :: more ==> +x, c(s(N)).", c(0)).

:- end_tests(grounding).
