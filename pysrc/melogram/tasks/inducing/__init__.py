"""Learning the structure of a grammar."""
