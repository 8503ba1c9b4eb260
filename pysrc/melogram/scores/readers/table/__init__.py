"""The reader of note lists. Its entry point is `reader.read`."""
