"""Scoring a model's trees or phrases against those of an analyst."""
