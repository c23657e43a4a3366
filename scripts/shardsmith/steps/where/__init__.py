"""The step `where`."""
