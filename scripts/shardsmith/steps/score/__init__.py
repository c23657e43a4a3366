"""The step `score`, which applies a fastText model, or a classifier that it trains."""

from shardsmith.engine.rules import of_files, of_tasks

TRAIN = of_files("train_classifier", 1, {"main": ""}, lambda weight: 60 + weight, lambda weight, _: 1000 + 8 * weight)
SCORING = of_tasks("scoring", 1, 5)
