"""The step `dedup`, for exact copies and near ones."""

from shardsmith.engine.rules import at_speed, of_files, of_tasks

HASH = of_tasks("hash", 3, 10, follows=True)
DEDUP = of_files("dedup", 2, {"main": ".arrow"}, at_speed(50))
SURVIVORS = of_tasks("survivors", 1, 15)
MINHASH = of_tasks("minhash", 2, 10, follows=True)
NEAR_MATCH = of_files("near_match", 1, {"main": ".arrow"}, at_speed(50))
NEAR_COMPARE = of_files("near_compare", 2, {"main": ".arrow"}, at_speed(20))
NEAR_CLUSTER = of_files("near_cluster", 2, {"main": ".arrow", "examples": ".json"}, at_speed(200))
