"""A look at a bounded sample of the data, for `shardsmith init` and for the estimates of a dry run."""
