% gilbert2tied: gilbert2 with its parameters tied across intervals.
%
% The more parsimonious form that Abdallah, Gold and Marsden (2016) mention.
% Intervals that allow the same elaborations share one switch among them, and
% an elaboration's size does not depend on its direction.

% All is as in gilbert2, but for the passing and escape notes below.
:- use_grammar(gilbert2).

tied(i(_), i).

% How far into an interval of some size a passing note lies.
values(passing(Size), Parts) :- Most is Size - 1, numlist(1, Most, Parts).
% How far an escape note goes in the wrong direction.
values(escape, [1, 2, 3, 4]).

% A passing note fills a small interval.
i(P) :: pass ==> size(P, 2, 5, Size) |
    Part ~ passing(Size), {P1 is sign(P) * Part, P2 is P - P1}, i(P1), i(P2).
% An escape note steps away from where the melody is going.
i(P) :: esc ==> size(P, 1, 16, _) |
    Away ~ escape, {P1 is -sign(P) * Away, P2 is P - P1}, i(P1), i(P2).

% P is an interval of Size semitones up or down, which is from Least to Most.
size(P, Least, Most, Size) :- integer(P), Size is abs(P), between(Least, Most, Size).
