"""The stages that blocks pass through. The planner imports them, so they import NumPy and Arrow only when they run."""
