% induced: an elaboration grammar whose nonterminals and figures were learned.
%
% Without the facts at its end, this is gilbert2. s(Kind) is the rest of a
% melody, and its kind depends on the free interval before it. i(P, Kind) is a
% stretch that arrives P semitones away, and its kind depends on its place in
% the rule above it. Each kind has switches of its own.

:- viewpoint(interval).
:- start(melody).
:- backoff(leap).
:- role(rep, repeat).
:- role(neigh, neighbour).
:- role(pass, passing).
:- role(esc, escape).

% An interval that elaborates nothing.
values(leap(_Kind), Leaps) :- widened(-16, 16, Leaps).
% How far a neighbour note strays.
values(step, Steps) :- numlist(-4, 4, Steps).
% The first of two moves that cross P: both in its direction, or first away from it.
values(passing(P), Moves) :-
    Most is abs(P) - 1,
    findall(P1, (between(1, Most, Size), P1 is sign(P) * Size), Moves).
values(escape(P), Moves) :- findall(P1, (between(1, 4, Size), P1 is -sign(P) * Size), Moves).

melody :: begin ==> {kind(s, start, K)}, s(K).

% The melody reaches its last note,
s(_) :: last ==> {kind(i, free, J)}, i(end, J).
% or goes on by a free interval.
s(K) :: grow ==> P ~ leap(K), {kind(i, free, J), kind(s, P, Next)}, i(P, J), s(Next).

% The interval is played as it stands.
i(P, _) :: term ==> +P.
% The note is repeated before it is left.
i(P, _) :: rep ==> {kinds(repeat, J, K)}, i(0, J), i(P, K).
% A neighbour note leaves a pitch and comes back to it.
i(P, _) :: neigh ==> P = 0 |
    P1 ~ step, {P2 is -P1, kinds(neighbour, J, K)}, i(P1, J), i(P2, K).
% A passing note fills a small interval.
i(P, _) :: pass ==> spans(P, 2, 5) |
    P1 ~ passing(P), {P2 is P - P1, kinds(passing, J, K)}, i(P1, J), i(P2, K).
% An escape note steps away from where the melody is going.
i(P, _) :: esc ==> spans(P, 1, 16) |
    P1 ~ escape(P), {P2 is P - P1, kinds(escape, J, K)}, i(P1, J), i(P2, K).

% P is an interval of Least to Most semitones, up or down.
spans(P, Least, Most) :- integer(P), Size is abs(P), between(Least, Most, Size).

% The kinds of the moves to and from a note that has some role.
kinds(Role, To, From) :- kind(i, to(Role), To), kind(i, from(Role), From).

