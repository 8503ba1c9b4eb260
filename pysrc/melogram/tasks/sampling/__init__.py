"""Drawing new melodies from a model."""
