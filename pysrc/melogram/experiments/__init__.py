"""Experiment files, the jobs that they stand for, and what those leave on disk."""
