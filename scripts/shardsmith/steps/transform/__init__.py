"""The step `transform`: the user's own code."""

from shardsmith.engine.rules import of_tasks

TRANSFORM = of_tasks("transform", 1, 0.5, runs_users_code=True)
