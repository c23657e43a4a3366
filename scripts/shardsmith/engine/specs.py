"""What the planner tells a job. Files are named as they are within the cache. Cheap to import."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from shardsmith.sources.base import Reading, Stamp

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext
    from shardsmith.engine.tasks import Task

READING_VERSION = 4
"""Raise it when the same input would be read as other records, so that caches are rebuilt."""


@dataclass(frozen=True)
class PartSpec:
    """A share of the input, and how to read it."""

    VERSION: ClassVar[int] = READING_VERSION

    files: list[Stamp] | str
    """The files, or the name of a listing of them."""
    span: tuple[int, int] | None
    """The range of the one file, if it is not read whole."""
    reading: Reading
    schema: str | None
    """The records' schema, from `schemas.encode`. None where only a text is read."""
    limit: int | None
    unpacked: str | None = field(default=None, compare=False)
    """The plain copy that the range is of."""
    streamed_size: int | None = field(default=None, compare=False)
    """Set if the range is of an archive's text, of which there is no copy."""
    copied_archive: Stamp | None = field(default=None, compare=False)
    """Set if `unpacked` is a copy of this archive, in which the files lie."""
    joined: str | None = None
    """The name of a listing of the files' sidecars and rows of metadata."""


@dataclass(frozen=True)
class ShardRange:
    """Some records of one shard of a data set that is a source."""

    location: str
    split: str
    format: str
    sha256: str
    first_record: int
    """The number of the shard's first record within its split."""
    start: int
    stop: int


class Work(ABC):
    """What a job does that runs no tasks. A subclass is a frozen dataclass, and its JSON is the job's fingerprint."""

    @abstractmethod
    def run(self, job: JobContext) -> None: ...


@dataclass(frozen=True)
class RunTasks:
    tasks: dict[str, Task]
    """The job's tasks, by their ids."""
    redo: bool
    """Whether all were done when the run was planned. If Snakemake starts the job anyway, it is being forced."""
    keeps_going: bool
    """Whether the other tasks are still run when one meets bad input."""
    followers: dict[str, dict[str, Task]] = field(default_factory=dict)
    """By a task's id, the tasks of later jobs that are run on its blocks while those are in memory, by their stems.

    Their own jobs then find them done. So the text is read once, and no id or result depends on it.
    """


@dataclass(frozen=True)
class Listing:
    items: list[Any]


@dataclass(frozen=True)
class PartResult:
    """Where the counts and the shards of one part of the data set will be."""

    split: str
    source: str | None
    """The name of its source, or None where sources are mixed."""
    result: str
    """The result file of a task that ran the part's pipeline."""
    place: int = 0
    """The number of the pipeline within that task."""
    shards: dict[str, str] = field(default_factory=dict)
    """By format, the results that have its own shards. Empty if its records were shuffled into other parts."""
