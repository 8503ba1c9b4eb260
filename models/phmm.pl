% phmm: a hidden Markov model over pitch.
%
% Each note is played in a hidden state, which depends on the state of the note
% before. States come to stand for registers and for places in a scale.
%
% Options:
%   states   how many hidden states there are

:- viewpoint(pitch).
:- start(after(start)).
:- option(states, positive_integer, 12).
% Learning ends in one of many local optima, so keep the best of several runs.
:- restarts(3).

values(state(_Previous), States) :- option(states, Count), numlist(1, Count, States).
values(pitch(_State), Pitches) :- widened(40, 100, Pitches).

% The melody ends,
after(_) :: tail ==> nil.
% or moves to a state, and plays one of that state's pitches.
after(Previous) :: cons ==> State ~ state(Previous), Pitch ~ pitch(State), +Pitch, after(State).
