% gttm: a time-span tree.

:- given([pitch, rhythm, key]).
:- start(piece).
:- respect(phrases).
:- head(left, 1).
:- head(right, 2).

piece :: whole ==> span.
span :: note ==> +note.
span :: left ==> span, span.
span :: right ==> span, span.

ends(N) := onset(N) + duration(N).
reach(N) := if(position(next(N)) > 0, onset(next(N)), ends(N)).
gap(N) := reach(N) - onset(N).
silence(N) := reach(N) - ends(N).
count(S) := position(last(S)) - position(first(S)) + 1.
time(S) := reach(last(S)) - onset(first(S)).
pace(N) := time(melody_of(N)) / count(melody_of(N)).
ratio(A, B) := clip(round(2 * log2(A / B)), -6, 6) / 2.
rough(A, B) := clip(round(log2(A / B)), -2, 2).
degree(N) := (pitch(N) - tonic(N)) mod 12.
move(N) := bucket(interval(N), [-12, -4, -2, 0, 1, 3, 5]).
opening(N) := first(melody_of(N)).
close(N) := last(melody_of(N)).
downbeat(N) := onset(best(beat_strength(each), melody_of(N))).
bar(N) := (onset(N) - downbeat(N)) / bar_length(N).
hyper(N) := if(metrical_level(N) > 0, metrical_level(N), if(bar(N) mod 4 = 0, -2, if(bar(N) mod 2 = 0, -1, 0))).
level(N) := metrical_level(N).
size(S) := clip(round(log2(time(S) / bar_length(first(S)))), -3, 3).
size := size(span).
run(R) := bucket(R, [0, 1, 2, 3, 5, 8]).
cut := last(1).
resume := first(2).
bars(T, N) := bucket(T / bar_length(N), [0, 0.25, 0.26, 0.5, 0.51, 1, 1.01, 2, 2.01, 3, 3.01, 4, 4.01, 8, 8.01]).
is_final(N) := \+ position(next(N)) > 0.
consonant(A, B) := member((pitch(A) - pitch(B)) mod 12, [0, 3, 4, 5, 7, 8, 9]).
leap(A, B) := bucket(pitch(B) - pitch(A), [-13, -12, -11, -9, -7, -6, -5, -4, -2, 0, 1, 3, 5, 6, 7, 8, 10, 12, 13]).

:- feature(balance, [left, right], [size, ratio(time(1), time(2))]).
:- feature(balance_label, [left, right], [label, size, rough(time(1), time(2))]).
:- feature(counts, [left, right], [label, min(count(1), 4), min(count(2), 4)]).
:- feature(length, [left, right], [bars(time(span), first), hyper(first)]).
:- feature(gap, [left, right], [size, ratio(gap(cut), greatest(gap(each), from(first, previous(last))))]).
:- feature(gap_local, [left, right], [size, rough(gap(cut), gap(previous(cut))), rough(gap(cut), gap(resume))]).
:- feature(rest, [left, right], [size, silence(cut) > 0, greatest(silence(each), from(first, previous(last))) > 0]).
:- feature(strong_split, [left, right], [size, clip(hyper(resume) - least(hyper(each), from(next(first), last)), 0, 3), beat(resume) = beat(first)]).
:- feature(levels, [left, right], [label, level(first), level(resume), min(size, 1)]).
:- feature(same_beat, [left, right], [size, beat(resume) = beat(first), beat(resume) = beat(opening(resume)), beat(next(last)) = beat(first)]).
:- feature(rhythm_alike, [left, right], [size, run(alike(gap(each), first, resume)), alike(gap(each), first, resume) >= count(1) - 1]).
:- feature(tune_alike, [left, right], [size, run(alike(diatonic_interval(each), first, resume)), pitch(first) = pitch(resume)]).
:- feature(leap, [left, right], [size, bucket(abs(interval(cut)), [0, 1, 3, 5, 8]), abs(interval(cut)) >= greatest(abs(interval(each)), from(first, previous(last)))]).
:- feature(edges, [left, right], [label, position(first) = 1, is_final(last), size]).
:- feature(span_end, [left, right], [size, rough(gap(last), greatest(gap(each), from(first, previous(last)))), silence(last) > 0]).
:- feature(span_start, [left, right], [size, rough(gap(previous(first)), greatest(gap(each), from(first, previous(last)))), silence(previous(first)) > 0]).
:- feature(stronger_side, [left, right], [label, size, clip(least(hyper(each), 1) - least(hyper(each), 2), -2, 2)]).
:- feature(longer_side, [left, right], [label, size, rough(greatest(gap(each), 1), greatest(gap(each), 2))]).

:- feature(head_place, [left, right], [size, position(head) = position(first), position(head) = position(last), is_final(last)]).
:- feature(head_longest, [left, right], [size, rough(gap(head), greatest(gap(each), span))]).
:- feature(head_strongest, [left, right], [size, min(level(head) - least(level(each), span), 2), hyper(head) = least(hyper(each), span)]).
:- feature(head_highest, [left, right], [size, pitch(head) = greatest(pitch(each), span), pitch(head) = least(pitch(each), span)]).
:- feature(head_degree, [left, right], [size, scale_degree(head)]).
:- feature(head_share, [left, right], [size, floor(5 * sum(gap(each) * (pitch_class(each) = pitch_class(head)), span) / time(span))]).
:- feature(head_consonance, [left, right], [size, floor(5 * sum(gap(each) * consonant(each, head), span) / time(span))]).
:- feature(root, whole, [position(head) = 1, is_final(head), degree(head)]).
:- feature(distance, [left, right], [label, bucket(abs(position(head) - position(dependant)), [1, 2, 3, 4, 6, 10])]).
:- feature(time_distance, [left, right], [label, bars(abs(onset(head) - onset(dependant)), head)]).
:- feature(interval, [left, right], [label, leap(head, dependant)]).
:- feature(degrees, [left, right], [label, scale_degree(head), scale_degree(dependant)]).
:- feature(strengths, [left, right], [label, hyper(head), hyper(dependant)]).
:- feature(lengths, [left, right], [label, ratio(gap(head), gap(dependant)), sign(level(head) - level(dependant))]).
:- feature(figure, [left, right], [label, move(previous(dependant)), move(dependant)]).
:- feature(head_figure, [left, right], [label, move(previous(head)), move(head)]).
