% p2gram: each pitch depends on the one before.
%
% A first-order Markov model over MIDI pitch. The first note has a context of
% its own, `start`.

:- viewpoint(pitch).
:- start(after(start)).

values(pitch(_Previous), Pitches) :- widened(40, 100, Pitches).

% The melody ends,
after(_) :: tail ==> nil.
% or moves to a pitch that is the context of the next.
after(Previous) :: cons ==> Pitch ~ pitch(Previous), +Pitch, after(Pitch).
