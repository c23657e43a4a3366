"""`weight`, `token_budget` and `max_repeats`: how much of each source is used."""

from shardsmith.engine.rules import Rule as Rule
from shardsmith.engine.rules import (
    at_speed,
    of_files,
    of_tasks,
)
from shardsmith.engine.rules import declare as declare
from shardsmith.engine.rules import memory_for_streaming as memory_for_streaming
from shardsmith.engine.rules import memory_for_words as memory_for_words
from shardsmith.engine.rules import receipt as receipt

TALLY = of_tasks("tally", 1, 15)
MIX = of_files("mix", 1, {"main": ".json"}, at_speed(1000))
