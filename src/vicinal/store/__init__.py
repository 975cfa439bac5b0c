"""Arrays and records to and from disk, atomically. Nothing here is ever pickled."""
