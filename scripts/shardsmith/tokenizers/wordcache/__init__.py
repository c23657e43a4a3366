"""A compiled cache of words in front of the `tokenizers` library, for WordPiece and SentencePiece's kinds of model."""
