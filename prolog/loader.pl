:- module(loader,
          [ load_grammar/3,             % +Text, +Module, +Trust
            rule/5,                     % ?Head, ?Label, ?Line, ?Guard, ?Steps
            domain/3,                   % ?Switch, ?Line, ?Values-Goal
            tie/3,                      % ?Nonterminal, ?Line, ?Name-Goal
            declared/2                  % ?Declaration, ?Line
          ]).

/** <module> Read and check a grammar file

The text is read term by term, never consulted, so that a syntax error stops
the load and no directive runs unchecked. One grammar is loaded at a time.

A rule's body becomes a list of Line-Step pairs, where a step is one of
call(Nonterminal), emit(Terminal), draw(Value, Switch) and goal(Goal).
*/

:- use_module(library(lists), [member/2]).
:- use_module(library(error), [is_of_type/2]).
:- use_module(faults).
:- use_module(language).
:- use_module(vetting).

:- dynamic rule/5, domain/3, tie/3, declared/2.

%!  rule(?Head, ?Label, ?Line, ?Guard, ?Steps) is nondet.
%!  domain(?Switch, ?Line, ?Source) is nondet.
%!  tie(?Nonterminal, ?Line, ?Source) is nondet.
%!  declared(?Declaration, ?Line) is nondet.
%
%   The grammar that was loaded last. A Source is Result-Goal, where Goal binds
%   Result: the list of a switch's values, or the name of a shared switch.

%!  load_grammar(+Text, +Module, +Trust) is det.
%
%   Load a grammar, with its helper predicates in the empty Module. Trust is
%   `trusted` or `sandboxed`, and every goal is checked by vet/3.

load_grammar(Text, Module, Trust) :-
    forall(member(Fact, [rule(_,_,_,_,_), domain(_,_,_), tie(_,_,_), declared(_,_)]),
           retractall(Fact)),
    forget_helpers,
    fix_random_numbers(Trust),
    % Reading a quasi quotation would call its parser.
    (   Trust == trusted -> true ; set_prolog_flag(quasi_quotations, false) ),
    set_module(Module:base(system)),
    module_property(language, exported_operators(Operators)),
    forall(member(op(Priority, Type, Name), Operators), op(Priority, Type, Module:Name)),
    forall(( sandbox:safe_primitive(language:Offer), functor(Offer, Predicate, Arity) ),
           Module:import(language:Predicate/Arity)),
    assertz(Module:(get_values(Switch, Values) :- once(values(Switch, Values)))),
    dynamic(Module:values/2),
    setup_call_cleanup(open_string(Text, In), load_terms(In, Module, Trust), close(In)),
    check_names,
    check_goals(Trust).

load_terms(In, Module, Trust) :-
    catch(read_term(In, Term, [module(Module), term_position(Position), double_quotes(string)]),
          error(syntax_error(What), stream(_, ErrorLine, Column, _)),
          syntax_fault(What, ErrorLine, Column)),
    (   Term == end_of_file
    ->  true
    ;   stream_position_data(line_count, Position, Line),
        at_line(Line, load_term(Term, Line, Module, Trust)),
        load_terms(In, Module, Trust)
    ).

syntax_fault(What, Line, Offset) :-
    Column is Offset + 1,
    error_text(syntax_error(What), Text),
    fault(Line, "~w (column ~d)", [Text, Column]).

load_term(Term, Line, _, _) :-
    \+ callable(Term),
    !,
    fault(Line, "~q is neither a rule nor a clause", [Term]).
load_term((:- Directive), Line, Module, Trust) :-
    !,
    directive(Directive, Line, Module, Trust).
load_term((Left ==> Right), Line, Module, _) :-
    !,
    load_rule(Left, Right, Line, Module).
load_term((Left --> _), Line, _, _) :-
    !,
    fault(Line, "write the rule for ~q as Head :: Label ==> Body, not with -->", [Left]).
load_term((Head :- Body), Line, Module, _) :-
    !,
    load_clause(Head, Body, Line, Module).
load_term(Fact, Line, Module, _) :-
    load_clause(Fact, true, Line, Module).

load_clause(Head, _, Line, _) :-
    (   \+ callable(Head)
    ;   functor(Head, Name, 2), memberchk(Name, [:, :-, =>, ?=>])
    ),
    !,
    fault(Line, "a grammar cannot define ~q", [Head]).
load_clause(_ :: _, _, Line, _) :-
    !,
    fault(Line, "a rule is written Head :: Label ==> Body", []).
load_clause(Head, Body, Line, Module) :-
    assertz(Module:(Head :- Body)),
    add_helper(Head, Line, Module:Body),
    forall(Head = values(Switch, Values),
           assertz(domain(Switch, Line, Values-(Module:Body)))),
    forall(Head = tied(Nonterminal, Name),
           assertz(tie(Nonterminal, Line, Name-(Module:Body)))).

                 /*******************************
                 *            RULES             *
                 *******************************/

load_rule(Left, Right, Line, Module) :-
    (   nonvar(Left), Left = (Head :: Label), callable(Head), nonvar(Label)
    ->  true
    ;   fault(Line, "a rule begins with Nonterminal :: label, not with ~q", [Left])
    ),
    (   nonvar(Right), Right = (Guard | Body)
    ->  true
    ;   Guard = true,
        Body = Right
    ),
    phrase(steps(Body, Line, Module), Steps),
    assertz(rule(Head, Label, Line, Module:Guard, Steps)).

