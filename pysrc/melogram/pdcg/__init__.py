"""The interface to SWI-Prolog, which loads probabilistic definite clause grammars (PDCGs).

To ground a grammar is to expand its rules with variables into a finite context-free grammar. One
that cannot be grounded is parsed by tabling instead. No other package talks to Prolog.
"""
