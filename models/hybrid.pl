% hybrid: an elaboration grammar whose spans may be motifs, of the piece or of the corpus.
%
% A melody is read from left to right. Each stretch of it is either elaborated
% afresh by gilbert2, or is a motif used again. The features weigh each candidate
% for the next note, whichever of the two would produce it. `last` is the last
% note that has been heard. A feature that reads rhythm or the key is used only
% when those are given or coded.

:- use_grammar(gilbert2).
:- use_grammar(descriptors).
:- reuse(top_level, [from([own, transposed, borrowed]), edits([bend, change, add, skip])]).

% The notes so far, and how many there are if each sentence's end counts as one.
so_far(N) := from(opening(N), N).
elapsed(N) := position(N) + sum(opens_phrase(each), so_far(N)) - 2.
% A count in one of 32 classes: itself if below 8, then two to each doubling.
count_class(Count) := if(Count < 8, Count, min(floor(2 * log2(Count) - 0.0001) + 2, 31)).
maturity := floor(count_class(elapsed(last)) / 2).

% Semitones from some pitch to the candidate.
from_pitch(Pitch) := clip(candidate - Pitch, -19, 19).
move := from_pitch(pitch(last)).
% The move into a note from the one before it in its sentence.
into(N) := if(position(N) > position(first(phrase_of(last))), pitch(N) - pitch(previous(N)), 0 / 0).
semitones(N) := clip(into(N), -12, 12).
scale_steps(N) := floor((7 * clip(into(N), -14, 14) + 5) / 12).
% The keynote of the major scale that fits the notes so far, and a pitch's place in that scale.
keynote := running_tonic(last).
in_scale(N) := (pitch(N) - keynote) mod 12.
times_heard(Pitch) := sum(pitch_class(each) = Pitch mod 12, so_far(last)).
last_heard := greatest(if(pitch(each) = candidate, elapsed(each), -1), so_far(last)).

                 /*******************************
                 *        THE NEXT PITCH        *
                 *******************************/

% Small intervals are likelier, before anything is learned.
:- preference(proximity, next(pitch), -0.1 * abs(candidate - pitch(last))).
:- feature(interval, next(pitch), [move]).
:- feature(length, next(pitch), [count_class(count(from(first(phrase_of(last)), last))), move]).

% A line goes on as its last intervals suggest.
:- feature_group(line, [after_an_interval, after_two, after_three]).
:- feature(after_an_interval, next(pitch), [semitones(last), move]).
:- feature(after_two, next(pitch), [scale_steps(last), scale_steps(previous(last)), move]).
:- feature(after_three, next(pitch),
           [scale_steps(last), scale_steps(previous(last)), scale_steps(previous(previous(last))),
            move]).

% It keeps to a scale, whose degrees each have their tendencies.
:- feature_group(key, [from_degree, degree_and_interval, degree_and_two, in_the_key, in_the_mode,
                       pitch_classes]).
:- feature(from_degree, next(pitch), [in_scale(last), move]).
:- feature(degree_and_interval, next(pitch), [in_scale(last), semitones(last), move]).
:- feature(degree_and_two, next(pitch),
           [in_scale(last), semitones(last), semitones(previous(last)), move]).
:- feature(in_the_key, next(pitch), [from_pitch(keynote)]).
:- feature(in_the_mode, next(pitch), [in_scale(opening(last)), from_pitch(keynote)]).
:- feature(pitch_classes, next(pitch),
           [maturity, min(times_heard(candidate), 6), times_heard(candidate + 1) > 0,
            times_heard(candidate - 1) > 0]).

% It stays within its range, and comes back to pitches that it has had lately.
:- feature_group(range, [from_height, from_pitch, from_extremes, height, register, recency]).
:- feature(from_height, next(pitch), [clip(pitch(last) - pitch(opening(last)), -19, 19), move]).
:- feature(from_pitch, next(pitch), [pitch(last), move]).
:- feature(from_extremes, next(pitch),
           [min(greatest(pitch(each), so_far(last)) - pitch(last), 6),
            min(pitch(last) - least(pitch(each), so_far(last)), 6), move]).
:- feature(height, next(pitch), [from_pitch(pitch(opening(last)))]).
:- feature(register, next(pitch), [from_pitch(70)]).
:- feature(recency, next(pitch),
           [maturity, if(last_heard < 0, 0, count_class(elapsed(last) + 1 - last_heard))]).

                 /*******************************
                 *   THE NEXT PITCH, IN TIME    *
                 *******************************/

