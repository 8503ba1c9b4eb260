% gilbert2rhythm: elaboration of pitch and rhythm together.
%
% i(P, D) is a stretch of melody that sounds for D quarter notes and arrives P
% semitones away. An elaboration divides the interval as gilbert2 does, and
% divides the time as well. A terminal is a note's interval to the next note,
% and its duration. This codes more than pitches, so it is compared only with
% other models of pitch and duration.

% The roles, and the switches leap and step, are those of gilbert2.
:- use_grammar(gilbert2, except([s/0, i/1])).
:- viewpoint(interval+duration).
:- start(s).

% Whether a stretch is elaborated depends on its length, and on which rules apply.
tied(i(_, D), i(D)).

% How long a free interval lasts, and how long the last note does.
values(length, Durations) :- durations(Durations).
values(final, Durations) :- durations(Durations).
% The ways to divide a duration in two.
values(division(D), Divisions) :- findall(Division, division(D, Division), Divisions).
% The first of two moves that cross P: both in its direction, or first away from it.
values(passing(P), Moves) :- findall(P1, towards(P, P1), Moves).
values(escape(P), Moves) :- findall(P1, away(P, P1), Moves).

% The melody reaches its last note,
s :: last ==> D ~ final, i(end, D).
% or goes on by a free interval.
s :: grow ==> P ~ leap, D ~ length, i(P, D), s.

% The interval is played as it stands.
i(P, D) :: term ==> [(P, D)].
% The note is repeated before it is left.
i(P, D) :: rep ==> division(D, _) |
    (D1, D2) ~ division(D), i(0, D1), i(P, D2).
% A neighbour note leaves a pitch and comes back to it.
i(P, D) :: neigh ==> P = 0, division(D, _) |
    (D1, D2) ~ division(D), P1 ~ step, {P2 is -P1}, i(P1, D1), i(P2, D2).
% A passing note fills a small interval.
i(P, D) :: pass ==> spans(P, 2, 5), division(D, _) |
    (D1, D2) ~ division(D), P1 ~ passing(P), {P2 is P - P1}, i(P1, D1), i(P2, D2).
% An escape note steps away from where the melody is going.
i(P, D) :: esc ==> spans(P, 1, 16), division(D, _) |
    (D1, D2) ~ division(D), P1 ~ escape(P), {P2 is P - P1}, i(P1, D1), i(P2, D2).

% The durations of the data, and the usual spans of a beat and a bar.
durations(Durations) :-
    alphabet(2, Found), append([0.5, 1, 2, 3, 4], Found, All), sort(All, Durations).

% Durations are rounded, so a triplet's parts add up only nearly.
division(D, (D1, D2)) :-
    durations(Durations),
    member(D1, Durations), D1 < D, D1 > 0,
    member(D2, Durations), D2 < D, abs(D1 + D2 - D) < 1.0e-5.
