"""`tokenizer: none`: records are stored as they are, with the columns that are chosen."""
