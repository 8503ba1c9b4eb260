"""Ranking models by the bits that each needs for the same melodies."""
