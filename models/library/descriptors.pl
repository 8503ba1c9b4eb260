% descriptors: common words for the features of a grammar.
%
% This file has no rules. Take it with :- use_grammar(descriptors).
% N, A and B are notes, S is a span, and times are in quarter notes.

                 /*******************************
                 *            PLACES            *
                 *******************************/

opening(N) := first(melody_of(N)).
close(N) := last(melody_of(N)).
is_opening(N) := position(N) = 1.
is_close(N) := position(N) = position(close(N)).
same(A, B) := position(A) = position(B).
count(S) := position(last(S)) - position(first(S)) + 1.
opens_phrase(N) := same(N, first(phrase_of(N))).
closes_phrase(N) := same(N, last(phrase_of(N))).
% A span without its last note, so that each note's gap lies within the span.
inner(S) := from(first(S), previous(last(S))).

                 /*******************************
                 *            RHYTHM            *
                 *******************************/

% When the next note begins, or the last one ends.
reach(N) := if(is_close(N), onset(N) + duration(N), onset(next(N))).
% The inter-onset interval, and whether part of it is a rest.
gap(N) := reach(N) - onset(N).
rest_after(N) := gap(N) > duration(N).
time(S) := reach(last(S)) - onset(first(S)).
% The mean gap in a note's melody.
pace(N) := time(melody_of(N)) / count(melody_of(N)).

% The binary logarithm of a ratio: to the nearest half from -3 to 3, or roughly.
ratio(X, Y) := clip(round(2 * log2(X / Y)), -6, 6) / 2.
rough_ratio(X, Y) := clip(round(log2(X / Y)), -2, 2).
% A number of notes that run alike, in classes.
run(Notes) := bucket(Notes, [0, 1, 2, 3, 5, 8]).

                 /*******************************
                 *            METRE             *
                 *******************************/

has_metre(N) := bar_length(N) > 0.
% 0 on a downbeat, 1 more at each finer level, and -1 where there is no metre.
level(N) := if(has_metre(N), metrical_level(N), -1).
same_beat(A, B) := if(has_metre(A), beat(A) = beat(B), -1).
% The notes that sound in a note's bar.
into_bar(N) := (beat(N) - 1) * beat_length(N).
bar_of(N) := from(later(N, -into_bar(N)), later(N, bar_length(N) - into_bar(N) - 0.01)).
% Bars since the first downbeat.
bars_in(N) := (onset(N) - onset(best(beat_strength(each), melody_of(N)))) / bar_length(N).
% The metrical level, with -1, -2 and -3 at the start of every 2, 4 and 8 bars.
hyperlevel(N) :=
    if(metrical_level(N) > 0, metrical_level(N),
       0 - (bars_in(N) mod 2 = 0) - (bars_in(N) mod 4 = 0) - (bars_in(N) mod 8 = 0)).
% A span's length in bars, as a power of 2 from -3 to 3. With no metre, 4 mean gaps make a bar.
size(S) :=
    clip(round(log2(time(S) / if(has_metre(first(S)), bar_length(first(S)), 4 * pace(first(S))))),
         -3, 3).

                 /*******************************
                 *            PITCH             *
                 *******************************/

% Semitones above the tonic.
degree(N) := (pitch(N) - tonic(N)) mod 12.
% How a note is left: a leap, a third or a step down, no move, or the like upwards.
motion(N) := bucket(interval(N), [-12, -4, -2, 0, 1, 3, 5]).
% One pitch class; and unisons, thirds, fourths, fifths and sixths in any octave.
unison(A, B) := pitch_class(A) = pitch_class(B).
consonant(A, B) := member((pitch(A) - pitch(B)) mod 12, [0, 3, 4, 5, 7, 8, 9]).
% Letter names from one note to another, so that a step up is 1 and a third down is -2.
steps(A, B) := diatonic_pitch(B) - diatonic_pitch(A).

                 /*******************************
                 *       IMPLIED HARMONY        *
                 *******************************/

% The note is in the triad on the scale degree Root, and so much of a span is.
in_triad(N, Root) := member((scale_degree(N) - Root) mod 7, [0, 2, 4]).
triad_fit(Root, S) := sum(gap(each) * in_triad(each, Root), S) / time(S).
% The fit of the best of I, ii, IV and V: among all four, and among those that hold a note.
best_fit(S) := max(max(triad_fit(1, S), triad_fit(2, S)), max(triad_fit(4, S), triad_fit(5, S))).
fit_with(N, S) :=
    max(max(in_triad(N, 1) * triad_fit(1, S), in_triad(N, 2) * triad_fit(2, S)),
        max(in_triad(N, 4) * triad_fit(4, S), in_triad(N, 5) * triad_fit(5, S))).
% 0 for a note of the triad that its bar implies, and more the worse the note fits.
foreignness(N) := bucket(best_fit(bar_of(N)) - fit_with(N, bar_of(N)), [0, 0.01, 0.25]).
