"""`hybrid`: each span of a melody is elaborated afresh by a grammar, or is a motif used again.

A melody is read from left to right, summing over its derivations. A derivation's state is a stack
of the grammar, or a place in earlier music that is being copied. Each state's moves have weights
that are divided by their sum, so the probabilities of what comes next always add up to 1.
"""
