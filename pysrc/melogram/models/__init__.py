"""One interface over every family of model."""
