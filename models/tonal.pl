% tonal: gilbert2 with nonterminals that know their scale degree.
%
% i(P, D) starts D semitones above the keynote of a major scale, and arrives P
% semitones away. A minor or modal tune starts and ends elsewhere in that
% scale. The first degree is drawn like anything else, so the key is paid for.
% The switches of the twelve degrees back off to shared ones.

% The roles, and the moves that an elaboration may make, are those of gilbert2.
:- use_grammar(gilbert2, except([s/0, i/1])).
:- start(melody).
:- backoff(leap).
:- backoff(i).

% The degree of the first note.
values(first, Degrees) :- scale(Degrees).
% An interval that elaborates nothing: one that lands in the scale, or any at all.
values(leap(D), Leaps) :- numlist(-12, 12, All), include(stays(D), All, Leaps).
values(stray, Leaps) :- widened(-16, 16, Leaps).
% How far a neighbour note strays.
values(step(_), Steps) :- get_values(step, Steps).
% The first of two moves that cross P: both in its direction, or first away from it.
values(passing(P, _), Moves) :- findall(P1, towards(P, P1), Moves).
values(escape(P), Moves) :- findall(P1, away(P, P1), Moves).

melody :: key ==> D ~ first, s(D).

% The melody reaches its last note,
s(D) :: last ==> i(end, D).
% or goes on by a free interval within the scale,
s(D) :: grow ==> P ~ leap(D), i(P, D), {moved(D, P, E)}, s(E).
% or by one that may leave it.
s(D) :: stray ==> P ~ stray, i(P, D), {moved(D, P, E)}, s(E).

% The interval is played as it stands.
i(P, _) :: term ==> +P.
% The note is repeated before it is left.
i(P, D) :: rep ==> i(0, D), i(P, D).
% A neighbour note leaves a pitch and comes back to it.
i(P, D) :: neigh ==> P = 0 | P1 ~ step(D), {via(P, D, P1, P2, E)}, i(P1, D), i(P2, E).
% A passing note fills a small interval.
i(P, D) :: pass ==> spans(P, 2, 5) | P1 ~ passing(P, D), {via(P, D, P1, P2, E)}, i(P1, D), i(P2, E).
% An escape note steps away from where the melody is going.
i(P, D) :: esc ==> spans(P, 1, 16) | P1 ~ escape(P), {via(P, D, P1, P2, E)}, i(P1, D), i(P2, E).

scale([0, 2, 4, 5, 7, 9, 11]).
moved(D, P, E) :- E is (D + P) mod 12.
stays(D, P) :- moved(D, P, E), scale(Degrees), memberchk(E, Degrees).

% After the move P1 from degree D, the melody is on E and has P2 left of P.
via(P, D, P1, P2, E) :- P2 is P - P1, moved(D, P1, E).
