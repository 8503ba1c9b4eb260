:- module(grounding,
          [ ground_grammar/1,           % +Start
            symbol/2,                   % ?Number, ?Symbol
            ground_rule/5               % ?Head, ?Label, ?Draw, ?Left, ?Right
          ]).

/** <module> From rules with variables to a finite grammar

Every nonterminal that the start symbol can reach is expanded once. A ground
rule has at most one label, one draw and two children. What is left of a longer
body becomes a symbol of its own, rest(Steps), shared by all rules that go on
in the same way. That is why an HMM with S states and V pitches grounds to
S*S + S*V rules, and not to S*S*V.
*/

:- use_module(library(lists), [member/2]).
:- use_module(library(terms), [term_size/2]).
:- use_module(faults).
:- use_module(switches).

:- dynamic symbol/2, ground_rule/5.

%!  symbol(?Number, ?Symbol) is nondet.
%
%   Symbol is call(Nonterminal), emit(Terminal) or rest(Steps). The start
%   symbol is number 0.

%!  ground_rule(?Head, ?Label, ?Draw, ?Left, ?Right) is nondet.
%
%   Head, Left and Right are symbol numbers, Label and Draw parameter numbers.
%   What a rule lacks is -1.

budget(rules, 500 000).
budget(symbols, 100 000).
budget(cells, 5 000 000).

%!  ground_grammar(+Start) is det.

ground_grammar(Start) :-
    retractall(symbol(_, _)),
    retractall(ground_rule(_, _, _, _, _)),
    forget_switches,
    forall(budget(Resource, _), nb_setval(Resource, 0)),
    trie_new(Numbers),
    symbol_number(Numbers, 0-call(Start), _),
    expand_from(0, Numbers).

expand_from(Head, Numbers) :-
    symbol(Head, Symbol),
    !,
    forall(( alternative(Symbol, Label, Steps),
             body(Steps, Numbers, Draw, Left, Right)
           ),
           ( spend(rules, 1, _),
             assertz(ground_rule(Head, Label, Draw, Left, Right))
           )),
    Next is Head + 1,
    expand_from(Next, Numbers).
expand_from(_, _).

alternative(call(Nonterminal), Label, Steps) :-
    applicable(Nonterminal, Choices),
    member(Label-(_-Steps), Choices).
alternative(rest(Steps), -1, Steps).

body(Steps0, Numbers, Draw, Left, Right) :-
    run_goals(Steps0, Steps1),
    (   Steps1 = [Line-draw(Value, Switch)|Steps2]
    ->  outcomes(Line, Switch, Choices),
        member(Draw-Value, Choices),
        run_goals(Steps2, Steps)
    ;   Draw = -1,
        Steps = Steps1
    ),
    (   Steps = [First|Others], First \= _-draw(_, _)
    ->  symbol_number(Numbers, First, Left),
        run_goals(Others, Rest),
        one_symbol(Rest, Numbers, Right)
    ;   one_symbol(Steps, Numbers, Left),
        Right = -1
    ).

run_goals([Line-goal(Goal)|Steps], Rest) :-
    !,
    first_solution(Line, Goal),
    run_goals(Steps, Rest).
run_goals(Steps, Steps).

one_symbol([], _, -1) :-
    !.
one_symbol([Step], Numbers, Number) :-
    Step \= _-draw(_, _),
    !,
    symbol_number(Numbers, Step, Number).
one_symbol(Steps, Numbers, Number) :-
    symbol_number(Numbers, 0-rest(Steps), Number).

symbol_number(Numbers, _-Symbol, Number) :-
    trie_lookup(Numbers, Symbol, Number),
    !.
symbol_number(Numbers, Line-Symbol, Number) :-
    (   ( Symbol = rest(_) ; ground(Symbol) )
    ->  true
    ;   arg(1, Symbol, Term),
        fault(Line, "~q has an unbound variable", [Term])
    ),
    term_size(Symbol, Cells),
    spend(cells, Cells, _),
    spend(symbols, 1, Number),
    trie_insert(Numbers, Symbol, Number),
    assertz(symbol(Number, Symbol)).

spend(Resource, Amount, Before) :-
    nb_getval(Resource, Before),
    After is Before + Amount,
    nb_setval(Resource, After),
    budget(Resource, Limit),
    (   After =< Limit
    ->  true
    ;   fault(0, "the grammar is too large to ground: it needs over ~D ~w. \c
                  Does an argument grow without bound?", [Limit, Resource])
    ).
