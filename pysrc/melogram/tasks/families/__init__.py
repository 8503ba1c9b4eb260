"""Distances between tunes, and the families that follow from them."""
