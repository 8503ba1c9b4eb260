% jazz: the harmonic tree of a chord sequence.
%
% In the Jazz Harmony Treebank (Harasim and others, 2020), a chord either
% prepares a later one, as a dominant does its tonic, or is prolonged by one of
% its own kind. The rules below allow every tree with heads, and the features
% weigh them. Their weights come trained on that treebank.

:- use_grammar(descriptors).
:- given([chords, rhythm, key]).
:- start(tune).
:- respect(phrases).
:- head(right_branch, 1).
:- head(left_branch, 2).
:- default(rate, 0.07).
:- default(margin, 1).
:- default(temperature, 1.5).

% A tune is one progression.
tune :: whole ==> progression.
% A progression is a chord,
progression :: chord ==> +note.
% or two progressions, of which the second hangs from the first,
progression :: right_branch ==> progression, progression.
% or, far more often, the first leads to the second.
progression :: left_branch ==> progression, progression.

% The chords on each side of the boundary between the two.
ends := last(1).
resumes := first(2).
% The length in bars as a power of 2, and the same in just four classes.
size := clip(round(log2(time(span) / if(has_metre(first), bar_length(first), pace(first)))), 0, 5).
scope := clip(size, 1, 4).
bars(Time) :=
    bucket(Time / bar_length(first), [0, 1, 1.1, 2, 2.1, 3, 4, 4.1, 6, 8, 8.1, 12, 16, 16.1]).
weight(N) := min(hyperlevel(N), 1).

% Semitones up from the tonic to a chord's root, and from one root to another.
root(N) := (chord_root(N) - tonic(N)) mod 12.
move(A, B) := (chord_root(B) - chord_root(A)) mod 12.
quality(N) :=
    if(chord_seventh(N) = "minor",
       if(chord_triad(N) = "major", "dominant",
          if(chord_triad(N) = "minor", "minor seventh", chord_triad(N))),
       chord_triad(N)).
% How the dependant's root moves to the head's.
progresses := move(dependant, head).
relation :=
    if(progresses = 0, if(quality(head) = quality(dependant), "same chord", "same root"),
       if(progresses = 5, "fifth down", if(progresses = 11, "semitone down", "other"))).

                 /*******************************
                 * WHERE A PROGRESSION DIVIDES  *
                 *******************************/

% Its parts are of equal length, and follow the form's groups of 2, 4 and 8 bars.
:- feature(balance, progression, [size, ratio(time(1), time(2))]).
:- feature(balance_of_branch, progression, [label, scope, rough_ratio(time(1), time(2))]).
:- feature(chord_counts, progression, [label, min(count(1), 4), min(count(2), 4)]).
:- feature(length, progression, [bars(time(span)), weight(first)]).
:- feature(strong_boundary, progression,
           [size, weight(resumes) - least(weight(each), from(next(first), last))]).
:- feature(levels, progression, [label, weight(first), weight(resumes)]).
:- feature(bounds, progression, [size, weight(first), weight(next(last)), is_close(last)]).
:- feature(lengths_around, progression, [scope, rough_ratio(gap(ends), gap(resumes))]).

% A boundary follows an arrival, and seldom parts a dominant from its goal.
:- feature(across, progression, [scope, move(ends, resumes), quality(ends)]).
:- feature(chords_across, progression,
           [label, move(ends, resumes), quality(ends), quality(resumes)]).
:- feature(arrival, progression, [scope, root(ends), quality(ends)]).
:- feature(approach, progression,
           [scope, quality(ends), move(previous(ends), ends), move(ends, resumes)]).
:- feature(departure, progression,
           [scope, quality(resumes), move(resumes, next(resumes)), weight(resumes)]).
:- feature(after_the_end, progression, [scope, quality(last), move(last, next(last))]).
:- feature(before_the_start, progression,
           [scope, quality(previous(first)), move(previous(first), first)]).
:- feature(frame, progression, [scope, move(first, last), quality(first), quality(last)]).

% The parts are parallel, or the opening returns.
:- feature(begin_alike, progression, [scope, run(alike(symbols(each), first, resumes))]).
:- feature(opening_returns, progression,
           [size, run(alike(symbols(each), opening(resumes), resumes))]).
