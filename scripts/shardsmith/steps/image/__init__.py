"""The step `image`, which turns images upright, makes them RGB, resizes and encodes them."""

from shardsmith.engine.rules import of_tasks

IMAGE = of_tasks("image", 1, 1)
