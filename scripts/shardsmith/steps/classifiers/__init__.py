"""The fastText classifiers that the step `score` and the filter `language` apply."""

from shardsmith.engine import compiled
from shardsmith.engine.rules import of_files

PREPARE = of_files("prepare_classifier", 1, {"main": ""}, None)


def require_compiled(name: str) -> None:
    compiled.require_compiled(f"{__name__}._fasttext", name)
