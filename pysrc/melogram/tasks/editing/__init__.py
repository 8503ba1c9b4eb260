"""Editing a piece through the rules of its straight-line grammar."""
