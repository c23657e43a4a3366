"""What a plugin imports. docs/extending.md shows how to use it."""

from collections.abc import Callable
from typing import TypeVar

from shardsmith import sources, steps
from shardsmith.core.blocks import origins
from shardsmith.engine.corpus_step import CorpusStep
from shardsmith.engine.resources import Resources
from shardsmith.engine.step import RecordStep, Step
from shardsmith.engine.verdicts import Verdicts
from shardsmith.sources import Kind, MediaKind, RecordError, RecordKind

__all__ = [
    "CorpusStep",
    "MediaKind",
    "RecordError",
    "RecordKind",
    "RecordStep",
    "Resources",
    "Verdicts",
    "origins",
    "register",
]

_Class = TypeVar("_Class", bound=type[Step] | type[Kind])


def register(name: str) -> Callable[[_Class], _Class]:
    """Make a class the step, or the kind of input, that a config calls `name`."""

    def add(added: _Class) -> _Class:
        if issubclass(added, Kind):
            sources.register(name)(added)
        elif issubclass(added, Step):
            steps.register(name)(added)
        else:
            raise TypeError(f"{added.__name__} must be a RecordStep, a CorpusStep, a RecordKind or a MediaKind")
        return added

    return add
