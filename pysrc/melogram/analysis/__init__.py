"""What is done with models and pieces."""
