"""Variable-order Markov prediction: counts by context, and a mixture of several such memories."""
