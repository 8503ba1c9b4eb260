% chained: gilbert2 with a top level that remembers its last interval.
%
% In gilbert2 the free intervals are independent. Here each depends on the one
% before it, however much elaboration lies between them. s(Last) is the rest of
% a melody after the free interval Last. Its switches back off to shared ones.

% i(P) is elaborated as in gilbert2.
:- use_grammar(gilbert2, except([s/0])).
:- start(s(none)).
:- backoff(leap).
:- backoff(s).
:- backoff(i).

% An interval that elaborates nothing, given the one before.
values(leap(_Last), Leaps) :- widened(-16, 16, Leaps).

% The melody reaches its last note,
s(_) :: last ==> i(end).
% or goes on by a free interval.
s(Last) :: grow ==> P ~ leap(Last), i(P), s(P).
