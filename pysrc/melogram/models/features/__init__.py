"""Features: named conjunctions of values that are read from the notes, and their weights."""