:- feature(beginnings, progression,
           [label, move(first, resumes), quality(first), quality(resumes)]).
:- feature(endings, progression, [label, move(ends, last), quality(ends), quality(last)]).

                 /*******************************
                 *   WHICH CHORD IS ITS HEAD    *
                 *******************************/

% The last chord, and above all a tonic.
:- feature(edges, progression, [label, size, is_opening(first), is_close(last)]).
:- feature(place, progression, [scope, same(head, first), same(head, last)]).
:- feature(head_chord, progression, [scope, root(head), quality(head)]).
:- feature(tonics, progression,
           [label, scope, min(sum(root(each) = 0, 1), 2), min(sum(root(each) = 0, 2), 2)]).
:- feature(root, whole, [is_close(head), root(head)]).
% An opening tonic is prolonged by a later one. Whole choruses, which are all that the
% treebank has, teach this too weakly for a progression of a few bars.
:- preference(opening_tonic, left_branch,
              -4 * (is_opening(dependant), root(dependant) = 0, root(head) \= 0)).

                 /*******************************
                 *  HOW A DEPENDANT RELATES TO  *
                 *           ITS HEAD           *
                 *******************************/

% By the move of their roots, and their qualities,
:- feature(root_move, progression, [label, progresses]).
:- feature(preparation, progression, [label, progresses, quality(dependant)]).
:- feature(qualities, progression, [label, progresses, quality(dependant), quality(head)]).
:- feature(repetition, progression, [label, scope, symbols(head) = symbols(dependant)]).
% by their places in the key,
:- feature(degrees, progression, [label, mode(head), root(dependant), root(head)]).
:- feature(functions, progression,
           [label, root(dependant), quality(dependant), root(head), quality(head)]).
:- feature(dependant_chord, progression, [label, scope, root(dependant), quality(dependant)]).
:- feature(opening_chord, progression,
           [label, is_opening(dependant), root(dependant) = 0, root(head) = 0, is_close(head)]).
% by the chords beside them,
:- feature(leaving, progression,
           [label, progresses, quality(dependant), move(dependant, next(dependant))]).
:- feature(reaching, progression,
           [label, progresses, move(previous(head), head), same(dependant, previous(head))]).
:- feature(going_on, progression, [label, progresses, move(head, next(head))]).
% and by their places in time.
:- feature(distance, progression,
           [label, relation,
            bucket(abs(position(head) - position(dependant)), [1, 2, 3, 4, 6, 10])]).
:- feature(time_apart, progression, [label, relation, bars(abs(onset(head) - onset(dependant)))]).
:- feature(beats, progression, [label, weight(head), weight(dependant)]).
:- feature(beats_by_relation, progression, [label, relation, weight(head), weight(dependant)]).
:- feature(lengths, progression, [label, rough_ratio(gap(head), gap(dependant))]).
:- feature(reach, progression, [label, relation, scope]).
:- feature(adjacency, progression,
           [label, relation, same(head, last), same(dependant, ends), same(head, resumes)]).
:- feature(balance_by_relation, progression, [label, relation, rough_ratio(time(1), time(2))]).
:- feature(counts_by_relation, progression,
           [label, relation, quality(head), min(count(1), 2), min(count(2), 2)]).

                 /*******************************
                 *            ROLES             *
                 *******************************/

prepares := position(note) < position(parent).
is_dominant := chord_triad(note) \= "minor", chord_seventh(note) = "minor",
               chord_triad(note) \= "diminished".

% A chord on the root of its parent prolongs it.
:- note_role(prolongation, move(note, parent) = 0).
% A seventh chord prepares one a fifth below it, or by tritone substitution a semitone below.
:- note_role(dominant, (prepares, is_dominant, move(note, parent) = 5)).
:- note_role('tritone substitute', (prepares, is_dominant, move(note, parent) = 11)).
% Any other chord that falls a fifth, as ii does to V.
:- note_role('falling fifth', (prepares, move(note, parent) = 5)).
:- note_role(preparation, prepares).
:- note_role(departure, 1).
