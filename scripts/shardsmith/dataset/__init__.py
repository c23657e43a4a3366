"""A data set as it is stored: its manifest and index, and how it is published, verified, read and written."""
