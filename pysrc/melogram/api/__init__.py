"""The public functions. They check their arguments and join the layers above."""
