% gttm: a melody's time-span tree, as an analyst would draw it.
%
% In the theory of Lerdahl and Jackendoff (1983), a melody divides into nested
% time-spans, and each span is heard as an elaboration of one note, its head. The
% rules below allow every such tree. The features are the preference rules, which
% weigh one tree against another; their weights come trained on the GTTM
% database. The roles at the end say how each note elaborates its head.

:- use_grammar(descriptors).
:- given([pitch, rhythm, key]).
:- start(piece).
:- respect(phrases).
:- head(right_branch, 1).
:- head(left_branch, 2).
:- default(rate, 0.04).
:- default(margin, 1).
:- default(temperature, 1.5).
:- prune_with([rule, balance, length, gap, rest, gap_after, gap_before, phrase_boundary,
               strong_boundary, upbeats, rhythms_alike, stronger_side, edges]).

% A piece is one span.
piece :: whole ==> span.
% A span is a note,
span :: note ==> +note.
% or two spans, of which the second elaborates the first,
span :: right_branch ==> span, span.
% or the first leads to the second.
span :: left_branch ==> span, span.

% The notes on each side of the boundary between the two spans.
ends := last(1).
resumes := first(2).
% The span's length in bars as a power of 2, and the same in just four classes.
size := size(span).
scope := clip(size, -1, 2).
weight(N) := max(hyperlevel(N), -2).
bars(Time, N) := bucket(Time / bar_length(N),
                        [0, 0.25, 0.26, 0.5, 0.51, 1, 1.01, 2, 2.01, 3, 3.01, 4, 4.01, 8, 8.01]).
longest_gap := greatest(gap(each), inner(span)).

                 /*******************************
                 *     WHERE A SPAN DIVIDES     *
                 *******************************/

% Symmetry: its parts are of equal length, and it fills whole beats or bars.
:- feature(balance, span, [size, ratio(time(1), time(2))]).
:- feature(balance_of_branch, span, [label, size, rough_ratio(time(1), time(2))]).
:- feature(note_counts, span, [label, min(count(1), 4), min(count(2), 4)]).
:- feature(length, span, [bars(time(span), first), weight(first)]).

% Proximity: boundaries fall after long notes and rests,
:- feature(gap, span, [size, ratio(gap(ends), longest_gap)]).
:- feature(gaps_around, span,
           [size, rough_ratio(gap(ends), gap(previous(ends))),
            rough_ratio(gap(ends), gap(resumes))]).
:- feature(rest, span, [size, rest_after(ends), greatest(rest_after(each), inner(span)) > 0]).
:- feature(gap_after, span, [size, rough_ratio(gap(last), longest_gap), rest_after(last)]).
:- feature(gap_before, span,
           [size, rough_ratio(gap(previous(first)), longest_gap), rest_after(previous(first))]).
% at leaps,
:- feature(leap, span,
           [size, bucket(abs(interval(ends)), [0, 1, 3, 5, 8]),
            abs(interval(ends)) >= greatest(abs(interval(each)), inner(span))]).
% and between phrases.
:- feature(phrase_boundary, span,
           [size, closes_phrase(ends), min(sum(closes_phrase(each), inner(span)), 2)]).

% Metre: the second part begins on a strong beat, or on the same upbeat as the first.
:- feature(strong_boundary, span,
           [size, clip(weight(resumes) - least(weight(each), from(next(first), last)), 0, 3),
            same_beat(resumes, first)]).
:- feature(levels, span, [label, level(first), level(resumes), min(size, 1)]).
:- feature(upbeats, span,
           [size, same_beat(resumes, first), same_beat(resumes, opening(resumes)),
            same_beat(next(last), first)]).
:- feature(upbeats_as_opening, span,
           [size, same_beat(first, opening(first)), same_beat(next(last), opening(last)),
            is_close(last)]).

% Parallelism: the parts begin alike or end alike,
:- feature(rhythms_alike, span,
           [size, run(alike(gap(each), first, resumes)),
            alike(gap(each), first, resumes) >= count(1) - 1]).
:- feature(tunes_alike, span,
           [size, run(alike(diatonic_interval(each), first, resumes)),
            pitch(first) = pitch(resumes)]).
