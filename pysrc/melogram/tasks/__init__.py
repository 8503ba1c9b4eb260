"""A folder for each thing that users do. Its `api.py` has the public functions."""
