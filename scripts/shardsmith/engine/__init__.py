"""What runs a plan: stages over blocks, tasks, the cache, and what a step is. It knows no step by name."""
