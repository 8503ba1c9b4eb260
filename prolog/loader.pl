:- module(loader,
          [ load_grammar/3,             % +Files, +Module, +Trust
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
:- use_module(features).
:- use_module(language).
:- use_module(sources).
:- use_module(vetting).

:- dynamic rule/5, domain/3, tie/3, declared/2.

%!  rule(?Head, ?Label, ?Line, ?Guard, ?Steps) is nondet.
%!  domain(?Switch, ?Line, ?Source) is nondet.
%!  tie(?Nonterminal, ?Line, ?Source) is nondet.
%!  declared(?Declaration, ?Line) is nondet.
%
%   The grammar that was loaded last. A Source is Result-Goal, where Goal binds
%   Result: the list of a switch's values, or the name of a shared switch.

%!  load_grammar(+Files, +Module, +Trust) is det.
%
%   Load a grammar, with its helper predicates in the empty Module. Files is
%   as for set_sources/1. Trust is `trusted` or `sandboxed`, and every goal is
%   checked by vet/3.

load_grammar(Files, Module, Trust) :-
    set_sources(Files),
    forall(member(Fact, [rule(_,_,_,_,_), domain(_,_,_), tie(_,_,_), declared(_,_),
                         helper(_,_,_)]),
           retractall(Fact)),
    forget_definitions,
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
    load_file(0, Module, Trust),
    check_names,
    check_goals(Trust).

load_file(File, Module, Trust) :-
    once(source_text(File, Text)),
    setup_call_cleanup(open_string(Text, In), load_terms(In, File, Module, Trust), close(In)).

load_terms(In, File, Module, Trust) :-
    catch(read_term(In, Term, [module(Module), term_position(Position), double_quotes(string)]),
          error(syntax_error(What), stream(_, ErrorLine, Column, _)),
          syntax_fault(What, File, ErrorLine, Column)),
    (   Term == end_of_file
    ->  true
    ;   stream_position_data(line_count, Position, Own),
        Line is File + Own,
        at_line(Line, load_term(Term, Line, Module, Trust)),
        load_terms(In, File, Module, Trust)
    ).

syntax_fault(What, File, Own, Offset) :-
    Line is File + max(Own, 1),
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
load_term((Head := Body), Line, _, _) :-
    !,
    load_definition(Head, Body, Line).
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
    findall(Fact, clause_fact(Head, Module:Body, Line, Fact), Facts),
    clause_key(Head, Key),
    define(Key, Line, [Module:(Head :- Body)|Facts]).

clause_fact(Head, Body, Line, helper(Head, Line, Body)).
clause_fact(values(Switch, Values), Body, Line, domain(Switch, Line, Values-Body)).
clause_fact(tied(Nonterminal, Name), Body, Line, tie(Nonterminal, Line, Name-Body)).

%   Domains and ties are replaced one name at a time, and other predicates whole.

clause_key(Head, Key) :-
    (   Head =.. [Name, Subject, _], memberchk(Name, [values, tied]), nonvar(Subject)
    ->  indicator(Subject, Indicator),
        Key =.. [Name, Indicator]
    ;   indicator(Head, Key)
    ).

indicator(Term, Name/Arity) :-
    functor(Term, Name, Arity).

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
    indicator(Head, Nonterminal),
    (   ground(Label) -> Name = Label ; indicator(Label, Name) ),
    define(Nonterminal :: Name, Line, [rule(Head, Label, Line, Module:Guard, Steps)]).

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
    declare(Directive, Key, Line).
directive(Directive, Line, Module, Trust) :-
    nonvar(Directive),
    Directive =.. [use_grammar|Arguments],
    !,
    use_grammar(Arguments, Line, Module, Trust).
directive(Directive, _, _, _) :-
    subsumes_term(discontiguous(_), Directive),
    !.
directive(Directive, Line, Module, Trust) :-
    vet(Trust, directive, [Line-(Module:Directive)]),
    (   first_solution(Line, Module:Directive)
    ->  true
    ;   fault(Line, "the directive ~q failed", [Directive])
    ).

declare(_, Key, Line) :-
    declared(Other, Earlier),
    declaration(Other, Key, _, _),
    file_of(Earlier, File),
    file_of(Line, File),
    !,
    line_name(Earlier, Line, Where),
    fault(Line, "~q is already declared on ~w", [Key, Where]).
declare(side_bits(Bits), _, Line) :-
    !,
    % Each file pays for what it took from the data.
    assertz(declared(side_bits(Bits), Line)).
declare(Declaration, Key, Line) :-
    declared(Declaration, _),
    rival(Key, Line, _),
    !.
declare(Declaration, Key, Line) :-
    define(Key, Line, [declared(Declaration, Line)]).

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
declaration(given(Parts), given, is_of_type(list(oneof([pitch, chords, rhythm, key])), Parts),
            "given(List), with some of pitch, chords, rhythm and key").
declaration(head(Label, Child), head(Label), ( atom(Label), memberchk(Child, [1, 2]) ),
            "head(Label, Child), where the child is 1 or 2").
declaration(longest(Name, Notes), longest(Name),
            ( atom(Name), is_of_type(between(1, 1000000000), Notes) ),
            "longest(Name, Notes), with a nonterminal's bare name and a count of 1 or more").
declaration(respect(What), respect, What == phrases, "respect(phrases)").
declaration(phrases(Name), phrases, atom(Name), "phrases(Name), with a nonterminal's bare name").
declaration(feature(Name, Where, Values), feature(Name),
            ( atom(Name), valid_site(Where), is_list(Values) ),
            "feature(Name, Where, [Value, ...]), where Where is a rule's label, a nonterminal's \c
             bare name, a list of those, next(pitch) or next(onset), and a value has no variable").
declaration(preference(Name, Where, _), feature(Name),
            ( atom(Name), valid_site(Where) ),
            "preference(Name, Where, Weight), where Where is as for a feature").
declaration(feature_group(Group, Names), feature_group(Group),
            ( atom(Group), is_of_type(list(atom), Names) ),
            "feature_group(Name, List), with the names of some features").
declaration(reuse(Name, Options), reuse, ( atom(Name), valid_reuse(Options) ),
            "reuse(Nonterminal, [from(Sources), edits(Edits)]), with sources out of own, \c
             transposed and borrowed, and edits out of bend, change, add and skip").
declaration(resemblance(Name, Values), resemblance(Name),
            ( atom(Name), is_list(Values), length(Values, Count), between(1, 5, Count) ),
            "resemblance(Name, [Value, ...]), with one to five values that have no variable").
declaration(prune_with(Names), prune_with, is_of_type(list(atom), Names),
            "prune_with(List), with the names of some features").
declaration(note_role(Role, _), note_role(Role), atom(Role),
            "note_role(Role, Condition), with no variable").
declaration(default(Name, Value), default(Name), ( atom(Name), atomic(Value) ),
            "default(Option, Value), as in default(passes, 10)").
declaration(option(Name, Type, Default), option(Name), valid_option(Name, Type, Default),
            "option(Name, Type, Default), as in option(states, positive_integer, 12)").

valid_site(Where) :-
    (   atom(Where) ; is_of_type(list(atom), Where) ; memberchk(Where, [next(pitch), next(onset)]) ).

valid_reuse([from(Sources), edits(Edits)]) :-
    is_of_type(list(oneof([own, transposed, borrowed])), Sources),
    is_of_type(list(oneof([bend, change, add, skip])), Edits).

valid_option(Name, Type, Default) :-
    atom(Name),
    catch(is_of_type(Type, Default), _, fail).

                 /*******************************
                 *        OTHER GRAMMARS        *
                 *******************************/

use_grammar([Name], Line, Module, Trust) :-
    !,
    use_grammar([Name, except([])], Line, Module, Trust).
use_grammar([Name, Except], Line, Module, Trust) :-
    atom(Name),
    ground(Except),
    Except = except(Unwanted),
    is_list(Unwanted),
    !,
    used_file(Line, Name, File, Fresh),
    (   Fresh == true
    ->  load_file(File, Module, Trust)
    ;   true
    ),
    forall(member(Nonterminal, Unwanted), leave_out(Nonterminal, Name, File, Line)).
use_grammar(_, Line, _, _) :-
    fault(Line, "write use_grammar(Name) or use_grammar(Name, except([Nonterminal/Arity])), \c
                 where Name is that of a file, with no folder and no .pl", []).

leave_out(Nonterminal, Name, File, Line) :-
    (   defined(Nonterminal :: _)
    ->  Nonterminal = Functor/Arity,
        functor(Head, Functor, Arity),
        forall(( rule(Head, _, Place, _, _), file_of(Place, Own), builds_on(File, Own) ),
               retractall(rule(Head, _, Place, _, _)))
    ;   fault(Line, "~q has no nonterminal ~q to leave out: write one as Name/Arity",
              [Name, Nonterminal])
    ).

                 /*******************************
                 *            CHECKS            *
                 *******************************/

check_names :-
    (   rule(_, _, _, _, _)
    ->  true
    ;   fault(0, "no rules: a rule is written Head :: Label ==> Body", [])
    ),
    (   source_text(File, _), File > 0, \+ declared(start(_), _)
    ->  fault(0, "a grammar that uses another must say where to begin, with \c
                  :- start(Nonterminal).", [])
    ;   true
    ),
    forall(declared(start(Symbol), Line), check_step(Line-call(Symbol))),
    forall(( rule(_, _, _, _, Steps), member(Step, Steps) ), check_step(Step)),
    forall(( declared(Declaration, Line), refers_to(Declaration, Kinds, Name),
             \+ ( member(Kind, Kinds), exists(Kind, Name) )
           ),
           ( atomic_list_concat(Kinds, ' or ', Wanted),
             fault(Line, "no rule has the ~w ~q", [Wanted, Name])
           )).

refers_to(role(Label, _), [label], Label).
refers_to(role(Label, _, _), [label], Label).
refers_to(head(Label, _), [label], Label).
refers_to(longest(Name, _), [nonterminal], Name).
refers_to(phrases(Name), [nonterminal], Name).
refers_to(preference(Preference, Where, _), Kinds, Name) :-
    refers_to(feature(Preference, Where, _), Kinds, Name).
refers_to(feature(_, Where, _), [label, nonterminal], Name) :-
    (   is_list(Where) -> member(Name, Where) ; atom(Where), Name = Where ).
refers_to(reuse(Name, _), [nonterminal], Name) :-
    Name \== top_level.

exists(label, Label) :-
    (   rule(_, Label, _, _, _) ; defined(_ :: Label) ).
exists(nonterminal, Name) :-
    defined(Name/_ :: _).

check_step(Line-call(Symbol)) :-
    nonvar(Symbol),
    functor(Symbol, Name, Arity),
    functor(Any, Name, Arity),
    \+ rule(Any, _, _, _, _),
    !,
    fault(Line, "unknown nonterminal ~q: no rule has `~q` as its head \c
                 (a guard goes before |, a Prolog goal in braces, a terminal after +)",
          [Name/Arity, Symbol]).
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
