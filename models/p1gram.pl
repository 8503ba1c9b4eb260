% p1gram: independent pitches.
%
% A zeroth-order Markov model over MIDI pitch. It knows which pitches are
% common, and nothing of their order.

:- viewpoint(pitch).
:- start(melody).

values(pitch, Pitches) :- widened(40, 100, Pitches).

% The melody ends,
melody :: tail ==> nil.
% or has one more note.
melody :: cons ==> Pitch ~ pitch, +Pitch, melody.
