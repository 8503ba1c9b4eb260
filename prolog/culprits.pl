:- module(culprits,
          [ culprit/4,                  % +Line, +Goal, +Formal, -Culprit
            as_written/6,               % +Line, +Module, +Body, +Goal, -Written, -Bindings
            clause_on/4,                % +Line, +Module, -Clause, -Bindings
            goal_text/3                 % +Goal, +Bindings, -Text
          ]).

/** <module> Find the goal that is at fault, and quote it as its author wrote it

Prolog's errors name neither the goal that raised them nor its clause. A goal's
answer follows from its arguments, so after an error it is run again, one step
at a time, through the grammar's own clauses. The names of the variables come
from reading that clause again. A grammar without mistakes pays for neither.
*/

:- use_module(library(apply), [include/3, maplist/2, maplist/4]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(occurs), [contains_var/2, sub_term/2]).
:- use_module(sources, [file_of/2, source_text/2]).
:- use_module(vetting, [helper/3]).

%!  culprit(+Line, +Goal, +Formal, -Culprit) is det.
%
%   Goal, which is qualified by its module and stands on Line, has raised
%   error(Formal, _). Culprit is culprit(Place, Body, Inner): the error came
%   from the goal Inner of Body, in the clause on the line Place. If it cannot
%   be followed, Inner is Goal itself.

culprit(Line, Module:Goal, Formal, Culprit) :-
    nb_setval(culprit, none),
    (   catch(( call_with_inference_limit(traced(site(Module, Line, Goal), Goal), 20 000 000, _),
                fail
              ),
              error(_, _),
              true),
        nb_getval(culprit, Raised-Found),
        Raised =@= Formal
    ->  Culprit = Found
    ;   Culprit = culprit(Line, Goal, Goal)
    ).

%   traced(+Site, +Closure, ...)
%
%   As call/N, but the innermost goal that raises an error is noted. Site is
%   site(Module, Line, Body), where Body is that of the clause being run.

traced(Site, Goal) :-
    prolog_current_choice(Choice),
    step(Goal, Choice, Site).
traced(Site, Closure, A) :-
    traced_with(Site, Closure, [A]).
traced(Site, Closure, A, B) :-
    traced_with(Site, Closure, [A, B]).
traced(Site, Closure, A, B, C) :-
    traced_with(Site, Closure, [A, B, C]).
traced(Site, Closure, A, B, C, D) :-
    traced_with(Site, Closure, [A, B, C, D]).

traced_with(Site, Closure, Extra) :-
    (   Closure = _:_
    ->  Goal =.. [call, Closure|Extra],
        watched(Goal, Goal, Site)
    ;   Closure =.. Parts,
        append(Parts, Extra, All),
        Goal =.. All,
        traced(Site, Goal)
    ).

%   step(+Goal, +Choice, +Site)
%
%   A cut in Goal prunes the choices that were made since Choice.

step(Goal, _, Site) :-
    ( \+ callable(Goal) ; Goal = _:_ ),
    !,
    watched(Goal, Goal, Site).
step(!, Choice, _) :-
    !,
    prolog_cut_to(Choice).
step((First, Second), Choice, Site) :-
    !,
    step(First, Choice, Site),
    step(Second, Choice, Site).
step((Either ; Or), Choice, Site) :-
    !,
    (   subsumes_term((_ -> _), Either)
    ->  Either = (If -> Then),
        (   traced(Site, If) -> step(Then, Choice, Site) ; step(Or, Choice, Site) )
    ;   subsumes_term((_ *-> _), Either)
    ->  Either = (If *-> Then),
        (   traced(Site, If) *-> step(Then, Choice, Site) ; step(Or, Choice, Site) )
    ;   ( step(Either, Choice, Site) ; step(Or, Choice, Site) )
    ).
step((If -> Then), Choice, Site) :-
    !,
    step((If -> Then ; fail), Choice, Site).
step(Goal, _, site(Module, _, _)) :-
    written_in_grammar(Module, Goal),
    !,
    prolog_current_choice(Choice),
    helper(Goal, Line, Module:Body),
    step(Body, Choice, site(Module, Line, Body)).
step(Goal, _, Site) :-
    (   tracing_arguments(Goal, Site, Run) -> true ; Run = Goal ),
    watched(Run, Goal, Site).

%   A clause was vetted in its own module, so it must run in no other. If a
%   directive has added or removed facts, helper/3 is not the whole predicate.

