"""The reader of Standard MIDI Files. Its entry point is `reader.read`."""