% The note whose pitch is to be predicted, and the time from one onset to the next.
coming := next(last).
wait(N) := onset(N) - onset(previous(N)).
since_opening(N) := onset(N) - onset(opening(N)).
% These two need the whole rhythm: how long a note lasts, and how many are left after the next.
holds(N) := rough_ratio(gap(N), pace(N)).
notes_left := bucket(position(close(last)) - position(coming), [0, 1, 2, 3, 4, 6, 10]).
in_key := from_pitch(keynote).

% Short and weak notes move by step, and strong ones are stable in the key.
:- feature(levels, next(pitch), [level(last), level(coming), move]).
:- feature(haste, next(pitch),
           [ratio(wait(coming), beat_length(last)), scale_steps(last), move]).
:- feature(stability, next(pitch), [level(coming), in_key]).
:- feature(level_and_degree, next(pitch), [level(coming), in_scale(last), move]).

% A long note is an arrival, after which the line may start afresh.
:- feature(arrival, next(pitch), [holds(coming), rest_after(coming), in_key]).
:- feature(arrival_from, next(pitch), [level(coming), holds(coming), in_scale(last), move]).
:- feature(before_arrival, next(pitch), [holds(next(coming)), level(next(coming)), in_key]).
:- feature(departure, next(pitch), [holds(last), rest_after(last), holds(coming), move]).
:- feature(departure_from, next(pitch), [rest_after(last), holds(last), in_scale(last), in_key]).
:- feature(momentum, next(pitch), [level(last), holds(last), semitones(last), move]).
:- feature(figure, next(pitch),
           [holds(last), holds(coming), holds(next(coming)), scale_steps(last), move]).

% The melody has an arch, and comes home at its end.
:- feature(place_in_period, next(pitch), [floor(bars_in(coming)) mod 8, level(coming) = 0, in_key]).
:- feature(arch, next(pitch),
           [floor(6 * since_opening(coming) / time(melody_of(last))),
            from_pitch(pitch(opening(last)))]).
:- feature(ending, next(pitch), [notes_left, in_key]).
:- feature(ending_from, next(pitch), [notes_left, in_scale(last), move]).
:- feature(ending_height, next(pitch), [notes_left, from_pitch(pitch(opening(last)))]).

% Beneath its ornaments, the line moves from beat to beat and from bar to bar.
:- feature_group(reduction, [from_the_beat, from_the_bar, bar_to_bar]).
% The note that sounded at the last multiple of some length within the bar.
at_last(Length) :=
    earlier(coming, if(into_bar(coming) mod Length > 0, into_bar(coming) mod Length, Length)).
on_the_beat := pitch(at_last(beat_length(coming))).
on_the_bar := pitch(at_last(bar_length(coming))).
:- feature(from_the_beat, next(pitch),
           [level(last), level(coming), clip(pitch(last) - on_the_beat, -7, 7), move]).
:- feature(from_the_bar, next(pitch), [level(coming), clip(pitch(last) - on_the_bar, -9, 9), move]).
:- feature(bar_to_bar, next(pitch),
           [level(coming), (on_the_bar - keynote) mod 12, from_pitch(on_the_bar)]).

% A motif is likelier to begin, and to go on, where the note that it copies has the same place,
:- resemblance(place, [beat(last), since_opening(last) mod (2 * bar_length(last)),
                       since_opening(last) mod (4 * bar_length(last)), wait(last), wait(coming)]).
% was reached in the same way,
:- resemblance(approach, [pitch(last), into(last), into(previous(last)), level(coming)]).
% and has the same rhythm ahead of it.
:- resemblance(ahead, [gap(coming), gap(next(coming)), gap(next(next(coming))),
                       gap(next(next(next(coming)))), position(close(last)) - position(last)]).

% With the key given, degrees count from its tonic.
degree_of_candidate := (candidate - tonic(last)) mod 12.
:- feature(degree, next(pitch), [mode(last), degree_of_candidate]).
:- feature(tendency, next(pitch), [mode(last), degree(last), move]).
:- feature(tendency_after, next(pitch), [mode(last), degree(last), scale_steps(last), move]).
:- feature(final, next(pitch), [mode(last), notes_left, degree_of_candidate]).
:- feature(stable_degree, next(pitch),
           [mode(last), holds(coming), level(coming), degree_of_candidate]).

                 /*******************************
                 *        THE NEXT ONSET        *
                 *******************************/

