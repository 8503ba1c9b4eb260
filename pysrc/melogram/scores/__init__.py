"""From files and named corpora to pieces, and from pieces to strings of symbols."""
