"""The information content and the entropy of each note."""
