% A fitted slg as a probabilistic grammar: a melody is a run of independent
% intervals and motifs. The straight-line grammar is added below this text, as
% a fact motifs(Names) and a rule w(Name) :: motif ==> Body for each name.

:- viewpoint(interval).
:- start(s).

values(word, Words) :-
    widened(-20, 20, Intervals),
    motifs(Motifs),
    append(Intervals, Motifs, Words).

% The melody reaches its last note,
s :: last ==> +end.
% or goes on by one interval or one motif.
s :: grow ==> Word ~ word, w(Word), s.

w(Word) :: interval ==> integer(Word) | +Word.
