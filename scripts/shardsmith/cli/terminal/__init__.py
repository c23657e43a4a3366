"""What a run shows: its progress, its summary, the cause of its failure, and what a dry run foresees."""
