"""The step that writes the shards, in every format."""

from shardsmith.engine.rules import of_tasks

PACK = of_tasks("pack", 4, 15)
