"""Keeping test pieces and their variants out of the training, and intervals for the scores."""
