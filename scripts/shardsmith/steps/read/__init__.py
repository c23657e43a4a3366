"""The input: finding its files, and dividing them into parts."""

from shardsmith.engine.rules import at_speed, memory_for_streaming, of_files

SCAN = of_files("scan", 1, {"main": ".size"}, at_speed(10), memory_for_streaming)
SPLIT = of_files("split", 1, {"main": ".plain", "size": ".size"}, at_speed(10), memory_for_streaming)
