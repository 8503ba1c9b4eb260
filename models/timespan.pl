% timespan: notes gathered round the stronger beats, as in a time-span tree.
%
% n(S, Top) is a note on a beat of strength S, with the notes that hang from it,
% none of them stronger than Top. A weaker note follows the one that it belongs
% to, or else leads up to it. A phrase is a few such groups, and its last note
% governs the group before it. This codes more than pitches, so it is compared
% only with other models of pitch and beat strength.

:- viewpoint(interval+beat-strength).
:- start(phrase).
:- role(after, afterbeat).
:- role(upbeat, upbeat, 1).
:- role(cadence, approach, 1).

values(move(_Strength), Moves) :- widened(-16, 16, Moves).
values(beat(_Place), Strengths) :- strengths(Strengths).
values(weaker(Top), Weaker) :- strengths(All), include(>=(Top), All, Weaker).

% A phrase is one note,
phrase :: single ==> final.
% or some groups, of which the first may have an upbeat, and a close.
phrase :: whole ==> S ~ beat(first), opening(S), rest.

opening(S) :: plain ==> {below(S, Top)}, n(S, Top).
opening(S) :: upbeat ==> below(S, Top), Top > 0 |
    New ~ weaker(Top), opening(New), n(S, Top).

rest :: ends ==> final.
rest :: cadence ==> S ~ beat(approach), {below(S, Top)}, n(S, Top), final.
rest :: bar ==> {below(1, Top)}, n(1, Top), rest.
rest :: odd ==> S ~ beat(odd), {below(S, Top)}, n(S, Top), rest.

final :: last ==> S ~ beat(last), [(end, S)].

% A note stands alone,
n(S, _) :: note ==> P ~ move(S), [(P, S)].
% or is followed by a weaker one.
n(S, Top) :: after ==> Top > 0 | New ~ weaker(Top), {below(New, Less)}, n(S, New), n(New, Less).

strengths(Strengths) :-
    alphabet(2, Found), append([0.25, 0.5, 1], Found, All), sort(All, Strengths).

% The next strength down, or 0.
below(S, Top) :- strengths(All), include(>(S), All, Weaker), max_list([0|Weaker], Top).
