"""The jobs that write the pipelines' records as shards, in every format."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from math import ceil
from operator import attrgetter
from typing import Any

from shardsmith.formats import merged_files
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan.jobs import Jobs
from shardsmith.pipeline.plan.pipelines import Planned, by_split
from shardsmith.pipeline.sinks import WriteShards
from shardsmith.pipeline.specs import Share
from shardsmith.pipeline.tasks import Task, result_file

_JOB_BYTES, _JOB_TASKS = 600_000_000, 10
"""The most that shares a job. Records are packed so fast that a job per part would spend half its time starting."""


@dataclass
class Packing:
    shares: list[Share] = field(default_factory=list)
    merged: dict[str, dict[str, str]] = field(default_factory=dict)
    receipts: list[str] = field(default_factory=list)
    """Of all pack jobs."""


def packing(jobs: Jobs, config: Config, pipelines: list[Planned]) -> Packing:
    packed = Packing()
    options: dict[str, dict[str, Any]] = {format: config.options_of(format) for format in config.formats}
    merging: list[str] = [format for format in config.formats if merged_files(format, options[format])]
    apart: list[str] = [format for format in config.formats if format not in merging]

    def add(tasks: list[Task], sources: list[Planned], labels: list[str]) -> list[str]:
        inputs, weight = (name for one in sources for name in one.inputs), sum(one.weight for one in sources)
        job = jobs.add_tasks("pack", tasks, inputs, weight, labels)
        packed.receipts.append(job.file())
        return list(map(result_file, job.stems))

    for split, own in by_split(pipelines).items():
        merged = packed.merged[split] = {}
        for format in merging:
            task = Task([one.pipeline for one in own], WriteShards(format, options[format], split, None, None))
            (merged[format],) = add([task], own, [split, format])
        results: dict[str, list[str]] = {format: [] for format in apart}
        for batch in _batches(own):
            for format in apart:
                sinks = (WriteShards(format, options[format], split, one.name, one.identity) for one in batch)
                tasks = [Task([one.pipeline], sink) for one, sink in zip(batch, sinks, strict=True)]
                results[format] += add(tasks, batch, [batch[0].label, split, format])
        for number, one in enumerate(own):
            shards = {format: results[format][number] for format in apart}
            result, place = (shards[apart[0]], 0) if apart else (merged[merging[0]], number)
            packed.shares.append(Share(split, one.source, result, place, shards))
    return packed


def _batches(pipelines: list[Planned]) -> Iterator[list[Planned]]:
    """Only ranges of one file share a job, since a change to it has them all redone anyway."""
    for file, run in groupby(pipelines, attrgetter("file")):
        own = list(run)
        count = len(own)
        if file:
            count = min(count, ceil(max(sum(one.weight for one in own) / _JOB_BYTES, count / _JOB_TASKS)))
        yield from (own[len(own) * n // count : len(own) * (n + 1) // count] for n in range(count))
