% i2gram: each interval depends on the one before.
%
% A first-order Markov model over intervals. A note is written as the number of
% semitones to the next note, and the last note as `end`. The first interval
% has a context of its own, `start`.

:- viewpoint(interval).
:- start(after(start)).

values(interval(_Previous), Intervals) :- widened(-20, 20, Intervals).

% This note is the last,
after(_) :: tail ==> +end.
% or it is left by an interval that is the context of the next.
after(Previous) :: cons ==> Interval ~ interval(Previous), +Interval, after(Interval).
