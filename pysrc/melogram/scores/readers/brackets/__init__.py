"""Trees as bracketed text, in the notations of NLTK and of qtree."""
