% phrased: gilbert2 in phrases, each with an opening, a middle and a cadence.
%
% Where the phrases end is not given: it is part of the parse. The free
% intervals of each place in a phrase have a switch of their own, and so has
% the link from one phrase to the next. They back off to a shared one.

:- viewpoint(interval).
:- start(s).
:- backoff(leap).
:- backoff(i).
:- role(rep, repeat).
:- role(neigh, neighbour).
:- role(pass, passing).
:- role(esc, escape).

% An interval that elaborates nothing, at some place in a phrase.
values(leap(_Place), Leaps) :- widened(-16, 16, Leaps).
% How far a neighbour note strays.
values(step, Steps) :- numlist(-4, 4, Steps).
% The ways to cross P in two moves, both in its direction.
values(passing(P), Splits) :-
    Most is abs(P) - 1,
    findall((P1, P2), (between(1, Most, Size), P1 is sign(P) * Size, P2 is P - P1), Splits).
% The ways to cross P after a step in the wrong direction.
values(escape(P), Splits) :-
    findall((P1, P2), (between(1, 4, Size), P1 is -sign(P) * Size, P2 is P - P1), Splits).

% The melody closes with a phrase, or leads on to another; or it is cut short.
s :: close ==> phrase, i(end).
s :: more ==> phrase, P ~ leap(link), i(P), s.
s :: short ==> i(end).
s :: stray ==> P ~ leap(link), i(P), s.

% A phrase sets out, and makes up to three more moves before its cadence.
phrase :: whole ==> P ~ leap(opening), i(P), rest(3).

rest(_) :: cadence ==> P ~ leap(approach), i(P), Q ~ leap(arrival), i(Q).
rest(Left) :: move ==> Left > 0 | P ~ leap(middle), i(P), {Fewer is Left - 1}, rest(Fewer).

% The interval is played as it stands.
i(P) :: term ==> +P.
% The note is repeated before it is left.
i(P) :: rep ==> i(0), i(P).
% A neighbour note leaves a pitch and comes back to it.
i(P) :: neigh ==> P = 0 | P1 ~ step, {P2 is -P1}, i(P1), i(P2).
% A passing note fills a small interval.
i(P) :: pass ==> spans(P, 2, 5) | (P1, P2) ~ passing(P), i(P1), i(P2).
% An escape note steps away from where the melody is going.
i(P) :: esc ==> spans(P, 1, 16) | (P1, P2) ~ escape(P), i(P1), i(P2).

% P is an interval of Least to Most semitones, up or down.
spans(P, Least, Most) :- integer(P), Size is abs(P), between(Least, Most, Size).
