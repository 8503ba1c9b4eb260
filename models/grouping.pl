% grouping: where the phrases of a melody end.
%
% A melody is a row of phrases, and each way to divide it is weighed by the
% features of its phrases: a semi-Markov conditional random field. It learns from
% marked phrases. It comes trained on the Essen folksongs and on Bach's chorales,
% both with their metre and without it.

:- use_grammar(descriptors).
:- given([pitch, rhythm, key]).
:- start(melody).
:- phrases(phrase).
:- longest(phrase, 40).
:- longest(notes, 40).
:- default(passes, 8).
:- default(rate, 0.2).
:- default(penalty, 3).

% A melody is one phrase, or a phrase and the rest.
melody :: last ==> phrase.
melody :: more ==> phrase, melody.
% A phrase is any run of notes.
phrase :: whole ==> notes.
notes :: one ==> +note.
notes :: further ==> +note, notes.

% The first note of the next phrase.
resumes := next(last).
% Most notes are quarter notes, as in a hymn, whose phrases rhythm hardly shows.
even := sum(gap(each) = 1, melody_of(last)) > count(melody_of(last)) / 2.
beats := min(round(time(span) / beat_length(first)), 25).
beats_in_a_bar := bar_length(first) / beat_length(first).
bars := bucket(time(span) / bar_length(first),
               [0, 0.5, 1, 1.1, 1.5, 1.75, 2, 2.1, 2.5, 2.75, 3, 3.1, 3.75, 4, 4.1, 4.5, 5, 5.1,
                6, 6.1, 7, 8, 8.1]).
bars_so_far := (reach(last) - onset(opening(last))) / bar_length(last).
move(N) := bucket(interval(N), [-12, -7, -5, -4, -2, 0, 1, 3, 5, 6, 8]).
% The scale steps to the last note from the one that sounded so many beats before.
steps_since(Beats) :=
    clip(diatonic_pitch(last) - diatonic_pitch(later(last, -Beats * beat_length(last))), -3, 3).

% Phrases have usual lengths,
:- feature(notes, phrase, [count(span)]).
:- feature(bars, phrase, [bars]).
:- feature(bars_and_notes, phrase,
           [bars, beats_in_a_bar, bucket(count(span), [0, 5, 7, 10, 13, 17])]).
:- feature(beats, phrase, [beats]).
:- feature(beats_in_style, phrase, [even, beats, beats_in_a_bar]).
:- feature(notes_on_beats, phrase, [even, min(sum(level(each) < 3, span), 16)]).

% and divide the melody evenly.
:- feature(share, phrase,
           [is_close(last),
            bucket(time(melody_of(first)) / time(span) mod 1, [0, 0.05, 0.15, 0.85, 0.95])]).
:- feature(grid, phrase, [is_close(last), bars_so_far mod 4 = 0, bars_so_far mod 2 = 0]).
:- feature(period, phrase,
           [is_opening(first), is_close(last),
            (onset(first) - onset(opening(first))) mod time(span) = 0]).

% A phrase ends on a long note or before a rest, and has few of either within it.
:- feature(last_gap, phrase, [is_close(last), ratio(gap(last), pace(last)), rest_after(last)]).
:- feature(gaps_around, phrase,
           [is_close(last), ratio(gap(last), gap(previous(last))), ratio(gap(last), gap(resumes))]).
:- feature(greatest_gap, phrase, [ratio(gap(last), greatest(gap(each), inner(span)))]).
:- feature(rests_within, phrase, [min(sum(rest_after(each), inner(span)), 2), rest_after(last)]).
:- feature(long_notes_within, phrase,
           [even, min(sum((gap(each) >= 1.9 * pace(each), level(each) < 2),
                          inner(inner(span))), 2)]).

% It ends with a cadence,
:- feature(last_degree, phrase, [is_close(last), mode(last), degree(last)]).
:- feature(last_degrees, phrase,
           [is_close(last), scale_degree(previous(last)), scale_degree(last)]).
:- feature(arrival, phrase, [even, mode(last), scale_degree(last), move(previous(last))]).
:- feature(approach, phrase,
           [is_close(last), move(previous(previous(last))), move(previous(last)), level(last) = 0]).
:- feature(approach_by_beats, phrase, [even, steps_since(1), steps_since(2), move(last)]).
:- feature(cadence_rhythm, phrase,
           [even, ratio(gap(previous(previous(last))), gap(last)),
            ratio(gap(previous(last)), gap(last)), move(previous(last))]).
:- feature(contour, phrase,
           [pitch(last) = least(pitch(each), span), pitch(last) = greatest(pitch(each), span),
            bucket(pitch(last) - pitch(first), [-12, -4, -2, 0, 1, 3, 5])]).

% and the next may begin somewhere new.
:- feature(leap, phrase, [move(previous(last)), move(last)]).
:- feature(new_start, phrase, [scale_degree(resumes), move(resumes)]).
:- feature(degrees_across, phrase, [even, scale_degree(last), scale_degree(resumes)]).

% Phrases begin and end at the same places in the bar.
:- feature(levels, phrase, [level(last), level(resumes), ratio(gap(last), pace(last))]).
:- feature(last_beat, phrase,
           [even, bar_length(last), beat(last), bucket(gap(last), [0, 0.5, 1, 1.5, 2, 3, 4])]).
:- feature(both_beats, phrase, [even, bar_length(last), beat(first), beat(last)]).
:- feature(upbeat, phrase,
           [same_beat(resumes, first), same_beat(resumes, opening(last)), level(resumes)]).

% They begin alike,
:- feature(rhythm_repeats, phrase,
           [run(alike(gap(each), first, resumes)), same_beat(resumes, first)]).
:- feature(tune_repeats, phrase,
           [run(alike(diatonic_interval(each), first, resumes)), pitch(first) = pitch(resumes)]).
:- feature(opening_returns, phrase,
           [run(alike(gap(each), opening(last), resumes)),
            run(alike(pitch(each), opening(last), resumes))]).

% and they end alike.
:- feature(rhyme, phrase,
           [run(alike_back(gap(each), previous(first), last)), same_beat(previous(first), last)]).
:- feature(like_the_close, phrase,
           [is_close(last), same_beat(last, close(last)), ratio(gap(last), gap(close(last))),
            run(alike_back(gap(previous(each)), last, close(last)))]).
:- feature(echo, phrase,
           [is_close(last), run(alike_back(pitch(each), last, close(last))),
            run(alike_back(diatonic_interval(previous(each)), previous(first), last))]).
