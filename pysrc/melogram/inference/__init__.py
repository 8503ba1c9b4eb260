"""Parsing, prediction and learning for probabilistic context-free grammars.

This package works on arrays only, and knows nothing of music or Prolog. A sentence is an array of
terminals, which are also called words. As in PRISM, a switch is a categorical distribution, and a
parameter is the probability of one outcome of a switch.
"""
