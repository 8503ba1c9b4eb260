"""Both analyses of the same notes, as tables and as one page."""
