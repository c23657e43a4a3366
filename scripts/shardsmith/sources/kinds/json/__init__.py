"""JSON Lines, and JSON that is not a record per line."""
