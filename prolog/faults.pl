:- module(faults,
          [ fault/3,                    % +Line, +Format, +Arguments
            error_text/2,               % +Formal, -Text
            plain_format/1,             % +Format
            unrepeatable_fault/3,       % +Line, +Culprit, +Cause
            fix_random_numbers/1,       % +Trust
            at_line/2,                  % +Line, :Goal
            first_solution/2,           % +Line, :Goal
            first_solution/3            % +Line, +Use, :Goal
          ]).

/** <module> Mistakes in a grammar, with their line

Every mistake is thrown as fault(Line, Message), where Line is 0 if the
mistake is the whole file's.
*/

:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [contains_var/2, occurrences_of_var/3]).
:- use_module(library(prolog_format), [format_spec/2]).
:- use_module(culprits).
:- use_module(sources, [line_name/3]).

:- meta_predicate at_line(+, 0), first_solution(+, 0), first_solution(+, +, 0).

%!  fault(+Line, +Format, +Arguments) is erroneous.
%
%   Throw fault(Line, Message), where Message is formatted as by format/2, with
%   each variable shown as an underscore.

fault(Line, Format, Arguments) :-
    copy_term_nat(Arguments, Shown),
    term_variables(Shown, Variables),
    maplist(=('$VAR'('_')), Variables),
    format(string(Message), Format, Shown),
    throw(fault(Line, Message)).

%!  at_line(+Line, :Goal) is nondet.
%
%   Call Goal, and blame Line for any error that it raises.

at_line(Line, Goal) :-
    catch(Goal, Error, blame(Line, Error)).

blame(_, fault(Line, Message)) :-
    integer(Line),
    string(Message),
    !,
    throw(fault(Line, Message)).
blame(_, wanted(Line, Name)) :-
    integer(Line),
    atom(Name),
    !,
    throw(wanted(Line, Name)).
blame(Line, error(resource_error(_), _)) :-
    !,
    fault(Line, "a goal ran out of memory: does it recurse for ever?", []).
blame(Line, error(existence_error(procedure, _:Indicator), _)) :-
    !,
    fault(Line, "unknown predicate ~q", [Indicator]).
blame(Line, error(Formal, _)) :-
    !,
    error_text(Formal, Text),
    fault(Line, "~w", [Text]).
blame(Line, Ball) :-
    fault(Line, "a goal threw ~W", [Ball, [quoted(true), max_depth(8)]]).

%!  error_text(+Formal, -Text:string) is det.
%
%   What SWI-Prolog would print for an ISO error term, on one line. A grammar
%   can throw any term, so no format is printed that would run a goal.

error_text(Formal, Text) :-
    phrase(prolog:translate_message(error(Formal, _)), Lines),
    maplist(plain_line, Lines),
    !,
    with_output_to(string(Printed), print_message_lines(current_output, '', Lines)),
    normalize_space(string(Text), Printed).
error_text(Formal, Text) :-
    format(string(Text), "a goal threw ~W", [Formal, [quoted(true), max_depth(8)]]).

plain_line(Line) :-
    (   Line = Format-_
    ->  true
    ;   Line = ansi(_, Format, _)
    ->  true
    ;   Line = Format
    ),
    plain_format(Format).

%!  plain_format(+Format) is semidet.
%
%   format/2 calls no goal for this format: it has neither ~@ nor ~W.

plain_format(Format) :-
    ground(Format),
    catch(format_spec(Format, Parts), error(_, _), fail),
    \+ ( member(escape(_, _, Action), Parts), memberchk(Action, [@, 'W']) ).

%!  unrepeatable_fault(+Line, +Culprit, +Cause) is erroneous.
%
%   Throw the fault for a goal whose result does not depend on its arguments
%   alone. Cause is `random`, `clock` or `state`.

