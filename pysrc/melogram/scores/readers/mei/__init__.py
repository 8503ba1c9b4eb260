"""The reader of MEI. Its entry point is `reader.read`."""
