"""Parsing melodies into trees, and reducing them level by level."""
