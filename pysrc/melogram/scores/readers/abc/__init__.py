"""The reader of ABC notation. Its entry point is `reader.read`."""
