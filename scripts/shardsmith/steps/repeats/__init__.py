"""What `dedup_lines` and `dedup_substrings` share: their jobs, their compiled code and their part of the report."""
