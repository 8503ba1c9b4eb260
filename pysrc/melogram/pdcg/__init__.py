"""The only door to SWI-Prolog: load a probabilistic DCG, and ground it."""
