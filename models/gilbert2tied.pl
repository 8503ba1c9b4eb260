% gilbert2tied: gilbert2 with its parameters tied across intervals.
%
% The more parsimonious form that Abdallah, Gold and Marsden (2016) mention.
% Intervals that allow the same elaborations share one switch among them, and
% an elaboration's size does not depend on its direction.

:- viewpoint(interval).
:- start(s).
:- role(rep, repeat).
:- role(neigh, neighbour).
:- role(pass, passing).
:- role(esc, escape).

tied(i(_), i).

% An interval that elaborates nothing.
values(leap, Leaps) :- widened(-16, 16, Leaps).
% How far a neighbour note strays.
values(step, Steps) :- numlist(-4, 4, Steps).
% How far into an interval of some size a passing note lies.
values(passing(Size), Parts) :- Most is Size - 1, numlist(1, Most, Parts).
% How far an escape note goes in the wrong direction.
values(escape, [1, 2, 3, 4]).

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
i(P) :: pass ==> size(P, 2, 5, Size) |
    Part ~ passing(Size), {P1 is sign(P) * Part, P2 is P - P1}, i(P1), i(P2).
% An escape note steps away from where the melody is going.
i(P) :: esc ==> size(P, 1, 16, _) |
    Away ~ escape, {P1 is -sign(P) * Away, P2 is P - P1}, i(P1), i(P2).

% P is an interval of Size semitones up or down, which is from Least to Most.
size(P, Least, Most, Size) :- integer(P), Size is abs(P), between(Least, Most, Size).
