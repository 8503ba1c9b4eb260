"""Reading scores: from files, named corpora and Python objects to pieces."""
