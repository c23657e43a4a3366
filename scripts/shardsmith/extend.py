"""What a plugin imports. docs/extending.md shows how to use it."""

from shardsmith.core.blocks import origins
from shardsmith.engine.corpus_step import CorpusStep
from shardsmith.engine.step import RecordStep
from shardsmith.engine.verdicts import Verdicts
from shardsmith.steps import register

__all__ = ["CorpusStep", "RecordStep", "Verdicts", "origins", "register"]
