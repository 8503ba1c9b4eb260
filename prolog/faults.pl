:- module(faults,
          [ fault/3,                    % +Line, +Format, +Arguments
            error_text/2,               % +Formal, -Text
            plain_format/1,             % +Format
            unrepeatable_fault/3,       % +Line, +Culprit, +Cause
            fix_random_numbers/1,       % +Trust
            at_line/2,                  % +Line, :Goal
            first_solution/2            % +Line, :Goal
          ]).

/** <module> Mistakes in a grammar, with their line

Every mistake is thrown as fault(Line, Message), where Line is 0 if the
mistake is the whole file's.
*/

:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(prolog_format), [format_spec/2]).

:- meta_predicate at_line(+, 0), first_solution(+, 0).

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
%
%   Run one of the grammar's goals once, within a budget of inferences. A second
%   solution would add a derivation without a random choice, so that the
%   probabilities could sum to more than 1.

first_solution(_, _:true) :-
    !.
first_solution(Line, Goal) :-
    Limit = 50 000 000,
    (   at_line(Line, call_with_inference_limit(Goal, Limit, Result))
    ->  check_random_numbers(Line)
    ;   check_random_numbers(Line),
        fail
    ),
    (   Result == inference_limit_exceeded
    ->  fault(Line, "a goal is still running after ~D inferences", [Limit])
    ;   true
    ).
