"""The step `shuffle`."""

from shardsmith.engine.rules import of_tasks

SHUFFLE = of_tasks("shuffle", 3, 10)
