"""The data set on disk: shards, index and manifest."""
