:- module(features,
          [ load_definition/3,          % +Head, +Body, +Line
            forget_definitions/0,
            expression//2               % +Term, +Line
          ]).

/** <module> The expressions of features and roles

An expression is never run as a goal. Each definition, Head := Body, is put in
the place of its uses, and what is left goes to Python, which evaluates it at
every edge of a forest at once. Each part keeps the line on which it was
written, so that a mistake can be blamed there.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(faults).
:- use_module(sources).

:- dynamic definition/3.

budget(parts, 20 000).

%!  forget_definitions is det.

forget_definitions :-
    retractall(definition(_, _, _)).

%!  load_definition(+Head, +Body, +Line) is det.
%
%   The arguments of Head must be distinct variables, and Body may have no others.

load_definition(Head, Body, Line) :-
    (   callable(Head), Head =.. [Name|Arguments], term_variables(Arguments, Variables),
        Variables == Arguments
    ->  length(Arguments, Arity)
    ;   fault(Line, ":= defines an expression for features, as in gap(Note) := ...; \c
                     for a clause of ~q, write :- in its place", [Head])
    ),
    (   term_variables(Head-Body, Variables)
    ->  true
    ;   fault(Line, "the definition of ~q has a variable that is none of its arguments; \c
                     for a clause, write :- in place of :=", [Name/Arity])
    ),
    functor(Any, Name, Arity),
    (   definition(Any, _, Earlier), file_of(Earlier, File), file_of(Line, File)
    ->  line_name(Earlier, Line, Where),
        fault(Line, "~q is already defined on ~w", [Name/Arity, Where])
    ;   define(expression(Name/Arity), Line, [definition(Head, Body, Line)])
    ).

%!  expression(+Term, +Line)// is det.
%
%   The fields of Term in prefix form, with its definitions expanded. Each part
%   is its line, its name, and its arity or else `number` or `text`.

expression(Term, Line) -->
    { nb_setval(expression_parts, 0),
      expanded([], Line, Term, Tree)
    },
    fields(Tree).

expanded(_, _, '$expanded'(Tree), Tree) :-
    subsumes_term(part(_, _, _), Tree),
    !.
expanded(_, Line, Number, part(Line, Float, number)) :-
    number(Number),
    !,
    at_line(Line, Float is float(Number)).
expanded(_, Line, String, part(Line, Atom, text)) :-
    string(String),
    !,
    atom_string(Atom, String).
expanded(Within, Line, List, part(Line, '[]', Trees)) :-
    is_list(List),
    !,
    maplist(expanded(Within, Line), List, Trees).
expanded(Within, Line, Term, Tree) :-
    spend(Line),
    at_line(Line, Term =.. [Name|Arguments]),
    maplist(expanded(Within, Line), Arguments, Trees),
    maplist(wrapped, Trees, Wrapped),
    Use =.. [Name|Wrapped],
    (   definition(Use, Body, Defined)
    ->  (   memberchk(Defined, Within)
        ->  fault(Defined, "the definition of ~q leads back to itself", [Name])
        ;   expanded([Defined|Within], Defined, Body, Tree)
        )
    ;   Tree = part(Line, Name, Trees)
    ).

wrapped(Tree, '$expanded'(Tree)).

fields(part(Line, Name, Arguments)) -->
    { spend(Line) },
    (   { is_list(Arguments) }
    ->  { length(Arguments, Arity) },
        [Line, Name, Arity],
        all_fields(Arguments)
    ;   [Line, Name, Arguments]
    ).

all_fields([]) -->
    [].
all_fields([Tree|Trees]) -->
    fields(Tree),
    all_fields(Trees).

%   Definitions that each use the one before twice would double the size each time.

spend(Line) :-
    nb_getval(expression_parts, Before),
    Parts is Before + 1,
    nb_setval(expression_parts, Parts),
    budget(parts, Most),
    (   Parts =< Most
    ->  true
    ;   fault(Line, "an expression has over ~D parts once its definitions are expanded", [Most])
    ).
