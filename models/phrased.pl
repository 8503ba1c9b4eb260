% phrased: gilbert2 in phrases, each with an opening, a middle and a cadence.
%
% Where the phrases end is not given: it is part of the parse. The free
% intervals of each place in a phrase have a switch of their own, and so has
% the link from one phrase to the next. They back off to a shared one.

% i(P) is elaborated as in gilbert2.
:- use_grammar(gilbert2, except([s/0])).
:- start(s).
:- backoff(leap).
:- backoff(i).

% An interval that elaborates nothing, at some place in a phrase.
values(leap(_Place), Leaps) :- widened(-16, 16, Leaps).

% The melody closes with a phrase, or leads on to another; or it is cut short.
s :: close ==> phrase, i(end).
s :: more ==> phrase, P ~ leap(link), i(P), s.
s :: short ==> i(end).
s :: stray ==> P ~ leap(link), i(P), s.

% A phrase sets out, and makes up to three more moves before its cadence.
phrase :: whole ==> P ~ leap(opening), i(P), rest(3).

rest(_) :: cadence ==> P ~ leap(approach), i(P), Q ~ leap(arrival), i(Q).
rest(Left) :: move ==> Left > 0 | P ~ leap(middle), i(P), {Fewer is Left - 1}, rest(Fewer).
