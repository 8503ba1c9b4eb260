"""Themes, motifs and repeated sections, grown from the rules of a straight-line grammar."""
