:- module(terminals,
          [ set_precisions/0,
            terminal/3,                 % +Line, +Emitted, -Terminal
            same_value/2                % ?One, ?Other
          ]).

/** <module> The terminal that a computed number stands for

The data have one form for each number: an integer if it is whole, and else a
float, which the viewpoints of time round to six decimals. A rule may reach the
same number as 1.0, 1r3 or 0.33333333, so it is put in the data's form when it
is emitted. Until then it keeps its full precision, so that rounding errors do
not add up, and so do the names of switches and their values, by which a saved
model finds its counts.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(faults).
:- use_module(language, [option/2]).

% These are the viewpoints that viewpoints/builtin.py rounds.
rounded_viewpoint("duration").
rounded_viewpoint("onset-interval").

%!  set_precisions is det.
%
%   Note whether each of the linked viewpoints is `rounded` or `exact`. Their
%   names are read as viewpoints.link reads them.

set_precisions :-
    catch(option(viewpoint, Link), error(existence_error(option, _), _), Link = symbols),
    format(string(Text), "~w", [Link]),
    split_string(Text, "+", " ", Names),
    maplist(precision, Names, Precisions),
    nb_setval(precisions, Precisions).

precision(Given, Precision) :-
    string_lower(Given, Lower),
    split_string(Lower, "_-", " ", Words),
    (   rounded_viewpoint(Name), split_string(Name, "-", "", Words)
    ->  Precision = rounded
    ;   Precision = exact
    ).

%!  terminal(+Line, +Emitted, -Terminal) is det.
%
%   Terminal is Emitted as the data would have it. Throws a fault unless Emitted
%   is ground, since an unbound terminal would match any symbol at no cost in
%   probability.

terminal(Line, Emitted, Terminal) :-
    (   integer(Emitted)
    ->  Terminal = Emitted
    ;   ground(Emitted)
    ->  nb_getval(precisions, Precisions),
        linked(Emitted, Precisions, Terminal)
    ;   fault(Line, "the terminal ~q has an unbound variable", [Emitted])
    ).

linked((First, Rest), [Precision|Precisions], (Part, Parts)) :-
    !,
    canonical(Precision, First, Part),
    % The one viewpoint `symbols` may have tuples of any length.
    (   Precisions == [] -> Later = [exact] ; Later = Precisions ),
    linked(Rest, Later, Parts).
linked(Last, [Precision|_], Part) :-
    canonical(Precision, Last, Part).

canonical(Precision, Value, Canonical) :-
    (   number(Value), \+ integer(Value), abs(Value) < inf
    ->  Float is float(Value),
        (   Precision == rounded -> six_decimals(Float, Near) ; Near = Float ),
        Whole is truncate(Near),
        (   Whole =:= Near -> Canonical = Whole ; Canonical = Near )
    ;   Canonical = Value
    ).

%   A tie goes to the even neighbour, as in NumPy: 1/128 is 0.007812.

six_decimals(Float, Near) :-
    Scaled is Float * 1.0e6,
    (   abs(float_fractional_part(Scaled)) =:= 0.5
    ->  Millionths is 2 * round(Scaled / 2)
    ;   Millionths is round(Scaled)
    ),
    Near is Millionths / 1.0e6.

%!  same_value(?One, ?Other) is semidet.
%
%   Unify two terms, except that two numbers need only stand for one terminal.
%   A switch's value belongs to no one viewpoint, so it is rounded if any is.

same_value(One, Other) :-
    (   One = Other
    ->  true
    ;   number(One)
    ->  number(Other),
        nb_getval(precisions, Precisions),
        (   memberchk(rounded, Precisions) -> Precision = rounded ; Precision = exact ),
        canonical(Precision, One, Canonical),
        canonical(Precision, Other, Again),
        Canonical == Again
    ;   compound(One),
        compound(Other),
        compound_name_arguments(One, Name, Arguments),
        compound_name_arguments(Other, Name, Others),
        maplist(same_value, Arguments, Others)
    ).
