"""The jobs that write the pipelines' records as shards, in every format."""

from dataclasses import dataclass, field
from typing import Any, cast

from shardsmith.formats import merges
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.loaders import ReadCached
from shardsmith.pipeline.plan.jobs import Jobs, Wanted
from shardsmith.pipeline.plan.pipelines import Planned, by_split
from shardsmith.pipeline.sinks import WriteShards
from shardsmith.pipeline.specs import Share
from shardsmith.pipeline.tasks import Task, result_file


@dataclass
class Packing:
    shares: list[Share] = field(default_factory=list)
    merged: dict[str, dict[str, str]] = field(default_factory=dict)
    receipts: list[str] = field(default_factory=list)
    """Of all pack jobs."""


def packing(jobs: Jobs, config: Config, pipelines: list[Planned]) -> Packing:
    packed = Packing()
    options: dict[str, dict[str, Any]] = {format: config.options_of(format) for format in config.formats}
    merging: list[str] = [format for format in config.formats if merges(format, options[format])]
    apart: list[str] = [format for format in config.formats if format not in merging]

    def add(wanted: list[Wanted]) -> list[str]:
        done = jobs.add_tasks("pack", wanted)
        packed.receipts += (own.receipt for own in done)
        return [result_file(own.stem) for own in done]

    def writing(one: Planned, format: str) -> Wanted:
        is_linked = format == "npz" and is_plain_npz(config) and isinstance(one.pipeline.loader, ReadCached)
        unchanged = cast(ReadCached, one.pipeline.loader) if is_linked else None
        return one.into(WriteShards(format, options[format], one.split, one.name, one.identity, unchanged), format)

    for split, own in by_split(pipelines).items():
        merged = packed.merged[split] = {}
        inputs, weight = [name for one in own for name in one.inputs], sum(one.weight for one in own)
        for format in merging:
            task = Task([one.pipeline for one in own], WriteShards(format, options[format], split, None, None))
            (merged[format],) = add([Wanted(task, inputs, weight, None, (split, format))])
        results = {format: add([writing(one, format) for one in own]) for format in apart}
        for number, one in enumerate(own):
            shards = {format: results[format][number] for format in apart}
            result, place = (shards[apart[0]], 0) if apart else (merged[merging[0]], number)
            packed.shares.append(Share(split, one.source, result, place, shards))
    return packed


def is_plain_npz(config: Config) -> bool:
    """Whether each part's npz shard is just the ids that encoding gives."""
    is_one_text = config.tokenizes and not config.tunes and isinstance(config.input[0].text or config.text, str)
    changes = config.columns, config.keep, config.max_length, config.sequence_length, config.dedup, config.validation
    return (
        is_one_text
        and "npz" in config.formats
        and not (config.npz.compress or any(changes) or config.decontaminate or config.mixes)
        and config.seed is None
    )
