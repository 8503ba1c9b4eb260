:- module(language,
          [ op(1200, xfx, ==>),         % Head :: Label ==> Body
            op(1200, xfx, :=),          % Name(Arguments) := Expression
            op(700, xfx, ::),
            op(700, xfx, ~),            % Value ~ Switch
            option/2,                   % +Name, -Value
            widened/3,                  % +Low, +High, -Values
            alphabet/1,                 % -Symbols
            alphabet/2,                 % +Place, -Values
            endings/1,                  % -Symbols
            set_context/2,              % +Options, +Data
            consulted/1                 % ?Question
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

This module holds the operators, and the predicates through which a grammar
learns of its options and of the data.
*/

:- use_module(library(prolog_code), [comma_list/2]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2, nth1/3, numlist/3]).

:- dynamic option_value/2, data/3, consulted/1.

%!  set_context(+Options:list(pair), +Data) is det.
%
%   Fix the options, and what may be known of the data, for the goals that
%   follow. Data is data(Extent, Symbols, Endings), where Extent is
%   [Least, Greatest], or [] if no symbol is a whole number.

set_context(Options, data(Extent, Symbols, Endings)) :-
    retractall(option_value(_, _)),
    retractall(data(_, _, _)),
    retractall(consulted(_)),
    forall(member(Name-Value, Options), assertz(option_value(Name, Value))),
    assertz(data(Extent, Symbols, Endings)).

%!  consulted(?Question) is nondet.
%
%   The grammar has asked Question about the data since set_context/2, so the
%   answer is side information that adds to its code length. Question is
%   range(Low, High), alphabet(Place) or endings. Place 0 stands for whole symbols.

consult_data(Question) :-
    (   consulted(Question)
    ->  true
    ;   assertz(consulted(Question))
    ).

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
    consult_data(range(Low, High)),
    (   data([Least, Greatest], _, _)
    ->  From is min(Low, Least),
        To is max(High, Greatest),
        numlist(From, To, Values)
    ;   numlist(Low, High, Values)
    ).

%!  alphabet(-Symbols) is det.
%!  endings(-Symbols) is det.
%
%   The distinct symbols of the data: those that hold no `end`, and those that
%   do. Each list is paid for in side bits.

alphabet(Symbols) :-
    consult_data(alphabet(0)),
    data(_, Symbols, _).

endings(Symbols) :-
    consult_data(endings),
    data(_, _, Symbols).

%!  alphabet(+Place, -Values) is det.
%
%   The distinct values, `end` aside, at one place of the data's linked
%   symbols. Places count from 1.

alphabet(Place, Values) :-
    must_be(positive_integer, Place),
    consult_data(alphabet(Place)),
    data(_, Symbols, Endings),
    findall(Value,
            ( ( member(Symbol, Symbols) ; member(Symbol, Endings) ),
              comma_list(Symbol, Parts),
              nth1(Place, Parts, Value),
              Value \== end
            ),
            Found),
    sort(Found, Values).
