:- module(language,
          [ op(1200, xfx, ==>),         % Head :: Label ==> Body
            op(700, xfx, ::),
            op(700, xfx, ~),            % Value ~ Switch
            option/2,                   % +Name, -Value
            widened/3,                  % +Low, +High, -Values
            set_context/2,              % +Options, +Extent
            ranges_used/1               % -Ranges
          ]).

/** <module> What a grammar file can use

A rule has one of the forms

    Head :: Label ==> Body.
    Head :: Label ==> Guard | Body.

Every ground nonterminal has a switch of its own, over the labels of the rules
whose heads match it and whose guards hold. A body is a sequence of

  | Nonterminal    | expand it                                           |
  | +X             | emit the terminal X                                 |
  | X ~ Switch     | draw X from a switch, whose domain values/2 gives   |
  | {Goal}         | run Goal, and keep its first solution               |
  | nil            | do nothing                                          |

This module holds the operators, and the two predicates through which a
grammar learns of its options and of the data.
*/

:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2, numlist/3]).

:- dynamic option_value/2, extent/2, range_used/2.

%!  set_context(+Options:list(pair), +Extent) is det.
%
%   Fix the options, and the lowest and highest symbol in the data, for the
%   goals that follow. Extent is Low-High, or `none` if there is no number.

set_context(Options, Extent) :-
    retractall(option_value(_, _)),
    retractall(extent(_, _)),
    retractall(range_used(_, _)),
    forall(member(Name-Value, Options), assertz(option_value(Name, Value))),
    forall(Extent = Low-High, assertz(extent(Low, High))).

%!  option(+Name, -Value) is det.
%
%   Value is what the user gave for an option, or else its declared default.

option(Name, Value) :-
    must_be(atom, Name),
    (   option_value(Name, Given)
    ->  Value = Given
    ;   throw(error(existence_error(option, Name), _))
    ).

%!  widened(+Low, +High, -Values) is det.
%
%   Values are the integers from Low to High, stretched just enough to hold
%   every symbol of the data. The stretch is paid for in side bits.

widened(Low, High, Values) :-
    must_be(integer, Low),
    must_be(between(Low, inf), High),
    (   range_used(Low, High)
    ->  true
    ;   assertz(range_used(Low, High))
    ),
    (   extent(Least, Greatest)
    ->  From is min(Low, Least),
        To is max(High, Greatest),
        numlist(From, To, Values)
    ;   numlist(Low, High, Values)
    ).

%!  ranges_used(-Ranges:list(pair)) is det.
%
%   The distinct Low-High ranges given to widened/3 since set_context/2.

ranges_used(Ranges) :-
    findall(Low-High, range_used(Low, High), Ranges).
