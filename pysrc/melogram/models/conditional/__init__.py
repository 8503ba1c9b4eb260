"""Grammars that are given the notes, and weigh their trees as conditional random fields do."""
