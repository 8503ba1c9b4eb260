"""Grammars with all the notes given, which are distributions over trees (conditional random fields)."""
