"""The step that turns text into ids, with the jobs that fetch or train its model."""

from shardsmith.engine.rules import at_speed, memory_for_words, of_files, of_tasks

DOWNLOAD = of_files("download", 3, {"main": ""}, None)
COUNT = of_tasks("count", 1, 2.2)
MERGE = of_files("merge", 1, {"main": ".counts"}, at_speed(100), memory_for_words)
TRAIN = of_files("train", 2, {"main": ""}, lambda weight: 1800 + 15 * weight**0.5, memory_for_words)
ENCODE = of_tasks("encode", 3, 2.2, starts_slowly=True)  # Its word cache starts empty.
