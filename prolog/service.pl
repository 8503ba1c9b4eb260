:- module(service,
          [ serve/2                     % +Request, -Reply
          ]).

/** <module> The requests that Python makes

A reply is one atom, because pyswip converts a long text far faster than a long
list. Each of its lines is a record: a tag and some fields, between tabs.
Terms are written quoted, so they hold no tab and no newline.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(error), [is_of_type/2]).
:- use_module(library(lists), [flatten/2, member/2]).
:- use_module(library(modules), [in_temporary_module/3]).
:- use_module(derivation).
:- use_module(ending).
:- use_module(explaining).
:- use_module(faults).
:- use_module(features).
:- use_module(grounding).
:- use_module(language).
:- use_module(leftmost).
:- use_module(loader).
:- use_module(switches).

%!  serve(+Request, -Reply:atom) is det.
%
%   Request is `version`, or grammar(Files, Trust, Options, Data, Job).
%   Files is as for set_sources/1.
%   Options is a list of [Name, Value] lists of strings, and Data is as for
%   set_context/2. After a mistake the reply is a single `fault` record;
%   if use_grammar/1 names a file that was not given, a single `wanted` one.

serve(Request, Reply) :-
    catch(at_line(0, records(Request, Records)),
          Stop,
          ( Stop =.. [Tag, Line, Message],
            normalize_space(string(OneLine), Message),
            Records = [[Tag, Line, OneLine]]
          )),
    maplist(joined('\t'), Records, Lines),
    joined('\n', Lines, Reply).

joined(Separator, Parts, Whole) :-
    atomic_list_concat(Parts, Separator, Whole).

records(version, [[version, Version]]) :-
    current_prolog_flag(version, Version).
records(grammar(Files, Trust, Given, Data, Job), Records) :-
    Module = grammar,
    Work = service:grammar_records(Module, Files, Trust, Given, Data, Job, Records),
    keeping_flags(in_temporary_module(Module, true, Work)).

%   A directive may set some flags, which must not reach the next grammar.

keeping_flags(Goal) :-
    findall(Flag-Value,
            ( sandbox:safe_prolog_flag(Flag, _), current_prolog_flag(Flag, Value) ),
            Flags),
    call_cleanup(once(Goal),
                 forall(( member(Flag-Value, Flags), \+ current_prolog_flag(Flag, Value) ),
                        set_prolog_flag(Flag, Value))).

grammar_records(Module, Files, Trust, Given, Data, Job, Records) :-
    load_grammar(Files, Module, Trust),
    options(Given, Options),
    set_context(Options, Data),
    findall(Record, record(Job, Record), Records).

%!  options(+Given, -Options:list(pair)) is det.
%
%   Every declared option, with the user's value if there is one. A value is
%   a number or an atom, never a term to be read.

options(Given, Options) :-
    findall(Name-Value,
            ( (   declared(option(Name, Type, Default), _)
              ;   declared(viewpoint(Default), _), Name-Type = viewpoint-atom
              ),
              option_setting(Given, Name, Type, Default, Value)
            ),
            Options).

option_setting(Given, Name, Type, Default, Value) :-
    atom_string(Name, Key),
    (   memberchk([Key, Text], Given)
    ->  atom_string(Atom, Text),
        (   atom_number(Atom, Value) -> true ; Value = Atom ),
        (   is_of_type(Type, Value)
        ->  true
        ;   fault(0, "the option ~w takes a value of type ~q, not ~q", [Name, Type, Value])
        )
    ;   Value = Default
    ).

%!  record(+Job, -Record:list(atomic)) is nondet.
%
%   Run Job on the loaded grammar, with one solution for each record of the reply.
%   The records are read by Program, in pdcg/program.py.

record(describe, [Name|Fields]) :-
    declared(Declaration, Line),
    (   described(Declaration, Line, Name, Arguments)
    ->  true
    ;   Declaration =.. [Name|Arguments]
    ),
    maplist(written, Arguments, Fields).
record(describe, [switch_name, Text]) :-
    (   domain(Switch, _, _)
    ;   rule(Switch, _, _, _, _)
    ;   tie(_, _, Switch-_)
    ),
    nonvar(Switch),
    functor(Switch, Name, _),
    written(Name, Text).
record(ground, Record) :-
    start_symbol(Start),
    ground_grammar(Start),
    grammar_record(Record).
record(explain(Sentences), Record) :-
    start_symbol(Start),
    forget_derivations,
    (   member(Words, Sentences),
        explain(Start, Words, forest(Root, Reached, Edges)),
        joined(' ', Edges, Numbers),
        Record = [forest, Root, Reached, Numbers]
    ;   grammar_record(Record)
    ).
record(predict(Sentences, Budget), Record) :-
    start_symbol(Start),
    set_weights(probabilities),
    stack_number([0-call(Start)], 0),
    (   member(Words, Sentences),
        predict(Start, Words, unknown_for(Budget), Predictions),
        (   Record = [sentence]
        ;   member(Prediction, Predictions),
            findall(Field, prediction_field(Prediction, Field), Fields),
            Record = [next|Fields]
        )
    ;   findall(Field,
                ( ending_rule(Budget, Head, Probability, Left, Right),
                  member(Field, [Head, Probability, Left, Right])
                ),
                Fields),
        Record = [equations|Fields]
    ;   findall(Shape, stack_shape(Shape), Shapes),
        Record = [shapes|Shapes]
    ).
record(sample(Seeds, Longest), Record) :-
    start_symbol(Start),
    set_weights(probabilities),
    member(Seed, Seeds),
    sample(Start, Seed, Longest, Outcome),
    (   is_list(Outcome)
    ->  maplist(written, Outcome, Fields),
        Record = [done|Fields]
    ;   Record = [Outcome]
    ).

%   The declarations whose arguments Python takes apart.

described(given(Parts), _, given, Parts).
described(feature_group(Group, Names), Line, feature_group, [Group, Line|Names]).
described(reuse(Name, [from(Sources), edits(Edits)]), _, reuse, [Name|Words]) :-
    flatten([Sources, Edits], Words).
described(resemblance(Name, Values), Line, resemblance, Fields) :-
    described(feature(Name, [], Values), Line, _, Fields).
described(prune_with(Names), Line, prune_with, [Line|Names]).
described(feature(Name, Where, Values), Line, feature, [Name, Line, Count|Fields]) :-
    flatten([Where], Names),
    length(Names, Count),
    phrase(( Names, expression(Values, Line) ), Fields).
described(preference(Name, Where, Weight), Line, preference, Fields) :-
    described(feature(Name, Where, [Weight]), Line, _, Fields).
described(note_role(Role, Condition), Line, note_role, [Role, Line|Fields]) :-
    phrase(expression(Condition, Line), Fields).

%   Python is asked for each switch's probabilities, so that they are worked
%   out in one place. The worker process defines user:ask_python/2.

probabilities(Kind, Name, Values, Probabilities) :-
    maplist(written, [Name|Values], Fields),
    joined('\t', [Kind|Fields], Question),
    user:ask_python(Question, Answer),
    term_string(Probabilities, Answer).

prediction_field(Prediction, Field) :-
    member((Next-Unknown)-Probability, Prediction),
    (   Next = emit(Terminal) -> written(Terminal, Text) ; Text = '' ),
    member(Field, [Text, Unknown, Probability]).

%   With a budget of 0 for the termination equations, every stack is assumed to
%   terminate.

unknown_for(0, _, -1) :-
    !.
unknown_for(_, Stack, Unknown) :-
    stack_number(Stack, Unknown).

grammar_record([Kind, Text]) :-
    symbol(_, Symbol),
    Symbol =.. [Kind, Term],
    (   Kind == rest -> Text = '' ; written(Term, Text) ).
grammar_record([rules, Numbers]) :-
    findall(Number,
            ( ground_rule(Head, Label, Draw, Left, Right),
              member(Number, [Head, Label, Draw, Left, Right])
            ),
            List),
    joined(' ', List, Numbers).
grammar_record([switch, Kind, Text|Fields]) :-
    trie_new(Seen),
    switch(Kind, Name, First, Values),
    written(Name, Text),
    (   trie_lookup(Seen, Values, Earlier)
    ->  Fields = [Earlier]
    ;   trie_insert(Seen, Values, First),
        maplist(written, Values, Written),
        Fields = [First|Written]
    ).
grammar_record([consulted|Fields]) :-
    consulted(Question),
    Question =.. Fields.
grammar_record([loss, Line, OneLine]) :-
    loss(Line, Cause),
    normalize_space(string(OneLine), Cause).

start_symbol(Start) :-
    declared(start(Start), _),
    !.
start_symbol(Start) :-
    once(rule(Start, _, Line, _, _)),
    (   ground(Start)
    ->  true
    ;   fault(Line, "the first rule's head has a variable: say where to begin \c
                     with :- start(Nonterminal).", [])
    ).

written(Term, Term) :-
    integer(Term),
    !.
written(Term, Text) :-
    copy_term_nat(Term, Copy),
    numbervars(Copy, 0, _, [singletons(true)]),
    format(atom(Text), '~q', [Copy]).