written_in_grammar(Module, Goal) :-
    functor(Goal, Name, Arity),
    functor(Head, Name, Arity),
    findall(Head, helper(Head, _, Module:_), Heads),
    Heads \== [],
    predicate_property(Module:Head, implementation_module(Module)),
    length(Heads, Count),
    predicate_property(Module:Head, number_of_clauses(Count)).

%   Run is Goal, of a meta-predicate, with the goals that it calls traced in turn.

tracing_arguments(Goal, Site, Run) :-
    Site = site(Module, _, _),
    predicate_property(Module:Goal, implementation_module(Home)),
    Home \== Module,
    Goal =.. [Name|Arguments],
    (   Home-Name == yall-(>>)
    ->  Arguments = [Parameters, Body|Extra],
        Traced = [Parameters, culprits:traced(Site, Body)|Extra]
    ;   predicate_property(Module:Goal, meta_predicate(Head)),
        Head =.. [_|Modes],
        maplist(tracing_argument(Site), Modes, Arguments, Traced)
    ),
    Run =.. [Name|Traced].

tracing_argument(Site, Mode, Argument, Traced) :-
    (   integer(Mode), Mode =< 4
    ->  Traced = culprits:traced(Site, Argument)
    ;   Traced = Argument
    ).

%   The error is thrown on as it is, since the grammar may catch it. A goal that
%   was put together from a closure is not in the text, so its caller is noted.

watched(Run, Goal, site(Module, Line, Body)) :-
    nb_setval(culprit, none),
    catch(Module:Run, error(Formal, Context),
          ( (   nb_getval(culprit, Raised-_), Raised =@= Formal
            ->  true
            ;   acyclic_term(Body), contains_var(Goal, Body)
            ->  nb_setval(culprit, Formal-culprit(Line, Body, Goal))
            ;   true
            ),
            throw(error(Formal, Context))
          )).

                 /*******************************
                 *           QUOTING            *
                 *******************************/

%!  as_written(+Line, +Module, +Body, +Goal, -Written, -Bindings:list) is nondet.
%
%   Body is an instance of some part of the clause on Line, and holds Goal.
%   Written is Goal as the text has it. Bindings has a Name = Variable pair for
%   each of its named variables.

as_written(Line, Module, Body, Goal, Written, Bindings) :-
    acyclic_term(Body),
    clause_on(Line, Module, Clause, Names),
    sub_term(Part, Clause),
    nonvar(Part),
    subsumes_term(Part, Body),
    once(counterpart(Part, Body, Goal, Written)),
    include(names_part_of(Written), Names, Bindings).

names_part_of(Term, _ = Variable) :-
    contains_var(Variable, Term).

%   Written has the place in Part that Goal has in Instance.

counterpart(Part, Instance, Goal, Part) :-
    nonvar(Part),
    Instance == Goal.
counterpart(Part, Instance, Goal, Written) :-
    compound(Part),
    arg(Place, Part, Argument),
    arg(Place, Instance, Value),
    counterpart(Argument, Value, Goal, Written).

%!  clause_on(+Line, +Module, -Clause, -Bindings:list) is nondet.
%
%   Clause begins on Line, and Bindings has a Name = Variable pair for each of
%   its named variables.

clause_on(Line, Module, Clause, Names) :-
    file_of(Line, File),
    once(source_text(File, Text)),
    Own is Line - File,
    setup_call_cleanup(open_string(Text, In), clauses_on(In, Own, Module, Clauses), close(In)),
    member(Clause-Names, Clauses).

%   Quasi quotations are asked for so that their parsers are not called.

clauses_on(In, Line, Module, Clauses) :-
    (   read_term(In, Term, [ module(Module), term_position(Position), variable_names(Names),
                              double_quotes(string), quasi_quotations(_), syntax_errors(quiet) ]),
        Term \== end_of_file,
        stream_position_data(line_count, Position, Start),
        Start =< Line
    ->  (   Start =:= Line -> Clauses = [Term-Names|Later] ; Clauses = Later ),
        clauses_on(In, Line, Module, Later)
    ;   Clauses = []
    ).

%!  goal_text(+Goal, +Bindings:list, -Text:string) is det.
%
%   Write Goal with the names of Bindings, and any other variable as an underscore.

goal_text(Goal, Bindings, Text) :-
    copy_term_nat(Goal-Bindings, Shown-Names),
    maplist(take_name, Names),
    term_variables(Shown, Others),
    maplist(=('$VAR'('_')), Others),
    format(string(Text), "~W",
           [Shown, [quoted(true), numbervars(true), spacing(next_argument), max_depth(12)]]).

take_name(Name = Variable) :-
    ignore(Variable = '$VAR'(Name)).
