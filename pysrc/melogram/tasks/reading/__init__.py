"""Loading music, looking at what was read, and writing it out."""
