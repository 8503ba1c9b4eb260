:- module(ending,
          [ stack_number/2,             % +Stack, -Number
            ending_rule/5,              % +Budget, -Head, -Probability, -Left, -Right
            stack_shape/1               % -Shape
          ]).

/** <module> Equations for the probability that a derivation terminates

These are the fixed-point equations of the partition function, for grammars that
cannot be grounded. Each unknown is the probability that the derivation of a
stack of steps terminates. Steps that share no variable terminate independently,
so a stack is split between them, and each part is a separate unknown. There may
be infinitely many unknowns, so they are explored breadth first within a budget.
Python solves the equations, in inference/termination.py.
*/

:- use_module(library(apply), [exclude/3, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(terms), [term_size/2]).
:- use_module(derivation).
:- use_module(leftmost).

%!  stack_number(+Stack, -Number) is det.
%
%   Unknowns are numbered from 0 as they are met. A stack that only emits
%   terminals is sure to end, and has the number -1.

stack_number(Stack, Number) :-
    exclude(subsumes_term(_-emit(_)), Stack, Steps),
    (   Steps == []
    ->  Number = -1
    ;   symbol_number(rest(Steps), Number)
    ).

%!  ending_rule(+Budget, -Head, -Probability, -Left, -Right) is nondet.
%
%   The unknown Head is the sum, over its rules, of Probability * Left * Right.
%   Every unknown that is explored has a rule, and they come in order. Budget
%   is roughly the number of rules, beyond ten for each unknown already met.

ending_rule(Budget, Head, Probability, Left, Right) :-
    symbol_count(Met),
    nb_setval(spent, 0),
    between(0, inf, Head),
    (   symbol(Head, rest(Steps)),
        term_size(Steps, Size),
        Cost is Size // 100,
        count(spent, Cost, Spent),
        Spent < Budget + 10 * Met
    ->  rule_of(Steps, Probability, Left, Right),
        count(spent, 1, _)
    ;   !,
        fail
    ).

rule_of(Steps, 1.0, Left, Right) :-
    independent(Steps, Front, Back),
    !,
    stack_number(Front, Left),
    stack_number(Back, Right).
rule_of(Steps, Probability, Left, -1) :-
    (   move(Steps, Probability, Next),
        Probability > 0
    *-> stack_number(Next, Left)
    ;   Probability-Left = 0.0-(-1)
    ).

%   Front and Back are nonempty, make up Steps, and share no variable.

independent(Steps, Front, Back) :-
    append(Front, Back, Steps),
    Front \== [],
    Back \== [],
    term_variables(Front, Earlier),
    term_variables(Back, Later),
    \+ ( member(One, Earlier), member(Other, Later), One == Other ).

%!  stack_shape(-Shape:integer) is nondet.
%
%   One solution for each unknown, in order. Stacks that differ only in the
%   arguments of their steps have the same shape.

stack_shape(Shape) :-
    symbol(_, rest(Steps)),
    maplist(step_shape, Steps, Shapes),
    term_hash(Shapes, Shape).

step_shape(_-call(Nonterminal), Name/Arity) :-
    callable(Nonterminal),
    !,
    functor(Nonterminal, Name, Arity).
step_shape(Line-_, Line).
