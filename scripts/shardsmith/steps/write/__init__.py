"""The step that writes the shards, in every format."""

from shardsmith.engine.rules import of_tasks

PACK = of_tasks("pack", 4, 15, starts_slowly=True)  # A job that only links shards does little else.