steps(Item, Line, _) -->
    { var(Item) },
    !,
    [Line-call(Item)].
steps((First, Rest), Line, Module) -->
    !,
    steps(First, Line, Module),
    steps(Rest, Line, Module).
steps(nil, _, _) -->
    !.
steps([], _, _) -->
    !.
steps([Terminal|Terminals], Line, Module) -->
    { is_list(Terminals) },
    !,
    [Line-emit(Terminal)],
    steps(Terminals, Line, Module).
steps(+Terminal, Line, _) -->
    !,
    [Line-emit(Terminal)].
steps(Value ~ Switch, Line, _) -->
    !,
    [Line-draw(Value, Switch)].
steps({Goal}, Line, Module) -->
    !,
    (   { nonvar(Goal), Goal = msw(Switch, Value) }
    ->  [Line-draw(Value, Switch)]
    ;   [Line-goal(Module:Goal)]
    ).
steps(Item, Line, _) -->
    { callable(Item) -> true ; fault(Line, "write +~q to emit a terminal", [Item]) },
    [Line-call(Item)].

                 /*******************************
                 *          DIRECTIVES          *
                 *******************************/

directive(Directive, Line, _, _) :-
    nonvar(Directive),
    declaration(Directive, Key, Check, Usage),
    !,
    (   ground(Directive), call(Check)
    ->  true
    ;   fault(Line, "~q should be ~w", [Directive, Usage])
    ),
    (   declared(Other, Earlier), declaration(Other, Key, _, _)
    ->  fault(Line, "~q is already declared on line ~d", [Key, Earlier])
    ;   assertz(declared(Directive, Line))
    ).
directive(Directive, _, _, _) :-
    subsumes_term(discontiguous(_), Directive),
    !.
directive(Directive, Line, Module, Trust) :-
    vet(Trust, directive, [Line-(Module:Directive)]),
    (   first_solution(Line, Module:Directive)
    ->  true
    ;   fault(Line, "the directive ~q failed", [Directive])
    ).

%!  declaration(?Declaration, ?Key, -Check, -Usage) is nondet.

declaration(start(Symbol), start, callable(Symbol), "start(Nonterminal)").
declaration(viewpoint(_), viewpoint, true, "viewpoint(Name)").
declaration(restarts(Count), restarts, is_of_type(positive_integer, Count),
            "restarts(Count), with a count of 1 or more").
declaration(backoff(Name), backoff(Name), atom(Name), "backoff(Name), with a switch's bare name").
declaration(side_bits(Bits), side_bits, is_of_type(between(0, 1000000000), Bits),
            "side_bits(Bits), with a whole number of 0 or more").
declaration(role(Label, Role), role(Label), atom(Role), "role(Label, Role)").
declaration(role(Label, Role, Child), role(Label),
            ( atom(Role), is_of_type(positive_integer, Child) ),
            "role(Label, Role, Child), with children counted from 1").
declaration(option(Name, Type, Default), option(Name), valid_option(Name, Type, Default),
            "option(Name, Type, Default), as in option(states, positive_integer, 12)").

valid_option(Name, Type, Default) :-
    atom(Name),
    catch(is_of_type(Type, Default), _, fail).

                 /*******************************
                 *            CHECKS            *
                 *******************************/

check_names :-
    (   rule(_, _, _, _, _)
    ->  true
    ;   fault(0, "no rules: a rule is written Head :: Label ==> Body", [])
    ),
    forall(declared(start(Symbol), Line), check_step(Line-call(Symbol))),
    forall(( rule(_, _, _, _, Steps), member(Step, Steps) ), check_step(Step)),
    forall(( declared(Role, Line), Role =.. [role, Label|_], \+ rule(_, Label, _, _, _) ),
           fault(Line, "no rule has the label ~q", [Label])).

check_step(Line-call(Symbol)) :-
    nonvar(Symbol),
    functor(Symbol, Name, Arity),
    functor(Any, Name, Arity),
    \+ rule(Any, _, _, _, _),
    !,
    fault(Line, "unknown nonterminal ~q: no rule has it as its head \c
                 (a Prolog goal goes in braces, a terminal after +)", [Name/Arity]).
check_step(Line-draw(_, Switch)) :-
    \+ domain(Switch, _, _),
    !,
    fault(Line, "unknown switch ~q: give its domain with values(~q, List)", [Switch, Switch]).
check_step(_).

check_goals(Trust) :-
    findall(Line-Body, helper(_, Line, Body), Helpers),
    vet(Trust, directive, Helpers),
    findall(Line-Goal, derivation_goal(Line, Goal), Goals),
    vet(Trust, rule, Goals).

derivation_goal(Line, Module:Head) :-
    member(Head, [values(_, _), tied(_, _)]),
    once(helper(Head, Line, Module:_)).
derivation_goal(Line, Guard) :-
    rule(_, _, Line, Guard, _).
derivation_goal(Line, Goal) :-
    rule(_, _, _, _, Steps),
    member(Line-goal(Goal), Steps).
