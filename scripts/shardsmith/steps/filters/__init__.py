"""The filters: rules of quality, `length` and `language`."""

from shardsmith.engine.rules import of_tasks

FILTERING = of_tasks("filtering", 1, 2.2)
