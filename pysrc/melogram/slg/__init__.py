"""Straight-line grammars: repeats, minimal grammar parsing, search and the bit code.

A straight-line grammar is a context-free grammar that derives just one text, and the searches here
address the smallest grammar problem. This package works on integer strings, and knows no music.

A candidate is a repeated substring that could become a rule, and a constituent is one that has been
chosen. A reference is an occurrence of a nonterminal in the body of a rule. The gain of a move is
the amount by which it shrinks the grammar. "The thesis" is Humphreys (2022).
"""
