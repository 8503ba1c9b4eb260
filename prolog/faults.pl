:- module(faults,
          [ fault/3,                    % +Line, +Format, +Arguments
            error_text/2,               % +Formal, -Text
            at_line/2,                  % +Line, :Goal
            first_solution/2            % +Line, :Goal
          ]).

/** <module> Mistakes in a grammar, with their line

Every mistake is thrown as fault(Line, Message), where Line is 0 if the
mistake is the whole file's.
*/

:- use_module(library(apply), [maplist/2]).

:- meta_predicate at_line(+, 0), first_solution(+, 0).

%!  fault(+Line, +Format, +Arguments) is erroneous.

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
    !,
    throw(fault(Line, Message)).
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
%   What SWI-Prolog would print for an ISO error term, on one line.

error_text(Formal, Text) :-
    phrase(prolog:translate_message(error(Formal, _)), Lines),
    with_output_to(string(Printed), print_message_lines(current_output, '', Lines)),
    normalize_space(string(Text), Printed).

%!  first_solution(+Line, :Goal) is semidet.
%
%   Run a goal of the grammar's, within a budget of inferences. A second
%   solution would be a second derivation that no switch paid for.

first_solution(_, _:true) :-
    !.
first_solution(Line, Goal) :-
    Limit = 50 000 000,
    at_line(Line, call_with_inference_limit(Goal, Limit, Result)),
    !,
    (   Result == inference_limit_exceeded
    ->  fault(Line, "a goal is still running after ~D inferences", [Limit])
    ;   true
    ).
