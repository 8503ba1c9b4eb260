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
