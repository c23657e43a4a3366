"""The step `extract`, which takes the main text out of HTML."""

from shardsmith.engine.rules import of_tasks

EXTRACT = of_tasks("extract", 1, 0.5)
