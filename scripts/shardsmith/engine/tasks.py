"""A task is some records, the stages that they pass through, and where they go. It is the unit of caching.

Cheap to import: the planner builds tasks, and only jobs run them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from shardsmith.engine.stage import Stage

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.cache import Receipt
    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext
    from shardsmith.engine.metrics import Metrics
    from shardsmith.storage.receipts import Shard


class Loader(ABC):
    """Where a pipeline's blocks come from. Like a stage, a subclass is a frozen dataclass."""

    @abstractmethod
    def schema(self, context: Context) -> pa.Schema: ...

    @abstractmethod
    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]: ...

    @property
    def leader(self) -> str | None:
        """The stem of the task that can hand over these very blocks, if they would otherwise be read from the input."""
        return None


@dataclass(frozen=True)
class Pipeline:
    loader: Loader
    stages: list[Stage] = field(default_factory=list)

    def then(self, *stages: Stage) -> Pipeline:
        return replace(self, stages=[*self.stages, *stages])

    def schema(self, context: Context) -> pa.Schema:
        schema = self.loader.schema(context)
        for stage in self.stages:
            schema = stage.schema(schema, context)
        return schema

    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]:
        stream = self.loader.blocks(context)
        for stage in self.stages:
            stream = stage.apply(stream, context)
        return filter(len, stream)


class Flow:
    """A pipeline that is running. Its metrics are complete once `blocks()` is exhausted."""

    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        self._pipeline, self.context = pipeline, context

    def then(self, stage: Stage) -> Flow:
        """Return the flow with one more stage, to be run instead of this one."""
        return Flow(self._pipeline.then(stage), self.context)

    @cached_property
    def schema(self) -> pa.Schema:
        return self._pipeline.schema(self.context)

    def blocks(self) -> Iterator[pa.RecordBatch]:
        from shardsmith.core import arrays, blocks, types

        columns = types.counted_columns(types.plain_schema(blocks.subschema(self.schema, blocks.visible(self.schema))))
        records = tokens = 0
        for block in self._pipeline.blocks(self.context):
            records += len(block)
            tokens += sum(arrays.count_items(block[name]) for name in columns)
            yield block
        metrics = self.context.metrics
        metrics.records, metrics.tokens = records, tokens
        if self.context.drops.urls:
            from shardsmith.engine.domains import note_losses

            note_losses(metrics, self.context.drops.urls)
        if self.context.drops:
            metrics.drop_files.append(self.context.save("drops", self.context.drops.to_bytes()))


@dataclass
class Written:
    files: list[str] = field(default_factory=list)
    """The files that the task has left in the cache."""
    npz: Shard | None = None
    """The shard in the cache that holds the ids of cached blocks, if there is one."""
    shards: list[Shard] = field(default_factory=list)
    schema: str | None = None
    """The schema of the shards' records, from `schemas.encode`."""
    has_added_records: bool = False
    """Whether a costly step has given several records for one, which then share an origin."""


class Sink(ABC):
    """Where a task's blocks go. Like a stage, a subclass is a frozen dataclass."""

    @abstractmethod
    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        """`stem` starts the names of the files that it leaves in the cache."""

    def is_served_by(self, written: Written, job: JobContext) -> bool:
        """Return whether an earlier result of the task will do, if that depends on more than the task's id."""
        return True


@dataclass(frozen=True)
class Task:
    pipelines: list[Pipeline]
    """There is more than one only where a format merges a whole split into one file."""
    sink: Sink


@dataclass
class Result:
    """Is saved when a task has finished. The task is skipped from then on, for as long as its files stand."""

    written: Written
    metrics: list[Metrics]
    """The metrics of each of the task's pipelines."""
    receipt: Receipt


def result_file(stem: str) -> str:
    return f"{stem}.json"


def blocks_file(stem: str) -> str:
    return f"{stem}.arrow"
