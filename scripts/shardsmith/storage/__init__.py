"""Where a data set is kept: a folder or S3."""
