:- module(grounding,
          [ ground_grammar/1            % +Start
          ]).

/** <module> From rules with variables to a finite grammar

Every nonterminal that the start symbol can reach is expanded once, and the
result is left in derivation:ground_rule/5.
*/

:- use_module(library(terms), [term_size/2]).
:- use_module(derivation).

%   A rule's number must fit an edge of a packed forest.
budget(rules, 500 000).
budget(cells, 5 000 000).

%!  ground_grammar(+Start) is semidet.
%
%   Fails if a nonterminal is called with an unbound argument, or if the
%   grammar is over budget.

ground_grammar(Start) :-
    forget_derivations,
    nb_setval(rules, 0),
    nb_setval(cells, 0),
    symbol_number(call(Start), 0),
    expand_from(0).

expand_from(Head) :-
    symbol(Head, Symbol),
    !,
    (   Symbol = emit(_)
    ->  true
    ;   forall(expansion(Symbol, Label, Draw, Steps), rule(Head, Label, Draw, Steps))
    ),
    within_budget(Head, Symbol),
    Next is Head + 1,
    expand_from(Next).
expand_from(_).

rule(Head, Label, Draw, Steps) :-
    (   Steps = [First|Others], First \= _-draw(_, _)
    ->  child([First], Left)
    ;   Others = [],
        child(Steps, Left)
    ),
    (   run_goals(Others, Rest)
    ->  child(Rest, Right),
        count(rules, 1, _),
        add_rule(Head, Label, Draw, Left, Right)
    ;   true
    ).

child(Steps, Number) :-
    one_symbol(Steps, Symbol),
    (   Symbol = call(Nonterminal)
    ->  ground(Nonterminal)
    ;   true
    ),
    symbol_number(Symbol, Number).

%   The final number of rules is extrapolated from the mean number for each symbol
%   expanded so far, so that a grammar which is far too large is abandoned early.

within_budget(Head, Symbol) :-
    term_size(Symbol, Size),
    count(cells, Size, Cells),
    nb_getval(rules, Rules),
    symbol_count(Symbols),
    budget(rules, MostRules),
    budget(cells, MostCells),
    Cells =< MostCells,
    max(Rules, Symbols * 10) =< MostRules,
    Rules * Symbols =< 2 * MostRules * max(Head, 200).
