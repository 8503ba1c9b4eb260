"""Fitting a model, saving it and showing what it has learned."""
