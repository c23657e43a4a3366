"""`weight`, `token_budget` and `max_repeats`: how much of each source is used."""

from shardsmith.engine.rules import at_speed, of_files, of_tasks

TALLY = of_tasks("tally", 1, 15)
MIX = of_files("mix", 1, {"main": ".json"}, at_speed(1000))
