:- module(explaining,
          [ explain/3                   % +Start, +Words, -Forest
          ]).

/** <module> Parsing by tabling, which gives a sentence's packed forest

This serves any grammar: arguments may be unbound, or grow without limit. Only
the rules that the sentence reaches are grounded, and they are added to
derivation:ground_rule/5.

Tabling tries every combination of a rule and its children's answers, so edges
are written down as they are found. Under left recursion it may try one twice.
*/

:- use_module(library(terms), [term_size/2]).
:- use_module(derivation).
:- use_module(faults).
:- use_module(terminals).

:- dynamic edge/4.
:- table spans/4.

budget(10 000 000).

%!  explain(+Start, +Words:list, -Forest) is det.
%
%   Forest is forest(Root, Reached, Edges). Edges is a flat list of Node, Rule,
%   Left, Right. Node 0 is any terminal, and is the root if there is no parse.
%   Reached is the number of words in the longest prefix that was matched.

explain(Start, Words, forest(Root, Reached, Edges)) :-
    (   symbol_count(0)
    ->  symbol_number(call(Start), _),
        trie_new(Rules),
        nb_setval(rule_numbers, Rules),
        nb_setval(rules, 0)
    ;   true
    ),
    retractall(edge(_, _, _, _)),
    Sentence =.. [words|Words],
    nb_setval(sentence, Sentence),
    trie_new(Nodes),
    nb_setval(node_numbers, Nodes),
    nb_setval(nodes, 1),
    nb_setval(reached, 0),
    nb_setval(cells, 0),
    length(Words, Length),
    call_cleanup(( spans(call(Start), 0, Length0, Found-_), Length0 == Length
                 ->  Root = Found
                 ;   Root = 0
                 ),
                 abolish_all_tables),
    trie_destroy(Nodes),
    nb_getval(reached, Reached),
    findall(Number,
            ( edge(Node, Rule, Left, Right),
              ( Number = Node ; Number = Rule ; Number = Left ; Number = Right )
            ),
            Edges).

%   spans(+Symbol, +From, -To, -Node-Number)
%
%   Symbol derives the words from position From to position To. Node identifies
%   the call, its answer and the span, and Number is the symbol number of the
%   answer. Each way of deriving it is recorded in edge/4.

spans(Symbol, From, To, Node-Head) :-
    copy_term(Symbol, Call),
    spend(Symbol),
    expansion(Symbol, Label, Draw, Steps),
    (   Steps = [First|Others], First \= _-draw(_, _)
    ->  child([First], From, Middle, LeftNode-Left)
    ;   Others = [],
        child(Steps, From, Middle, LeftNode-Left)
    ),
    run_goals(Others, Rest),
    child(Rest, Middle, To, RightNode-Right),
    spend(Symbol),
    symbol_number(Symbol, Head),
    numbered(node_numbers, nodes, node(Call, Head, From, To), Node, _),
    numbered(rule_numbers, rules, rule(Head, Label, Draw, Left, Right), Rule, New),
    (   New == true
    ->  add_rule(Head, Label, Draw, Left, Right)
    ;   true
    ),
    Edge = edge(Node, Rule, LeftNode, RightNode),
    nb_getval(node_numbers, Found),
    (   trie_insert(Found, Edge, 0)
    ->  assertz(Edge)
    ;   true
    ).

child([Line-emit(Emitted)], From, To, 0-Number) :-
    !,
    terminal(Line, Emitted, Terminal),
    To is From + 1,
    nb_getval(sentence, Sentence),
    compound(Sentence),
    arg(To, Sentence, Terminal),
    nb_getval(reached, Reached),
    (   To > Reached
    ->  nb_setval(reached, To)
    ;   true
    ),
    symbol_number(emit(Terminal), Number).
child([], At, At, 0-(-1)) :-
    !.
child(Steps, From, To, Node-Number) :-
    one_symbol(Steps, Symbol),
    spans(Symbol, From, End, Answer),
    To = End,
    Answer = Node-Number.

%   Number is Key's number in the trie Table. If Key has none, it takes the next
%   value of Counter, and New is `true`.

numbered(Table, Counter, Key, Number, New) :-
    nb_getval(Table, Numbers),
    (   trie_lookup(Numbers, Key, Number)
    ->  New = false
    ;   count(Counter, 1, Number),
        trie_insert(Numbers, Key, Number),
        New = true
    ).

%   Charge the size of Symbol to the sentence's budget, and throw a fault if that
%   is used up. This stops a grammar whose arguments grow without end.

spend(Symbol) :-
    term_size(Symbol, Size),
    Cost is Size + 20,
    count(cells, Cost, Spent),
    budget(Limit),
    (   Spent =< Limit
    ->  true
    ;   arg(1, Symbol, Term),
        fault(0, "one sentence needs more work than tabling is allowed, at ~W. Does an \c
                  argument grow while nothing is emitted? If not, use shorter sentences",
              [Term, [quoted(true), numbervars(true), max_depth(5)]])
    ).
