"""Each record gets a random key, and a new part takes one range of the keys from all of a split's parts."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

from shardsmith.core.files import fingerprint
from shardsmith.engine.parts import Part, by_split
from shardsmith.engine.specs import PartResult
from shardsmith.engine.step import Planner, Step, described
from shardsmith.engine.tasks import Flow, Loader, Pipeline, Sink, Written, blocks_file, result_file
from shardsmith.steps.shuffle import SHUFFLE

if TYPE_CHECKING:
    from pathlib import Path

    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext


class Shuffle(Step):
    name = "shuffle"
    is_light = True

    def __init__(self, seed: int, shard_size: int) -> None:
        self._seed, self._shard_size = seed, shard_size

    def describe(self) -> str:
        return described(self.name, seed=self._seed)

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        """The given parts have the counts, but will have no shards."""
        jobs, mixed = planner.jobs, []
        for split, split_parts in by_split(parts).items():
            requests = [one.into(Scatter(int(fingerprint(self._seed, split, one.identity), 16))) for one in split_parts]
            handles = jobs.add_tasks(SHUFFLE, requests)
            for one, (stem, _) in zip(split_parts, handles, strict=True):
                planner.results.append(PartResult(split, one.source, result_file(stem)))
            listing = jobs.listing([blocks_file(one.stem) for one in handles], (one.receipt for one in handles))
            source = split_parts[0].source if len({one.source for one in split_parts}) == 1 else None
            size = sum(one.size * one.share for one in split_parts)
            count = shuffled_shard_count(sum(one.share for one in split_parts), size, self._shard_size)
            weight = sum(one.weight for one in split_parts) // count
            for number in range(count):
                pipeline, name = Pipeline(ReadShuffled(listing, number, count)), f"shuffled-{number:05d}"
                mixed.append(Part(pipeline, [listing], split, source, name, split, weight, label=name))
        return mixed


def shuffled_shard_count(shares: float, size: float, shard_size: int) -> int:
    """Return a shard for each part's worth of records. Parts that are under a quarter full count by their bytes."""
    return max(1, ceil(shares if 4 * size >= shares * shard_size else size / shard_size))


@dataclass(frozen=True)
class Scatter(Sink):
    """The first pass of the shuffle. `ReadShuffled` is the second."""

    seed: int

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.steps.shuffle import random_keys

        (flow,) = flows
        with job.draft(blocks_file(stem)) as draft:
            random_keys.scatter(flow.blocks(), flow.schema, self.seed, draft)
        return Written([blocks_file(stem)])


@dataclass(frozen=True)
class ReadShuffled(Loader):
    """One range of the random keys, from all the files that `Scatter` has written for a split."""

    listing: str
    bucket: int
    buckets: int

    def schema(self, context: Context) -> pa.Schema:
        from shardsmith.steps.shuffle import random_keys

        return random_keys.gathered_schema(self._paths(context)[0])

    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.steps.shuffle import random_keys

        return random_keys.gather(self._paths(context), self.bucket, self.buckets)

    def _paths(self, context: Context) -> list[Path]:
        return [context.cache / name for name in json.loads((context.cache / self.listing).read_bytes())]
