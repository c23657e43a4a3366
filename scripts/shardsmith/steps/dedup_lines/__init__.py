"""The step `dedup_lines`, which cuts the lines that many documents share."""