unrepeatable_fault(Line, Culprit, Cause) :-
    cause(Cause, Deed, Mend),
    fault(Line, "~w ~w, so a receiver could not rebuild the grammar and its code length \c
                 would be invalid: ~wdraw from a switch with ~~", [Culprit, Deed, Mend]).

cause(random, "uses random numbers", "").
cause(clock, "reads a clock", "").
cause(state, "keeps state between goals", "pass the state as an argument, or ").

%!  fix_random_numbers(+Trust) is det.
%
%   Seed Prolog's generator, so that every later goal finds it in one state. A
%   trusted goal that uses it then gives the same answer each time, and a
%   sandboxed one is refused.

fix_random_numbers(Trust) :-
    set_random(seed(0)),
    random_property(state(State)),
    nb_setval(random_numbers, Trust-State).

check_random_numbers(Line) :-
    nb_getval(random_numbers, Trust-State),
    (   random_property(state(State))
    ->  true
    ;   Trust == trusted
    ->  set_random(seed(0))
    ;   unrepeatable_fault(Line, "this goal", random)
    ).

%!  first_solution(+Line, :Goal) is semidet.
%!  first_solution(+Line, +Use, :Goal) is semidet.
%
%   Run one of the grammar's goals once, within a budget of inferences. A second
%   solution would add a derivation without a random choice, so that the
%   probabilities could sum to more than 1.
%
%   Use decides how a mistake is best mended. It is `body` for a goal in braces,
%   domain(Switch, Drawn) for the domain of a switch that is drawn from on the
%   line Drawn, and `test` for a guard or any other goal.

first_solution(Line, Goal) :-
    first_solution(Line, test, Goal).

first_solution(_, _, _:true) :-
    !.
first_solution(Line, Use, Goal) :-
    Limit = 50 000 000,
    (   catch(call_with_inference_limit(Goal, Limit, Result), Error,
              blame_goal(Line, Use, Goal, Error))
    ->  check_random_numbers(Line)
    ;   check_random_numbers(Line),
        fail
    ),
    (   Result == inference_limit_exceeded
    ->  fault(Line, "a goal is still running after ~D inferences", [Limit])
    ;   true
    ).

                 /*******************************
                 *        GOALS AT FAULT        *
                 *******************************/

%   blame_goal(+Line, +Use, +Goal, +Error)
%
%   Throw a fault that quotes the goal inside Goal which raised Error, on the
%   line of its own clause.

blame_goal(Line, Use, Module:Goal, error(Formal, _)) :-
    nonvar(Formal),
    acyclic_term(Formal),
    Formal \= resource_error(_),
    Formal \= existence_error(procedure, _),
    !,
    culprit(Line, Module:Goal, Formal, culprit(Place, Body, Inner)),
    bindings(Place, Module, Body, Inner, Bindings),
    goal_text(Inner, Bindings, Text),
    (   Place == Line
    ->  Caller = ""
    ;   caller(Line, Use, Module:Goal, Place, Caller)
    ),
    (   complaint(Formal, Bindings, Use, Module, Place, Complaint)
    ->  true
    ;   error_text(Formal, Cause),
        format(string(Complaint), "raised an error: ~w", [Cause])
    ),
    fault(Place, "the goal `~w`~w ~w", [Text, Caller, Complaint]).
blame_goal(Line, _, _, Error) :-
    blame(Line, Error).

%   Bindings has a Name = Value pair for each variable that Goal was written
%   with. If two goals of the clause could be meant, a name might mislead, so
%   none is given.

bindings(Line, Module, Body, Goal, Bindings) :-
    findall(Written-Names, as_written(Line, Module, Body, Goal, Written, Names), Found),
    (   Found = [First|Others], forall(member(Other, Others), Other =@= First)
    ->  First = Goal-Bindings
    ;   Bindings = []
    ).

caller(Line, Use, Module:Goal, Place, Text) :-
    (   Use = domain(Switch, _)
    ->  goal_text(values(Switch, _), [], Caller)
    ;   bindings(Line, Module, Goal, Goal, Bindings),
        goal_text(Goal, Bindings, Caller)
    ),
    line_name(Line, Place, Where),
    format(string(Text), ", reached from `~w` on ~w,", [Caller, Where]).

%   complaint(+Formal, +Bindings, +Use, +Module, +Line, -Text) is semidet.
%
%   What is wrong with a goal, and how to mend it, for the mistakes that are common.

complaint(Formal, Bindings, _, _, _, Text) :-
    not_a_number(Formal, Value),
    member(Name = Symbol, Bindings),
    subsumes_term((_, _), Symbol),
    ( Value = (_, _) ; acyclic_term(Symbol), contains_var(Value, Symbol) ),
    !,
    goal_text(Symbol, [], Shown),
    format(string(Text), "needs a number, but ~w is the linked symbol (~w): take it apart first, \c
                          as in ~w = (Move, _), integer(Move)", [Name, Shown, Name]).
complaint(Formal, Bindings, Use, _, Line, Text) :-
    not_a_number(Formal, Value),
    Value == end,
    !,
    (   member(Name = Bound, Bindings), Bound == end
    ->  format(string(Given), "~w is", [Name]),
        format(string(Test), "integer(~w) first (or number(~w), to allow fractions)", [Name, Name])
    ;   Given = "is given",
        Test = "the value with integer/1 first (or number/1, to allow fractions)"
    ),
    place_of_test(Use, Line, Where),
    format(string(Text), "needs a number, but ~w `end`, which the last note has in place of a \c
                          move: test ~w~w", [Given, Test, Where]).
complaint(instantiation_error, _, _, Module, Line, Text) :-
    findall(Name,
            ( clause_on(Line, Module, Clause, Names),
              member(Name = Variable, Names),
              \+ sub_atom(Name, 0, _, _, '_'),
              occurrences_of_var(Variable, Clause, 1)
            ),
            Singletons),
    (   Singletons == []
    ->  Mend = "check its spelling, and draw or compute it earlier"
    ;   atomic_list_concat(Singletons, ', ', Listed),
        format(string(Mend), "check the spelling of what occurs only once in the clause (~w)",
               [Listed])
    ),
    format(string(Text), "needs a variable that has no value yet: ~w", [Mend]).

not_a_number(type_error(Type, Culprit), Value) :-
    (   Type == evaluable
    ->  ground(Culprit),
        ( Culprit = Value/0 ; Culprit = (',')/2, Value = (_, _) )
    ;   nonvar(Culprit),
        Value = Culprit
    ).

%   A test that fails in a body loses probability, and one that fails in a domain is a fault.

place_of_test(test, _, "").
place_of_test(body, _, ", in the rule's guard, before |").
place_of_test(domain(Switch, Drawn), Line, Text) :-
    line_name(Drawn, Line, Where),
    format(string(Text), ", in the guard of the rule that draws from ~q, on ~w", [Switch, Where]).
