% ngram: each symbol depends on the few before it, in any viewpoint.
%
% A Markov model of fixed order. With order=1 or 2, on pitches or intervals, it
% is the same model as p1gram, p2gram, i1gram or i2gram. A long context makes
% far more nonterminals than could be listed, so only those in the data are met.
%
% Options:
%   order       the n of n-gram: one more than the length of the context
%   viewpoint   what is predicted, such as duration or interval+duration

:- viewpoint(interval).
:- start(after([])).
:- option(order, between(1, 100), 3).

values(next(_Context), Symbols) :- option(viewpoint, Viewpoint), symbols(Viewpoint, Symbols).
values(last, Symbols) :- option(viewpoint, Viewpoint), last_symbols(Viewpoint, Symbols).

% The melody ends,
after(_) :: tail ==> ends_plainly | nil.
after(_) :: tail ==> \+ ends_plainly | Symbol ~ last, +Symbol.
% or goes on, and the oldest symbol leaves the context.
after(Context) :: cons ==>
    Symbol ~ next(Context), +Symbol, {shift(Context, Symbol, Next)}, after(Next).

symbols(pitch, Pitches) :- !, widened(40, 100, Pitches).
symbols(interval, Intervals) :- !, widened(-20, 20, Intervals).
symbols(_, Symbols) :- alphabet(Symbols).

% A viewpoint of moves between notes gives the last note a symbol with `end` in it.
last_symbols(pitch, []) :- !.
last_symbols(interval, [end]) :- !.
last_symbols(_, Symbols) :- endings(Symbols).

ends_plainly :- get_values(last, Symbols), Symbols == [].

shift(Context, Symbol, Next) :-
    option(order, Order),
    append(Context, [Symbol], Longer),
    (   length(Longer, Order) -> Longer = [_|Next] ; Next = Longer ).