:- feature(contours_alike, span, [size, run(alike(contour(each), first, resumes))]).
:- feature(endings_alike, span,
           [size, run(alike_back(gap(previous(each)), ends, last)), same_beat(ends, last)]).
% the span is like its neighbours, or the opening returns.
:- feature(like_the_next, span,
           [size, run(alike(gap(each), first, next(last))), same_beat(first, next(last))]).
:- feature(like_the_previous, span, [size, run(alike_back(gap(each), previous(first), last))]).
:- feature(opening_returns, span,
           [size, run(alike(gap(each), opening(resumes), resumes)),
            run(alike(pitch(each), opening(resumes), resumes))]).

                 /*******************************
                 *    WHICH NOTE IS ITS HEAD    *
                 *******************************/

% The side with the stronger beat or the longer note,
:- feature(stronger_side, span,
           [label, size, clip(least(weight(each), 1) - least(weight(each), 2), -2, 2)]).
:- feature(longer_side, span,
           [label, size, rough_ratio(greatest(gap(each), 1), greatest(gap(each), 2))]).
% and there the strongest, the longest or the highest note.
:- feature(strongest, span,
           [size, min(level(head) - least(level(each), span), 2),
            weight(head) = least(weight(each), span)]).
:- feature(longest, span, [size, rough_ratio(gap(head), greatest(gap(each), span))]).
:- feature(share_of_time, span, [label, scope, ratio(gap(head), time(span))]).
:- feature(extreme, span,
           [size, pitch(head) = greatest(pitch(each), span),
            pitch(head) = least(pitch(each), span)]).

% A note that is stable in the key, and that the rest of the span agrees with.
:- feature(degree, span, [size, scale_degree(head)]).
:- feature(prolonged, span,
           [size, floor(5 * sum(gap(each) * unison(each, head), span) / time(span))]).
:- feature(consonance, span,
           [size, floor(5 * sum(gap(each) * consonant(each, head), span) / time(span))]).

% The structural beginning and the cadence of a phrase, or of the piece.
:- feature(edges, span, [label, size, is_opening(first), is_close(last)]).
:- feature(place, span, [size, same(head, first), same(head, last), is_close(last)]).
:- feature(place_in_piece, span,
           [label, is_opening(first), is_close(last), same(head, first), same(head, last)]).
:- feature(place_in_phrase, span,
           [scope, opens_phrase(first), closes_phrase(last), closes_phrase(head)]).
:- feature(root, whole, [is_opening(head), is_close(head), degree(head)]).
% Cadential retention: a marked phrase's last note heads every part of it that ends
% there. The treebank marks no phrases and so cannot teach this, and the weight is set here.
:- preference(cadence, right_branch,
              -8 * (marked(last), closes_phrase(last),
                    position(first) > position(first(phrase_of(last))))).

                 /*******************************
                 *  HOW A DEPENDANT RELATES TO  *
                 *           ITS HEAD           *
                 *******************************/

distance := abs(position(head) - position(dependant)).
time_apart := bars(abs(onset(head) - onset(dependant)), head).
same_bar := floor(bars_in(head)) = floor(bars_in(dependant)).
% -1 if the head has the stronger beat, and 1 if the dependant has.
accent := sign(level(head) - level(dependant)).
% The first value if the head comes first, and otherwise the second.
by_order(X, Y) := if(position(head) < position(dependant), X, Y).
move_size(N) := bucket(abs(interval(N)), [0, 1, 3]).
prevalence(N) := bucket(sum(gap(each) * unison(each, N), melody_of(N)) / time(melody_of(N)),
                        [0, 0.04, 0.1, 0.2, 0.3]).

% It is near,
:- feature(distance, span, [label, bucket(distance, [1, 2, 3, 4, 6, 10])]).
:- feature(time_apart, span, [label, time_apart]).
:- feature(parallel_heads, span,
           [label, same_beat(head, dependant), gap(head) = gap(dependant), time_apart]).

% weaker and shorter,
:- feature(beats, span, [label, weight(head), weight(dependant)]).
:- feature(earlier_beat, span,
           [label, min(distance, 3), by_order(weight(head), weight(dependant))]).
