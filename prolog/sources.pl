:- module(sources,
          [ set_sources/1,              % +Files
            source_text/2,              % ?File, -Text
            file_of/2,                  % +Line, -File
            line_name/3,                % +Line, +SeenFrom, -Name
            used_file/4,                % +Line, +Name, -File, -Fresh
            builds_on/2,                % +File, +Base
            define/3,                   % +Key, +Line, :Clauses
            defined/1,                  % ?Key
            rival/3                     % +Key, +Line, -Earlier
          ]).

/** <module> The files of a grammar, and which of them defines what

A grammar is a main file and those that it takes with use_grammar/1. Python
gives their texts, so nothing is read here. Lines are numbered as if the files
were laid end to end, and a file is known by the number of lines before it: the
main file is 0.
*/

:- use_module(library(lists), [member/2]).
:- use_module(faults).
:- use_module(language, []).

% Texts are kept apart, since a clause's text is copied whenever it is looked up.
:- dynamic source/4, source_text/2, loaded/1, uses/2, owner/2, stored/2.
:- meta_predicate define(+, +, :).

%!  set_sources(+Files:list) is det.
%
%   Each is file(File, Origin, Text, User, Name): the file User asks for it by
%   Name, and messages call it Origin. The main file has the User `none`.

set_sources(Files) :-
    forall(member(Fact, [source(_,_,_,_), source_text(_,_), loaded(_), uses(_,_), owner(_,_),
                         stored(_,_)]),
           retractall(Fact)),
    forall(member(file(File, Origin, Text, User, Name), Files),
           ( assertz(source(File, Origin, User, Name)), assertz(source_text(File, Text)) )),
    assertz(loaded(0)).

%!  source_text(?File, -Text) is nondet.

%!  file_of(+Line, -File) is det.

file_of(Line, File) :-
    source(File, _, _, _),
    File < Line,
    \+ ( source(Later, _, _, _), File < Later, Later < Line ),
    !.

%!  line_name(+Line, +SeenFrom, -Name:string) is det.
%
%   Name refers to Line in a message about the line SeenFrom. It includes the
%   file's name only if the two lines are in different files.

line_name(Line, SeenFrom, Name) :-
    file_of(Line, File),
    Own is Line - File,
    (   file_of(SeenFrom, File)
    ->  format(string(Name), "line ~d", [Own])
    ;   once(source(File, Origin, _, _)),
        format(string(Name), "line ~d of ~w", [Own, Origin])
    ).

%!  used_file(+Line, +Name, -File, -Fresh:boolean) is det.
%
%   File is the one that use_grammar(Name) means on Line, and Fresh says whether
%   it has yet to be loaded. Throws wanted(Line, Name) if its text was not given.

used_file(Line, Name, File, Fresh) :-
    file_of(Line, User),
    (   source(File, _, User, Name)
    ->  true
    ;   throw(wanted(Line, Name))
    ),
    (   builds_on(File, User)
    ->  fault(Line, "use_grammar(~q) makes a circle: that grammar leads back to this one", [Name])
    ;   assertz(uses(User, File))
    ),
    (   loaded(File)
    ->  Fresh = false
    ;   assertz(loaded(File)),
        Fresh = true
    ).

%!  builds_on(+File, +Base) is semidet.
%
%   File is Base, or uses it, perhaps by way of others.

builds_on(File, Base) :-
    reaches([File], [], Base).

reaches([File|Files], Seen, Base) :-
    (   File == Base
    ->  true
    ;   findall(Used, ( \+ memberchk(File, Seen), uses(File, Used) ), Next, Files),
        reaches(Next, [File|Seen], Base)
    ).

%!  define(+Key, +Line, :Clauses:list) is det.
%!  defined(?Key) is nondet.
%
%   Assert Clauses for the statement on Line, which defines Key: a rule, say, or
%   a domain. A file's own definition takes the place of that of a file which it
%   uses, whichever is read first.

define(Key, Line, _) :-
    rival(Key, Line, Earlier),
    !,
    line_name(Earlier, Line, Where),
    fault(Line, "~W is also defined on ~w: rename one, or define it above use_grammar in \c
                 the file that uses both", [Key, [quoted(true), module(language)], Where]).
define(Key, Line, Module:Clauses) :-
    (   take_over(Key, Line)
    ->  forall(member(Clause, Clauses),
               ( assertz(Module:Clause, Reference), assertz(stored(Key, Reference)) ))
    ;   true
    ).

defined(Key) :-
    owner(Key, _).

take_over(Key, Line) :-
    owner(Key, Earlier),
    !,
    file_of(Line, File),
    file_of(Earlier, Other),
    (   File == Other
    ->  true
    ;   builds_on(File, Other),
        forall(retract(stored(Key, Reference)), ignore(erase_if_there(Reference))),
        retract(owner(Key, Earlier)),
        assertz(owner(Key, Line))
    ).
take_over(Key, Line) :-
    assertz(owner(Key, Line)).

erase_if_there(Reference) :-
    \+ clause_property(Reference, erased),
    erase(Reference).

%!  rival(+Key, +Line, -Earlier) is semidet.
%
%   The line Earlier defines Key too, and neither file uses the other.

rival(Key, Line, Earlier) :-
    owner(Key, Earlier),
    file_of(Line, File),
    file_of(Earlier, Other),
    \+ builds_on(File, Other),
    \+ builds_on(Other, File).
