"""The family of variable-order Markov models."""
