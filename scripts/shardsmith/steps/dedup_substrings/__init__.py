"""The step `dedup_substrings`, which leaves a repeated stretch of text at its first place only."""
