"""Finding the straight-line grammar of a piece."""
