% A fitted slg as a probabilistic grammar: a melody is a run of independent
% intervals and motifs, or with viewpoint=symbols, of symbols and motifs. The
% straight-line grammar is added below this text, as a fact motifs(Names) and a
% rule w(Name) :: motif ==> Body for each name.

:- viewpoint(interval).
:- start(s).

values(word, Words) :-
    (   of_intervals -> widened(-20, 20, Plain) ; alphabet(Plain) ),
    motifs(Motifs),
    append(Plain, Motifs, Words).

% The melody reaches its last note,
s :: last ==> of_intervals | +end.
s :: last ==> \+ of_intervals | nil.
% or goes on by one interval, one symbol or one motif.
s :: grow ==> Word ~ word, w(Word), s.

w(Word) :: interval ==> integer(Word), of_intervals | +Word.
w(Word) :: symbol ==> Word \= r(_), \+ of_intervals | +Word.

of_intervals :- option(viewpoint, interval).
