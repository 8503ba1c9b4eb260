:- module(vetting,
          [ helper/3,                   % ?Head, ?Line, ?Body
            vet/3                       % +Trust, +Use, +Goals
          ]).

/** <module> Check a grammar's goals before they run

Two things are checked. A goal must be safe to run, and its answer must follow
from its arguments: otherwise the receiver of a code could not rebuild the
grammar, and the code length would mean nothing.

Each goal is followed through meta-calls and the grammar's own clauses, and all
that it reaches must be permitted/2. Then it must pass library(sandbox) too. A
trusted grammar is refused only the clocks, which nothing can make repeatable.
*/

:- use_module(library(lists), [append/3, last/2, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(sandbox), [safe_goal/1]).
:- use_module(library(yall), [lambda_calls/2]).
:- use_module(culprits).
:- use_module(faults).
:- use_module(language, []).
:- use_module(permitted).

:- dynamic helper/3, followed/1.

:- multifile sandbox:safe_primitive/1.

% These are what a grammar may call besides Prolog's own safe predicates.
sandbox:safe_primitive(language:option(_, _)).
sandbox:safe_primitive(language:widened(_, _, _)).
sandbox:safe_primitive(language:alphabet(_)).
sandbox:safe_primitive(language:alphabet(_, _)).
sandbox:safe_primitive(language:endings(_)).

%!  helper(?Head, ?Line, ?Body) is nondet.
%
%   The grammar's own clauses, which the loader asserts. Body is qualified by
%   the grammar's module.

%!  vet(+Trust, +Use, +Goals:list(pair)) is det.
%
%   Throw a fault unless each Line-(Module:Goal) may run. Use is `rule` for a
%   goal that a derivation may run. It is `directive` for one that runs just
%   once, as the file is loaded, and so may also add facts and load libraries.

vet(Trust, Use, Goals) :-
    retractall(followed(_)),
    forall(member(Line-(Module:Goal), Goals),
           at_line(Line, walk(Goal, site(Trust, Use, Module, Line)))),
    forall(( Trust \== trusted, member(Line-Goal, Goals) ),
           at_line(Line, catch(safe_goal(Goal), error(Formal, Context),
                               unsafe(Formal, Context, Goal, Line)))).

unsafe(permission_error(call, sandboxed, Refused), sandbox(_, Callers), _, Line) :-
    !,
    last([Refused|Callers], Outermost),
    strip_module(Outermost, _, Goal),
    refusal(forbidden(Goal), Line).
unsafe(instantiation_error, _, Goal, Line) :-
    !,
    refusal(unknown_goal(Goal), Line).
unsafe(existence_error(procedure, Qualified), _, _, Line) :-
    strip_module(Qualified, _, Goal),
    callable(Goal),
    !,
    refusal(undefined(Goal), Line).
unsafe(Formal, Context, _, _) :-
    throw(error(Formal, Context)).

                 /*******************************
                 *       FOLLOWING A GOAL       *
                 *******************************/

%   walk(+Goal, +Site)
%
%   Site is site(Trust, Use, Module, Line). The property implementation_module
%   is the one that finds a predicate's library without loading it.

walk(Goal, Site) :-
    \+ callable(Goal),
    !,
    Site = site(_, _, Module, _),
    refuse(unknown_goal(Module:Goal), Site).
walk(Qualifier:Goal, Site) :-
    !,
    Site = site(_, _, Module, _),
    (   atom(Qualifier), callable(Goal), Goal \= _:_,
        predicate_property(Module:Goal, implementation_module(Qualifier)),
        permitted_as_qualified(Qualifier, Goal)
    ->  true
    ;   refuse(qualified(Qualifier:Goal), Site)
    ),
    walk(Goal, Site).
walk(Goal, Site) :-
    Site = site(_, _, Module, _),
    predicate_property(Module:Goal, implementation_module(Home)),
    (   Home == Module
    ->  walk_own(Goal, Site)
    ;   check_call(Goal, Home, Site)
    ->  forall(inner_goal(Goal, Home, Site, Inner),
               (   callable(Inner)
               ->  walk(Inner, Site)
               ;   refuse(unknown_goal(Module:Goal), Site)
               ))
    ;   refuse(forbidden(Goal), Site)
    ).

%   A meta-predicate would look its arguments up in the qualifier's module.

permitted_as_qualified(Module, Goal) :-
    functor(Goal, Name, _),
    permitted(Module, Name),
    \+ predicate_property(Module:Goal, transparent).

walk_own(_^Goal, Site) :-
    !,
    walk(Goal, Site).
walk_own(Goal, Site) :-
    compiled_in_place(Goal),
    !,
    refuse(forbidden(Goal), Site).
walk_own(Goal, Site) :-
    Site = site(Trust, Use, Module, _),
    functor(Goal, Name, Arity),
    functor(Head, Name, Arity),
    (   followed(Head)
    ->  true
    ;   assertz(followed(Head)),
        forall(helper(Head, Line, _:Body),
               at_line(Line, walk_clause(Head, Body, site(Trust, Use, Module, Line))))
    ),
    check_functions(Goal, [clock], Site).

%   The compiler gives these its own meaning, whatever clauses a grammar has for them.

compiled_in_place(Goal) :-
    functor(Goal, Name, _),
    (   memberchk(Name, ['|', *->, @, call])
    ->  true
    ;   sub_atom(Name, 0, _, _, $)
    ).

walk_clause(Head, Body, Site) :-
    check_functions(Head, [clock], Site),
    walk(Body, Site).

%   check_call(+Goal, +Home, +Site) is semidet.
%
%   Goal calls a predicate that is not the grammar's own.

check_call(Goal, Home, Site) :-
    functor(Goal, Name, _),
    (   Site = site(_, directive, _, _), setting_up(Goal, Site)
    ->  true
    ;   unrepeatable(Home, Name, Cause)
    ->  refuse(unrepeatable(Cause, Goal), Site)
    ;   Goal = clause(Head, _), Site = site(_, _, Module, _), own_head(Head, Module)
    ->  true
    ;   Home == language
    ->  true
    ;   Site = site(trusted, _, _, _)
    ->  true
    ;   permitted(Home, Name),
        \+ runs_hidden_goal(Goal)
    ),
    (   memberchk(Name, [is, <, =<, >, >=, =:=, =\=])
    ->  check_functions(Goal, [random, clock], Site)
    ;   memberchk(Name, [',', ;, ->, *->])
    ->  true
    ;   check_functions(Goal, [clock], Site)
    ).

%   An expression may be passed about before it is evaluated. A clock is looked
%   for everywhere, since first_solution/2 can catch only random numbers.

check_functions(Term, Causes, Site) :-
    forall(( sub_term(Function, Term), nonvar(Function),
             unrepeatable_function(Function, Cause), memberchk(Cause, Causes)
           ),
           refuse(unrepeatable(Cause, Function), Site)).

runs_hidden_goal(format(Format, _)) :-
    \+ plain_format(Format).
runs_hidden_goal(format(_, Format, _)) :-
    \+ plain_format(Format).
runs_hidden_goal(term_string(_, _, _)).
runs_hidden_goal(copy_term(_, _, _)).

%   setting_up(+Goal, +Site) is semidet.
%
%   What only a directive may do. The service puts the flags back after a job.

setting_up(use_module(Spec), Site) :-
    check_library(Spec, Site).
setting_up(use_module(Spec, Imports), Site) :-
    check_library(Spec, Site),
    ground(Imports),
    \+ sub_term(as(_, _), Imports).
setting_up(set_prolog_flag(Flag, _), _) :-
    atom(Flag),
    sandbox:safe_prolog_flag(Flag, _),
    current_prolog_flag(Flag, _).
setting_up(Goal, site(_, _, Module, _)) :-
    Goal =.. [Name, Fact],
    (   memberchk(Name, [assert, asserta, assertz])
    ->  own_head(Fact, _),
        \+ ( functor(Fact, Functor, Arity), current_predicate(system:Functor/Arity) )
    ;   memberchk(Name, [retract, retractall]),
        own_head(Fact, Module)
    ).

%   Head is that of a fact with no module, and names a predicate of Module if that is given.

own_head(Head, Module) :-
    callable(Head),
    functor(Head, Name, _),
    \+ memberchk(Name, [:, :-, =>, ?=>]),
    (   var(Module) -> true ; predicate_property(Module:Head, implementation_module(Module)) ).

check_library(Spec, Site) :-
    (   ground(Spec), Spec = library(Library), importable(Library)
    ->  true
    ;   refuse(loads(Spec), Site)
    ).

%   inner_goal(+Goal, +Home, +Site, -Inner) is nondet.
%
%   Goal, of a meta-predicate, calls Inner. A goal that cannot be told is given
%   as a variable.

inner_goal(Goal, yall, _, Inner) :-
    functor(Goal, >>, _),
    !,
    ignore(catch(lambda_calls(Goal, Inner), error(_, _), true)).
inner_goal(Goal, _, site(_, _, Module, _), Inner) :-
    predicate_property(Module:Goal, meta_predicate(Modes)),
    arg(Place, Modes, Mode),
    arg(Place, Goal, Argument),
    called(Mode, Argument, Inner).

called(Mode, Closure, Goal) :-
    integer(Mode),
    length(Extra, Mode),
    ignore(extended(Closure, Extra, Goal)).
called(^, Goal, Goal).
called(//, Body, Goal) :-
    ignore(( nonvar(Body), dcg_translate_rule((head --> Body), (_ :- Goal)) )).

extended(Closure, Extra, Goal) :-
    callable(Closure),
    (   Closure = Module:Plain
    ->  extended(Plain, Extra, Inner),
        Goal = Module:Inner
    ;   Closure =.. Parts,
        append(Parts, Extra, All),
        Goal =.. All
    ).

                 /*******************************
                 *           REFUSALS           *
                 *******************************/

refuse(Reason, site(Trust, _, _, Line)) :-
    (   Trust == trusted, Reason \= unrepeatable(clock, _)
    ->  true
    ;   refusal(Reason, Line)
    ).

refusal(unknown_goal(Module:Goal), Line) :-
    (   quotation(Line, Module, Goal, Written, Names)
    ->  true
    ;   Written-Names = Goal-[]
    ),
    goal_text(Written, Names, Text),
    known_goal(Written, Names, Mend),
    fault(Line, "`~w` calls a goal that is not known until it runs, which is not allowed in a \c
                 sandboxed grammar: ~w", [Text, Mend]).
refusal(undefined(Goal), Line) :-
    functor(Goal, Name, Arity),
    fault(Line, "unknown predicate ~q", [Name/Arity]).
refusal(forbidden(Goal), Line) :-
    functor(Goal, Name, Arity),
    fault(Line, "~q is not allowed in a sandboxed grammar", [Name/Arity]).
refusal(qualified(Goal), Line) :-
    fault(Line, "~q names a module, which is not allowed in a sandboxed grammar", [Goal]).
refusal(loads(Spec), Line) :-
    fault(Line, "loading ~q is not allowed in a sandboxed grammar: it is not one of the \c
                 vetted libraries", [Spec]).
refusal(unrepeatable(Cause, Goal), Line) :-
    functor(Goal, Name, Arity),
    unrepeatable_fault(Line, Name/Arity, Cause).

%   quotation(+Line, +Module, +Goal, -Written, -Names) is nondet.
%
%   A goal that is only a variable can be told from the others just by where it stands.

quotation(Line, Module, Goal, Written, Names) :-
    (   var(Goal)
    ->  clause_on(Line, Module, Clause, Names),
        sub_term(Part, Clause),
        member(Place, [{Written}, (Written | _), (_ :- Written), _^Written]),
        subsumes_term(Place, Part),
        Place = Part,
        var(Written)
    ;   as_written(Line, Module, Goal, Goal, Written, Names),
        Written =@= Goal
    ).

%   known_goal(+Goal, +Names, -Mend)
%
%   How to write Goal so that it can be checked. The grammars of the literature
%   are written for PRISM, where maplist/5 takes two templates and a goal.

known_goal(Goal, Names, Mend) :-
    subsumes_term(maplist(_, _, _, _, _), Goal),
    Goal = maplist(Item, Result, Test, Items, Results),
    callable(Test),
    Test \= [_|_],
    !,
    goal_text(findall(Result, (member(Item, Items), Test), Results), Names, Text),
    format(string(Mend), "this is B-Prolog's maplist/5, so write `~w`", [Text]).
known_goal(_, _, "write the goal out in place of the variable, with findall/3 or a lambda \c
                  if need be, as in `maplist([X, Y]>>(Y is -X), Xs, Ys)`").
