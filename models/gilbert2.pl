% gilbert2: a melody as the elaboration of a few free intervals.
%
% The grammar of Gilbert and Conklin (2007), in the form that Abdallah, Gold and
% Marsden (2016) gave it. i(P) is a stretch of melody that starts on some note
% and arrives P semitones away. Each elaboration puts one new note inside it.
% The last note leads nowhere, and is written `end`.

:- viewpoint(interval).
:- start(s).
:- role(rep, repeat).
:- role(neigh, neighbour).
:- role(pass, passing).
:- role(esc, escape).

% An interval that elaborates nothing.
values(leap, Leaps) :- widened(-16, 16, Leaps).
% How far a neighbour note strays.
values(step, Steps) :- numlist(-4, 4, Steps).
% The ways to cross P in two moves, both in its direction.
values(passing(P), Splits) :- findall((P1, P2), (towards(P, P1), P2 is P - P1), Splits).
% The ways to cross P after a step in the wrong direction.
values(escape(P), Splits) :- findall((P1, P2), (away(P, P1), P2 is P - P1), Splits).

% The melody reaches its last note,
s :: last ==> i(end).
% or goes on by a free interval.
s :: grow ==> P ~ leap, i(P), s.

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
% The move P1 goes part of the way across P; or up to four semitones away from it.
towards(P, P1) :- Most is abs(P) - 1, between(1, Most, Size), P1 is sign(P) * Size.
away(P, P1) :- between(1, 4, Size), P1 is -sign(P) * Size.
