% grouping: where the phrases of a melody end.

:- given([pitch, rhythm, key]).
:- start(melody).
:- phrases(phrase).
:- longest(phrase, 40).
:- longest(notes, 40).

melody :: last ==> phrase.
melody :: more ==> phrase, melody.
phrase :: whole ==> notes.
notes :: one ==> +note.
notes :: further ==> +note, notes.

ends(N) := onset(N) + duration(N).
reach(N) := if(position(next(N)) > 0, onset(next(N)), ends(N)).
gap(N) := reach(N) - onset(N).
silence(N) := reach(N) - ends(N).
count(S) := position(last(S)) - position(first(S)) + 1.
time(S) := reach(last(S)) - onset(first(S)).
pace(N) := time(melody_of(N)) / count(melody_of(N)).
ratio(A, B) := clip(round(2 * log2(A / B)), -6, 6) / 2.
degree(N) := (pitch(N) - tonic(N)) mod 12.
level(N) := if(bar_length(N) > 0, metrical_level(N), -1).
move(N) := bucket(interval(N), [-12, -7, -5, -4, -2, 0, 1, 3, 5, 6, 8]).
opening(N) := first(melody_of(N)).
close(N) := last(melody_of(N)).
same_beat(A, B) := if(bar_length(A) > 0, beat(A) = beat(B), -1).
bars(T, N) := bucket(T / bar_length(N), [0, 0.5, 1, 1.1, 1.5, 1.75, 2, 2.1, 2.5, 2.75, 3, 3.1, 3.75, 4, 4.1, 4.5, 5, 5.1, 6, 6.1, 7, 8, 8.1]).
run(R) := bucket(R, [0, 1, 2, 3, 4, 6, 8, 12]).
is_final(N) := \+ position(next(N)) > 0.

:- feature(notes, phrase, [count(span)]).
:- feature(bars, phrase, [bars(time(span), first)]).
:- feature(bars_metre, phrase, [bars(time(span), first), bar_length(first) / beat_length(first), bucket(count(span), [0, 5, 7, 10, 13, 17])]).
:- feature(beats, phrase, [min(round(time(span) / beat_length(first)), 25)]).
:- feature(gap, phrase, [is_final(last), ratio(gap(last), pace(last)), silence(last) > 0]).
:- feature(gap_before, phrase, [is_final(last), ratio(gap(last), gap(previous(last))), ratio(gap(last), gap(next(last)))]).
:- feature(greatest_gap, phrase, [ratio(gap(last), greatest(gap(each), from(first, previous(last))))]).
:- feature(rests_within, phrase, [min(sum(silence(each) > 0, from(first, previous(last))), 2), silence(last) > 0]).
:- feature(degree, phrase, [is_final(last), mode(last), degree(last)]).
:- feature(cadence, phrase, [is_final(last), scale_degree(previous(last)), scale_degree(last)]).
:- feature(approach, phrase, [is_final(last), move(previous(previous(last))), move(previous(last)), level(last) = 0]).
:- feature(leap, phrase, [move(last), move(previous(last))]).
:- feature(restart, phrase, [scale_degree(next(last)), move(next(last))]).
:- feature(metre, phrase, [level(last), level(next(last)), ratio(gap(last), pace(last))]).
:- feature(upbeat, phrase, [same_beat(next(last), first), same_beat(next(last), opening(last)), level(next(last))]).
:- feature(like_close, phrase, [is_final(last), same_beat(last, close(last)), ratio(gap(last), gap(close(last))), run(alike_back(gap(previous(each)), last, close(last)))]).
:- feature(rhythm_repeats, phrase, [run(alike(gap(each), first, next(last))), same_beat(next(last), first)]).
:- feature(tune_repeats, phrase, [run(alike(diatonic_interval(each), first, next(last))), pitch(first) = pitch(next(last))]).
:- feature(opening_returns, phrase, [run(alike(gap(each), opening(last), next(last))), run(alike(pitch(each), opening(last), next(last)))]).
:- feature(rhyme, phrase, [run(alike_back(gap(each), previous(first), last)), same_beat(previous(first), last)]).
:- feature(share, phrase, [bucket(time(melody_of(first)) / time(span) mod 1, [0, 0.05, 0.15, 0.85, 0.95]), is_final(last)]).
:- feature(grid, phrase, [(reach(last) - onset(opening(last))) / bar_length(last) mod 4 = 0, (reach(last) - onset(opening(last))) / bar_length(last) mod 2 = 0, is_final(last)]).
:- feature(periodic, phrase, [(onset(first) - onset(opening(first))) mod time(span) = 0, position(first) = 1, is_final(last)]).
