"""The input: finding its files, and dividing them into parts."""

from shardsmith.engine.rules import Rule as Rule
from shardsmith.engine.rules import (
    at_speed,
    memory_for_streaming,
    of_files,
)
from shardsmith.engine.rules import declare as declare
from shardsmith.engine.rules import memory_for_words as memory_for_words
from shardsmith.engine.rules import of_tasks as of_tasks
from shardsmith.engine.rules import receipt as receipt

SCAN = of_files("scan", 1, {"main": ".size"}, at_speed(10), memory_for_streaming)
SPLIT = of_files("split", 1, {"main": ".plain", "size": ".size"}, at_speed(10), memory_for_streaming)