% Here the candidate is the time to the next onset, in quarter notes. These
% features also weigh the melody's end against its going on.
wait_back(Notes) := if(Notes = 1, wait(previous(last)), wait(previous(previous(last)))).
against(Time) := clip(round(4 * log2(candidate / Time)), -12, 12).
bars_done := floor(since_opening(last) / bar_length(last)).
completes(Bars) := (since_opening(last) + candidate) mod (Bars * bar_length(last)) = 0.

% Before anything is learned, a wait is likelier if it is made of sixteenths or of
% triplets, is of middling length, ends on a beat, or repeats the last.
:- preference(plain, next(onset),
              -4 * (\+ candidate mod 0.25 = 0) - 2 * (\+ candidate * 3 mod 0.5 = 0)).
:- preference(middling, next(onset), if(candidate > 0, -0.7 * abs(log2(candidate / 0.7)), -3)).
:- preference(to_a_beat, next(onset),
              1 * ((into_bar(last) + candidate) mod beat_length(last) = 0)).
:- preference(steady, next(onset), 1 * (candidate = wait(last))).
:- feature(wait, next(onset), [candidate]).

% Rhythms go on as they have begun,
:- feature(after_a_wait, next(onset), [wait(last), candidate]).
:- feature(after_two_waits, next(onset), [wait(last), wait_back(1), candidate]).
:- feature(after_three_waits, next(onset), [wait(last), wait_back(1), wait_back(2), candidate]).
:- feature(proportion, next(onset), [level(last), against(wait(last))]).
:- feature(usual_wait, next(onset), [maturity, count_class(sum(wait(each) = candidate, so_far(last)))]).

% in keeping with the metre and the phrase,
:- feature(on_beat, next(onset), [bar_length(last), beat_length(last), beat(last), candidate]).
:- feature(on_beat_after, next(onset),
           [bar_length(last), beat_length(last), beat(last), wait(last), candidate]).
:- feature(on_beat_after_two, next(onset),
           [bar_length(last), beat_length(last), beat(last), wait(last), wait_back(1), candidate]).
:- feature(usual_on_beat, next(onset),
           [maturity,
            min(sum((beat(previous(each)) = beat(last), wait(each) = candidate), so_far(last)), 5)]).
:- feature(in_period, next(onset), [bars_done mod 8, level(last), against(beat_length(last))]).
:- feature(rounding_off, next(onset),
           [completes(1), completes(2), completes(4), candidate > wait(last)]).
:- feature(bars_done, next(onset), [min(bars_done, 40), level(last)]).

% and with the tune.
:- feature(on_degree, next(onset), [in_scale(last), level(last), against(beat_length(last))]).
:- feature(in_line, next(onset),
           [scale_steps(last), scale_steps(previous(last)), against(wait(last))]).
:- feature(closure, next(onset), [in_scale(last), scale_steps(last), count_class(position(last))]).

% What followed an earlier note follows again, the more surely the longer the two have run alike.
likeness(N) := 10 * run(alike_back(wait(each), last, N)) + run(alike_back(pitch(each), last, N)).
as_after(N) := sign(candidate - wait(next(N))).
bars_back(Bars) := earlier(last, Bars * bar_length(last)).
last_time(Condition) := latest(Condition, from(opening(last), previous(last))).
same_beat_before := last_time((beat(each) = beat(last), wait(each) = wait(last))).
same_note(N) := (pitch(N) = pitch(last), wait(N) = wait(last)).
same_two(N) := (same_note(N), pitch(previous(N)) = pitch(previous(last))).
same_tune_before := last_time(same_note(each)).
same_figure_before := last_time((same_two(each), beat(each) = beat(last))).
same_three_before :=
    last_time((same_two(each), pitch(previous(previous(each))) = pitch(previous(previous(last))))).
:- feature(one_bar_back, next(onset), [likeness(bars_back(1)), as_after(bars_back(1))]).
:- feature(two_bars_back, next(onset), [likeness(bars_back(2)), as_after(bars_back(2))]).
:- feature(four_bars_back, next(onset), [likeness(bars_back(4)), as_after(bars_back(4))]).
:- feature(eight_bars_back, next(onset), [likeness(bars_back(8)), as_after(bars_back(8))]).
:- feature(same_beat, next(onset), [likeness(same_beat_before), as_after(same_beat_before)]).
:- feature(same_tune, next(onset), [likeness(same_tune_before), as_after(same_tune_before)]).
:- feature(same_figure, next(onset), [likeness(same_figure_before), as_after(same_figure_before)]).
:- feature(same_three, next(onset), [likeness(same_three_before), as_after(same_three_before)]).
:- preference(echo, next(onset),
              0.8 * ((as_after(same_figure_before) = 0) + (as_after(same_three_before) = 0))).
