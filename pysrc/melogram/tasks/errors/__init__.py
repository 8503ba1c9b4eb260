"""Finding wrong notes."""
