"""Turn raw corpora into training-ready shards, and read them back."""

__version__ = "0.1.0"
