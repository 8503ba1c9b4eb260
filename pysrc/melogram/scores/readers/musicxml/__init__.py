"""The reader of MusicXML. Its entry point is `reader.read`."""
