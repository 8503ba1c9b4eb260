:- module(leftmost,
          [ set_weights/1,              % +Weights
            move/3,                     % +Stack, -Probability, -Next
            predict/4,                  % +Start, +Words, :Classify, -Predictions
            sample/4                    % +Start, +Seed, +Longest, -Outcome
          ]).

/** <module> Sampling and prediction for grammars that cannot be grounded

Both follow leftmost derivations, whose state is the stack of steps still to be
taken. Prediction keeps every stack that the words so far allow, so it cannot
serve a left-recursive grammar.
*/

:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module(derivation).
:- use_module(faults).
:- use_module(switches).
:- use_module(terminals).

:- dynamic probability/2.

%!  set_weights(:Source) is det.
%
%   call(Source, Kind, Name, Values, Probabilities) gives a switch's
%   probabilities when it is first met.

:- meta_predicate set_weights(4).

set_weights(Source) :-
    forget_derivations,
    retractall(probability(_, _)),
    assertz(probability(-1, 1.0)),
    nb_setval(weight_source, Source),
    nb_setval(weighted, 0).

weigh_new_switches :-
    nb_getval(weighted, First),
    switch(Kind, Name, First, Values),
    !,
    nb_getval(weight_source, Source),
    call(Source, Kind, Name, Values, Probabilities),
    forall(member(Probability, Probabilities),
           ( count(weighted, 1, Parameter), assertz(probability(Parameter, Probability)) )),
    weigh_new_switches.
weigh_new_switches.

%!  move(+Stack, -Probability, -Next) is nondet.
%
%   Next is Stack after one choice for its first step, which is not a terminal.

move([Step|Steps], Probability, Next) :-
    (   Step = _-call(_)
    ->  one_symbol([Step], Symbol),
        expansion(Symbol, Label, Draw, Body),
        append(Body, Steps, Next)
    ;   expansion(rest([Step|Steps]), Label, Draw, Next)
    ),
    (   probability(Label, ByLabel), probability(Draw, ByDraw)
    ->  true
    ;   weigh_new_switches,
        probability(Label, ByLabel),
        probability(Draw, ByDraw)
    ),
    Probability is ByLabel * ByDraw.

%!  sample(+Start, +Seed, +Longest, -Outcome) is det.
%
%   Outcome is a list of terminals, `failed` or `long`. Seed is an integer.

sample(Start, Seed, Longest, Outcome) :-
    Moves is 50 * Longest,
    derive([0-call(Start)], Seed, Longest, Moves, Words, Status),
    (   Status == done
    ->  Outcome = Words
    ;   Outcome = Status
    ).

derive([], _, _, _, [], done) :-
    !.
derive(_, _, Room, Moves, [], long) :-
    ( Room < 0 ; Moves =< 0 ),
    !.
derive([Line-emit(Emitted)|Stack], Seed, Room, Moves, [Word|Words], Status) :-
    !,
    terminal(Line, Emitted, Word),
    Less is Room - 1,
    derive(Stack, Seed, Less, Moves, Words, Status).
derive(Stack, Seed0, Room, Moves, Words, Status) :-
    % Knuth's 64-bit linear congruential generator, so that no build of Prolog differs.
    Seed is (Seed0 * 6364136223846793005 + 1442695040888963407) /\ (1 << 64 - 1),
    Left is (Seed >> 11) / float(1 << 53),
    nb_setval(unspent, Left),
    (   move(Stack, Probability, Next),
        Spent is -Probability,
        count(unspent, Spent, Before),
        Before < Probability
    ->  Fewer is Moves - 1,
        derive(Next, Seed, Room, Fewer, Words, Status)
    ;   Words = [],
        Status = failed
    ).

%!  predict(+Start, +Words:list, :Classify, -Predictions:list) is det.
%
%   One prediction before each word and one after the last, or fewer if a word
%   is impossible. A prediction is a list of (Next-Class)-Probability. Next is
%   emit(Terminal) or `none`, and call(Classify, Stack, Class) holds for the
%   stack that is left after it.

:- meta_predicate predict(+, +, 2, -).

predict(Start, Words, Classify, Predictions) :-
    predict_from([1.0-[0-call(Start)]], Words, Classify, Predictions).

predict_from([], _, _, []) :-
    !.
predict_from(Stacks, Words, Classify, [Prediction|Predictions]) :-
    nb_setval(moves, 0),
    findall((Next-Class)-(Weight-Rest),
            ( member(Start-Stack, Stacks),
              settle(Stack, Start, 0, Next, Weight, Rest),
              call(Classify, Rest, Class)
            ),
            Settled),
    keysort(Settled, Sorted),
    group_pairs_by_key(Sorted, Groups),
    maplist(total, Groups, Prediction),
    (   Words = [Word|Later]
    ->  findall(Pair, member((emit(Word)-_)-Pair, Settled), Found),
        total(Word-Found, Word-Total),
        merged(Found, Total, Kept),
        predict_from(Kept, Later, Classify, Predictions)
    ;   Predictions = []
    ).

%   settle(+Stack, +Weight0, +Depth, -Next, -Weight, -Rest) is nondet.
%
%   Expand Stack until it is empty or begins with a terminal. Next is `none` or
%   emit(Terminal), Rest is the stack after it, and Weight is Weight0 times the
%   probability of the choices that were made.

settle([], Weight, _, none, Weight, []) :-
    !.
settle([Line-emit(Emitted)|Stack], Weight, _, emit(Word), Weight, Stack) :-
    !,
    terminal(Line, Emitted, Word).
settle(Stack, Weight0, Depth, Next, Weight, Rest) :-
    count(moves, 1, Moves),
    (   Moves < 200 000, Depth < 500
    ->  true
    ;   fault(0, "the next symbol cannot be predicted: the grammar cannot be grounded, \c
                  and it is left-recursive or has too many ways to go on", [])
    ),
    move(Stack, Probability, Moved),
    Probability > 0,
    Weight1 is Weight0 * Probability,
    Deeper is Depth + 1,
    settle(Moved, Weight1, Deeper, Next, Weight, Rest).

total(Key-Weighted, Key-Total) :-
    foldl(add_weight, Weighted, 0.0, Total).

add_weight(Weight-_, Before, After) :-
    After is Before + Weight.

%   Merge the stacks that are variants of each other, summing their weights, and
%   divide each weight by Total.

merged(Weighted, Total, Stacks) :-
    findall(Key-Pair, ( member(Pair, Weighted), Pair = _-Stack, variant_sha1(Stack, Key) ), Keyed),
    keysort(Keyed, Sorted),
    group_pairs_by_key(Sorted, Groups),
    findall(Share-Stack,
            ( member(Group, Groups),
              Group = _-[_-Stack|_],
              total(Group, _-Sum),
              Share is Sum / Total
            ),
            Stacks).
