"""Finds the files of a source and their splits."""