:- feature(dependant_level, span, [label, scope, level(dependant)]).
:- feature(lengths, span, [label, ratio(gap(head), gap(dependant)), accent]).
:- feature(phrase_ends, span, [label, closes_phrase(head), closes_phrase(dependant), accent]).

% less stable in the key and in the implied harmony,
:- feature(degrees, span, [label, scale_degree(head), scale_degree(dependant)]).
:- feature(tonic_triad, span,
           [label, mode(head), in_triad(head, 1), in_triad(dependant, 1), accent]).
:- feature(chord_tones, span, [label, foreignness(head), foreignness(dependant), same_bar]).
:- feature(prevalence, span, [label, prevalence(head), prevalence(dependant)]).

% and it moves as ornaments do.
:- feature(interval, span,
           [label,
            bucket(pitch(dependant) - pitch(head),
                   [-13, -12, -11, -9, -7, -6, -5, -4, -2, 0, 1, 3, 5, 6, 7, 8, 10, 12, 13])]).
:- feature(accented_step, span,
           [label, same_bar, accent,
            bucket(steps(head, dependant), [-7, -4, -2, -1, 0, 1, 2, 3, 5])]).
:- feature(figure, span, [label, motion(previous(dependant)), motion(dependant)]).
:- feature(head_figure, span, [label, motion(previous(head)), motion(head)]).
:- feature(resolution, span,
           [label, by_order(level(head), level(dependant)),
            by_order(motion(head), motion(dependant)),
            by_order(move_size(dependant), move_size(head))]).

                 /*******************************
                 *            ROLES             *
                 *******************************/

% A note is judged in the first reduction that has it, where `before` and `after`
% are its neighbours. It takes the first role whose condition holds.

% A second, or a chromatic inflection.
step(A, B) := abs(steps(A, B)) =< 1, member(abs(pitch(A) - pitch(B)), [1, 2, 3]).
leap(A, B) := abs(steps(A, B)) >= 2, abs(pitch(A) - pitch(B)) >= 3.
onward := (pitch(note) - pitch(before)) * (pitch(after) - pitch(note)) > 0.
stronger(A, B) := beat_strength(A) > beat_strength(B).
% A guessed phrase may end anywhere, so its last note must be long or accented to be a cadence.
cadence := closes_phrase(note),
           (marked(note) ; gap(note) >= 1.75 * pace(note) ; stronger(note, previous(note))).

% A phrase's cadence, or a note that stands for half of a phrase or more.
:- note_role(structural, (cadence ; time(span) >= time(phrase_of(note)) / 2)).
% It is held over from before on to a strong beat, and resolves a step down.
:- note_role(suspension,
             (pitch(note) = pitch(before), same(parent, after), stronger(note, after),
              step(note, after), pitch(after) < pitch(note))).
% It sounds the next pitch early, on a weaker beat, and is reached by step.
:- note_role(anticipation,
             (step(before, note), same(after, next(note)), pitch(note) = pitch(after),
              stronger(after, note))).
% It has the pitch of the note that it elaborates.
:- note_role(repeat, pitch(note) = pitch(parent)).
% It moves by step from one note to another in one direction,
:- note_role(passing, (step(before, note), step(note, after), onward)).
% or steps away from a pitch and back.
:- note_role(neighbour, (step(before, note), pitch(before) = pitch(after))).
% It is reached by leap on a strong beat, and resolves by step.
:- note_role(appoggiatura,
             (leap(before, note), same(parent, after), step(note, after), stronger(note, after))).
% It is reached by step on a weak beat, and left by a leap the other way.
:- note_role(escape,
             (same(parent, before), step(before, note), leap(note, after), \+ onward,
              stronger(before, note), \+ stronger(note, after))).
% It is a consonant leap from the note that it elaborates.
:- note_role(arpeggiation, (leap(note, parent), consonant(note, parent))).
% What is left is a step from that note, and has none of the shapes above;
:- note_role('incomplete neighbour', step(note, parent)).
% or is a dissonant leap from it.
:- note_role('free tone', 1).
