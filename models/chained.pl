% chained: gilbert2 with a top level that remembers its last interval.
%
% In gilbert2 the free intervals are independent. Here each depends on the one
% before it, however much elaboration lies between them. s(Last) is the rest of
% a melody after the free interval Last. Its switches back off to shared ones.

:- viewpoint(interval).
:- start(s(none)).
:- backoff(leap).
:- backoff(s).
:- backoff(i).
:- role(rep, repeat).
:- role(neigh, neighbour).
:- role(pass, passing).
:- role(esc, escape).

% An interval that elaborates nothing, given the one before.
values(leap(_Last), Leaps) :- widened(-16, 16, Leaps).
% How far a neighbour note strays.
values(step, Steps) :- numlist(-4, 4, Steps).
% The ways to cross P in two moves, both in its direction.
values(passing(P), Splits) :-
    Most is abs(P) - 1,
    findall((P1, P2), (between(1, Most, Size), P1 is sign(P) * Size, P2 is P - P1), Splits).
% The ways to cross P after a step in the wrong direction.
values(escape(P), Splits) :-
    findall((P1, P2), (between(1, 4, Size), P1 is -sign(P) * Size, P2 is P - P1), Splits).

% The melody reaches its last note,
s(_) :: last ==> i(end).
% or goes on by a free interval.
s(Last) :: grow ==> P ~ leap(Last), i(P), s(P).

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
