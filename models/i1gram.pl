% i1gram: independent intervals.
%
% A zeroth-order Markov model over intervals. A note is written as the number
% of semitones to the next note, and the last note as `end`.

:- viewpoint(interval).
:- start(melody).

values(interval, Intervals) :- widened(-20, 20, Intervals).

% This note is the last,
melody :: tail ==> +end.
% or another follows it.
melody :: cons ==> Interval ~ interval, +Interval, melody.
