"""Straight-line grammars: repeats, minimal parsing, search and the bit code.

Integer strings only: no music.
"""
