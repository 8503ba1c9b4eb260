:- module(permitted,
          [ permitted/2,                % +Module, +Name
            importable/1,               % ?Library
            unrepeatable/3,             % +Module, +Name, -Cause
            unrepeatable_function/2     % ?Function, ?Cause
          ]).

/** <module> What the goals of a sandboxed grammar may call

library(sandbox) alone lets too much through: it loads any file with a relative
name, runs the goals inside a printed message, and changes the facts of any
module. So a predicate must also be listed here, as one that touches nothing
outside its arguments.
*/

%!  permitted(+Module, +Name) is semidet.
%
%   Module is where the predicate of this Name is defined.

permitted(Module, _) :-
    library(_, Module),
    !.
permitted(Module, Name) :-
    built_in(Module),
    !,
    built_ins(Names),
    memberchk(Name, Names),
    !.
permitted(Module, Name) :-
    part_of(_, Module, Names),
    memberchk(Name, Names),
    !.

built_in(Module) :-
    current_module(Module),
    module_property(Module, class(system)).

%!  importable(?Library) is nondet.
%
%   A grammar may say use_module(library(Library)).

importable(Library) :-
    library(Library, _).
importable(Library) :-
    part_of(Library, _, _).

% These libraries are permitted whole. Each is given with the name of its module.
library(aggregate, aggregate).
library(apply, apply).
library(assoc, assoc).
library(clpfd, clpfd).
library(ctypes, ctypes).
library(dcg/basics, dcg_basics).
library(dcg/high_order, dcg_high_order).
library(dicts, dicts).
library(dif, dif).
library(error, error).
library(hashtable, hashtable).
library(heaps, heaps).
library(lists, lists).
library(occurs, occurs).
library(ordsets, ordsets).
library(oset, oset).
library(pairs, pairs).
library(rbtrees, rbtrees).
library(solution_sequences, solution_sequences).
library(terms, terms).
library(ugraphs, ugraphs).
library(varnumbers, varnumbers).
library(when, when).
library(yall, yall).

part_of(apply_macros, apply_macros, []).
part_of(backcomp, backward_compatibility,
        [ concat, concat_atom, merge, merge_set, proper_list, string_to_atom, string_to_list,
          sublist, substring, sumlist ]).
part_of(debug, prolog_debug, [assertion]).
part_of(option, swi_option, [merge_options, option, select_option]).
part_of(prolog_code, prolog_code, [comma_list, semicolon_list]).
part_of(quintus, quintus, [ abs, acos, asin, atan, atan2, ceiling, cos, floor, log, log10,
                            otherwise, pow, round, sign, sin, sqrt, tan ]).
part_of(random, random, []).
part_of(sort, sort, [predsort]).

% Control.
built_ins([ ',', ;, ->, *->, \+, !, true, fail, false, repeat, call, not, once, ignore, forall,
            catch, throw, abort, call_cleanup, setup_call_cleanup, findall, findnsols, bagof,
            setof, phrase, call_dcg, freeze, sleep ]).
% Types, comparison and arithmetic.
built_ins([ var, nonvar, atom, number, integer, float, rational, string, atomic, compound,
            callable, ground, nonground, is_list, cyclic_term, acyclic_term, =, \=, ==, \==, @<,
            @=<, @>, @>=, =@=, \=@=, ?=, compare, subsumes_term, unifiable,
            unify_with_occurs_check, is, <, =<, >, >=, =:=, =\=, between, succ, plus, divmod,
            float_class, nth_integer_root_and_remainder, attvar, blob ]).
% Terms, lists and dicts.
built_ins([ functor, arg, =.., compound_name_arity, compound_name_arguments, copy_term,
            copy_term_nat, duplicate_term, numbervars, term_variables, term_hash, variant_hash,
            variant_sha1, length, memberchk, sort, msort, keysort, is_dict, get_dict, put_dict,
            del_dict, dict_create, dict_pairs, select_dict, :<, >:< ]).
% Text.
built_ins([ atom_chars, atom_codes, atom_concat, atom_length, atom_number, atom_string,
            atom_to_term, atomic_concat, atomic_list_concat, atomics_to_string, char_code,
            char_type, code_type, downcase_atom, upcase_atom, name, normalize_space, number_chars,
            number_codes, number_string, split_string, string_chars, string_code, string_codes,
            string_concat, string_length, string_lower, string_upper, sub_atom, sub_atom_icasechk,
            sub_string, term_string, term_to_atom, format, with_output_to, writeln,
            atom_prefix ]).

%!  unrepeatable(+Module, +Name, -Cause) is semidet.
%
%   The predicate's answer does not follow from its arguments. Cause is
%   `random`, `clock` or `state`.

unrepeatable(random, _, random) :-
    !.
unrepeatable(_, Name, Cause) :-
    unrepeatables(Cause, Names),
    memberchk(Name, Names),
    !.

unrepeatables(random, [set_random, random_property, crypto_n_random_bytes, uuid]).
unrepeatables(clock, [get_time, date, statistics, thread_statistics, call_time,
                      call_with_time_limit]).
unrepeatables(state, [assert, asserta, assertz, retract, retractall, abolish, flag, get_flag,
                      set_flag, recorda, recordz, recorded, gensym, reset_gensym, b_setval,
                      b_getval, nb_setval, nb_getval, nb_linkval, nb_current, setarg, nb_setarg,
                      nb_linkarg, set_prolog_flag]).

%!  unrepeatable_function(?Function, ?Cause) is nondet.
%
%   As unrepeatable/3, for an arithmetic function.

unrepeatable_function(random(_), random).
unrepeatable_function(random_float, random).
unrepeatable_function(cputime, clock).
unrepeatable_function(realtime, clock).
