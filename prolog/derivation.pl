:- module(derivation,
          [ forget_derivations/0,
            expansion/4,                % +Symbol, -Label, -Draw, -Steps
            run_goals/2,                % +Steps, -Rest
            one_symbol/2,               % +Steps, -Symbol
            symbol_number/2,            % +Symbol, -Number
            symbol_count/1,             % -Count
            symbol/2,                   % ?Number, ?Symbol
            ground_rule/5,              % ?Head, ?Label, ?Draw, ?Left, ?Right
            add_rule/5,                 % +Head, +Label, +Draw, +Left, +Right
            loss/2,                     % ?Line, ?Cause
            count/3                     % +Counter, +Amount, -Before
          ]).

/** <module> One step of a derivation, and the symbols and rules that are met

A symbol is call(Nonterminal), emit(Terminal) or rest(Steps). One step makes at
most one choice of rule and one draw. Longer bodies are binarised: the remaining
steps become a rest/1 symbol, shared by all rules that continue in the same way.
That is why an HMM with S states and V pitches grounds to S*S + S*V rules, and
not to S*S*V.
*/

:- use_module(library(lists), [member/2]).
:- use_module(faults).
:- use_module(switches).
:- use_module(terminals).

:- dynamic symbol/2, ground_rule/5, loss/2.

%!  symbol(?Number, ?Symbol) is nondet.
%!  ground_rule(?Head, ?Label, ?Draw, ?Left, ?Right) is nondet.
%
%   Head, Left and Right are symbol numbers, and Label and Draw are parameter
%   numbers. A missing child or parameter is -1.

%!  loss(?Line, ?Cause:string) is nondet.
%
%   A derivation can fail on Line after a random choice has been made, so the
%   grammar loses probability mass there.

%!  forget_derivations is det.

forget_derivations :-
    retractall(symbol(_, _)),
    retractall(ground_rule(_, _, _, _, _)),
    retractall(loss(_, _)),
    forget_switches,
    set_precisions,
    trie_new(Numbers),
    nb_setval(symbol_numbers, Numbers),
    nb_setval(symbols, 0).

%!  expansion(+Symbol, -Label, -Draw, -Steps) is nondet.
%
%   Expand Symbol by one step. Label is the parameter of the chosen rule, and Draw
%   that of the value drawn if the body begins with a draw; either may be -1.
%   Steps is what remains of the body after that draw and the goals around it.

expansion(Symbol, Label, Draw, Steps) :-
    body(Symbol, Label, Body),
    run_goals(Body, Rest),
    (   Rest = [Line-draw(Value, Switch)|Later]
    ->  outcomes(Line, Switch, Choices),
        (   nonvar(Value), member(_-Other, Choices), Other \= Value, \+ same_value(Other, Value)
        ->  note_loss(Line, "a draw from ~q may not match ~q", [Switch, Value])
        ;   true
        ),
        (   var(Value)
        ->  member(Draw-Value, Choices)
        ;   member(Draw-Drawn, Choices),
            (   Drawn = Value -> true ; same_value(Drawn, Value) )
        ),
        run_goals(Later, Steps)
    ;   Draw = -1,
        Steps = Rest
    ).

body(call(Nonterminal), Label, Steps) :-
    applicable(Nonterminal, Choices),
    (   Choices == []
    ->  note_loss(0, "no rule applies to ~q", [Nonterminal]),
        fail
    ;   member(Label-(Nonterminal-Steps), Choices)
    ).
body(rest(Steps), -1, Steps).

%!  run_goals(+Steps, -Rest) is semidet.
%
%   Run the goals at the front of Steps, leaving Rest. If one fails, record the
%   loss and fail.

run_goals([Line-goal(Goal)|Steps], Rest) :-
    !,
    (   first_solution(Line, body, Goal)
    ->  run_goals(Steps, Rest)
    ;   strip_module(Goal, _, Plain),
        note_loss(Line, "the goal ~q fails", [Plain]),
        fail
    ).
run_goals(Steps, Steps).

note_loss(Line, _, _) :-
    loss(Line, _),
    !.
note_loss(Line, Format, Arguments) :-
    catch(fault(Line, Format, Arguments), fault(_, Cause), assertz(loss(Line, Cause))).

%!  one_symbol(+Steps, -Symbol) is det.
%
%   Symbol is the single symbol that derives Steps, or `none` if Steps is empty.

one_symbol([], none) :-
    !.
one_symbol([Line-emit(Emitted)], emit(Terminal)) :-
    !,
    terminal(Line, Emitted, Terminal).
one_symbol([Line-call(Nonterminal)], call(Nonterminal)) :-
    !,
    (   callable(Nonterminal)
    ->  true
    ;   fault(Line, "~q is not a nonterminal", [Nonterminal])
    ).
one_symbol(Steps, rest(Steps)).

%!  symbol_number(+Symbol, -Number) is det.
%
%   Symbols are numbered from 0 as they are met; `none` is -1.

symbol_number(none, -1) :-
    !.
symbol_number(Symbol, Number) :-
    nb_getval(symbol_numbers, Numbers),
    (   trie_lookup(Numbers, Symbol, Number)
    ->  true
    ;   count(symbols, 1, Number),
        trie_insert(Numbers, Symbol, Number),
        assertz(symbol(Number, Symbol))
    ).

%!  symbol_count(-Count) is det.

symbol_count(Count) :-
    nb_getval(symbols, Count).

%!  add_rule(+Head, +Label, +Draw, +Left, +Right) is det.

add_rule(Head, Label, Draw, Left, Right) :-
    assertz(ground_rule(Head, Label, Draw, Left, Right)).

%!  count(+Counter, +Amount, -Before) is det.
%
%   Add Amount to the global variable Counter, whose old value is Before.

count(Counter, Amount, Before) :-
    nb_getval(Counter, Before),
    After is Before + Amount,
    nb_setval(Counter, After).
