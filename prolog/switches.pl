:- module(switches,
          [ forget_switches/0,
            applicable/2,               % +Nonterminal, -Choices
            outcomes/3,                 % +Line, +Switch, -Choices
            switch/4                    % ?Kind, ?Name, ?First, ?Values
          ]).

/** <module> Switches and their parameters

A switch is a categorical distribution, as in PRISM, and a parameter is the
probability of one of its outcomes. Parameters are numbered from 0, in the order
in which their switches are first met, and consecutively within a switch.
*/

:- use_module(library(apply), [foldl/5]).
:- use_module(library(lists), [append/3]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module(faults).
:- use_module(loader).
:- use_module(sources).

:- dynamic switch/4.

%!  switch(?Kind, ?Name, ?First, ?Values) is nondet.
%
%   A switch that has been met, whose first parameter is First. Kind is `rule`
%   for a nonterminal's choice among labels, and `draw` for one of values/2.

%!  forget_switches is det.

forget_switches :-
    retractall(switch(_, _, _, _)),
    trie_new(Known),
    nb_setval(known_switches, Known),
    nb_setval(parameter_count, 0).

%!  applicable(+Nonterminal, -Choices:list(pair)) is det.
%
%   Choices has a Parameter-(Nonterminal-Steps) pair for each rule whose head
%   matches and whose guard holds.

applicable(Nonterminal, Choices) :-
    findall((Label-Line)-(Nonterminal-Steps),
            ( rule(Nonterminal, Label, Line, Guard, Steps), first_solution(Line, Guard) ),
            Rules),
    pairs_keys_values(Rules, Sources, Expansions),
    msort(Sources, Sorted),
    (   append(_, [Same-Earlier, Again-Later|_], Sorted), Same == Again
    ->  line_name(Earlier, Later, Where),
        fault(Later, "~q has two rules labelled ~q: the other is on ~w", [Nonterminal, Same, Where])
    ;   pairs_keys_values(Sources, Labels, _)
    ),
    (   Labels == []
    ->  Choices = []
    ;   switch_name(Nonterminal, Name),
        (   known(rule(Name, Labels), First)
        ->  true
        ;   new_switch(rule, Name, Labels, First),
            remember(rule(Name, Labels), First)
        ),
        foldl(numbered, Expansions, Choices, First, _)
    ).

%   Nonterminals share a switch if tied/2 gives them one name, and the same
%   rules apply to them.

switch_name(Nonterminal, Name) :-
    copy_term(Nonterminal, Copy),
    tie(Copy, Line, Name-Goal),
    first_solution(Line, Goal),
    !.
switch_name(Nonterminal, Nonterminal).

%!  outcomes(+Line, +Switch, -Choices:list(pair)) is det.
%
%   Choices has a Parameter-Value pair for each value of a switch that is
%   drawn from on Line.

outcomes(_, Switch, Choices) :-
    known(draw(Switch), Choices),
    !.
outcomes(Line, Switch, Choices) :-
    domain_of(Line, Switch, Values),
    new_switch(draw, Switch, Values, First),
    foldl(numbered, Values, Choices, First, _),
    remember(draw(Switch), Choices).

domain_of(Line, Switch, _) :-
    \+ ground(Switch),
    !,
    fault(Line, "the switch ~q has an unbound argument", [Switch]).
domain_of(Drawn, Switch, Values) :-
    domain(Switch, Line, Values-Goal),
    first_solution(Line, domain(Switch, Drawn), Goal),
    !,
    (   is_list(Values), Values \== [], ground(Values)
    ->  true
    ;   fault(Line, "the domain of ~q must be a list of one or more values, not ~W: \c
                     check the spelling of the clause's variables, or keep the rule from \c
                     drawing with a guard before |",
              [Switch, Values, [quoted(true), numbervars(true), max_depth(8)]])
    ),
    msort(Values, Sorted),
    (   append(_, [Same, Same|_], Sorted)
    ->  fault(Line, "the domain of ~q has ~q twice", [Switch, Same])
    ;   true
    ).
domain_of(Line, Switch, _) :-
    fault(Line, "the switch ~q has no domain: values/2 fails for it. Give it one, or keep \c
                 this rule from drawing with a guard before |", [Switch]).

new_switch(Kind, Name, Values, First) :-
    nb_getval(parameter_count, First),
    length(Values, Count),
    Next is First + Count,
    nb_setval(parameter_count, Next),
    assertz(switch(Kind, Name, First, Values)).

known(Key, Value) :-
    nb_getval(known_switches, Known),
    trie_lookup(Known, Key, Value).

remember(Key, Value) :-
    nb_getval(known_switches, Known),
    trie_insert(Known, Key, Value).

numbered(Item, Number-Item, Number, Next) :-
    Next is Number + 1.
