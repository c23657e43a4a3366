"""What the planner tells each kind of job. Files are named as they are within the cache. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from shardsmith.sources.base import Reading, Stamp

if TYPE_CHECKING:
    from shardsmith.pipeline.tasks import Task
    from shardsmith.stages.model import Model, UsersModel
    from shardsmith.tokenizers.rank_settings import Settings
    from shardsmith.tokenizers.training import Recipe

READING_VERSION = 3
"""Raise it when the same input would be read as other records, so that caches are rebuilt."""


@dataclass(frozen=True)
class Part:
    """A share of the input, and how to read it."""

    VERSION: ClassVar[int] = READING_VERSION

    files: list[Stamp] | str
    """The files, or the name of a listing of them."""
    span: tuple[int, int] | None
    """The range of the one file, if it is not read whole."""
    reading: Reading
    schema: str | None
    """Of the records, from `schemas.encode`. None where only a text is read."""
    limit: int | None
    unpacked: str | None = field(default=None, compare=False)
    """The plain copy that the range is of."""
    streamed_size: int | None = field(default=None, compare=False)
    """Set if the range is of an archive's text, of which there is no copy."""
    copied_archive: Stamp | None = field(default=None, compare=False)
    """Set if `unpacked` is a copy of this archive, in which the files lie."""


@dataclass(frozen=True)
class ShardRange:
    """Some records of one shard of a data set that is a source."""

    location: str
    split: str
    format: str
    sha256: str
    first_record: int
    """Of the shard, within its split."""
    start: int
    stop: int


@dataclass(frozen=True)
class RunTasks:
    tasks: dict[str, Task]
    """By their ids."""
    redo: bool
    """Whether all were done when the run was planned. If Snakemake starts the job anyway, it is being forced."""
    keeps_going: bool
    """Whether the other tasks are still run when one meets bad input."""


@dataclass(frozen=True)
class Listing:
    items: list[Any]


@dataclass(frozen=True)
class Unpack:
    VERSION: ClassVar[int] = READING_VERSION

    file: Stamp
    reading: Reading


@dataclass(frozen=True)
class Download:
    model: UsersModel
    repository: str | None = None
    """None for a folder of the user's, among whose files one has to be chosen."""
    file: str | None = None
    rank_settings: Settings | None = None
    """Set if the model is a rank file of the user's, which is stored together with these."""


@dataclass(frozen=True)
class MergeCounts:
    counts: list[str]
    recipe: Recipe = field(compare=False)
    """What matters of it is in the names of the counts."""


@dataclass(frozen=True)
class Train:
    counts: str
    recipe: Recipe
    marks: dict[str, bool | str]
    """The config's `bos` and `eos`, which the model's side files tell of."""
    depends_on: list[Any]
    """The versions of the libraries, and the fingerprint of the files that the trainer's options name."""


@dataclass(frozen=True)
class FindCopies:
    hashes: str
    """A listing of the parts' files of hashes."""
    bucket: int
    buckets: int
    protected: int | None
    """Without `dedup`: the number of held-out parts, which come first. Only their copies in train are looked for."""


@dataclass(frozen=True)
class PublishTokenizer:
    model: Model | None


@dataclass(frozen=True)
class Share:
    """One pipeline's share of the data set."""

    split: str
    source: str | None
    """None where sources are mixed."""
    result: str
    """Of a task that ran the pipeline."""
    place: int = 0
    """Of the pipeline within that task."""
    shards: dict[str, str] = field(default_factory=dict)
    """By format, the results that have its own shards. Empty if its records were shuffled into other shares."""


@dataclass(frozen=True)
class TestSets:
    names: list[str]
    result: str
    """Of the task that indexed them, with a pipeline for each."""
    receipt: str


@dataclass(frozen=True)
class Publish:
    shares: list[Share]
    """Within a split, in record order."""
    merged: dict[str, dict[str, str]]
    """By split and format, the results of the tasks that wrote a whole split as one file."""
    config: dict[str, Any]
    formats: dict[str, dict[str, Any]]
    """With their options."""
    model: Model | None
    templates: dict[str, str]
    """The user's chat templates, by the names that they get beside the tokenizer."""
    classes: dict[str, list[str]]
    """By source, the names of the classes of images."""
    test_sets: TestSets | None
    quotas: str | None
    """The file of the job that decided the mixture."""
    inputs: str
    """A listing of the input files, by source and split."""
    jobs: list[str]
    tasks: list[str]
    """The ids of the run's jobs and tasks. The cache is cleared of all others."""
    is_trial: bool
    """Whether a `limit` applies. The cache is then not cleared, since it may hold the work of the whole run."""
