"""Plans the jobs that write the shards."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from shardsmith import formats
from shardsmith.engine.jobs import TaskRequest
from shardsmith.engine.loaders import ReadCached
from shardsmith.engine.parts import Part, by_split
from shardsmith.engine.records import Records
from shardsmith.engine.specs import PartResult
from shardsmith.engine.step import Planner, Step
from shardsmith.engine.tasks import Task, result_file
from shardsmith.steps.write import PACK
from shardsmith.steps.write.sink import WriteShards

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config


class Write(Step):
    name = "write"

    def __init__(self, config: Config) -> None:
        self._options: dict[str, dict[str, Any]] = {format: config.options_of(format) for format in config.formats}
        self._features: dict[str, Any] = {}
        self.is_light = True
        self.keeps_ids = "npz" in self._options and not self._options["npz"]["compress"]

    def describe(self) -> str:
        return f"write: {', '.join(self._options)}"

    def check(self, sources: Sequence[Records]) -> None:
        self._features = sources[0].features
        if all(records.reads_documents and all(step.is_light for step in records.steps) for records in sources):
            return
        from shardsmith.core import blocks

        schema = next((records for records in sources if records.has_records), sources[0]).final_schema()
        for name, options in self._options.items():
            formats.check(name, blocks.subschema(schema, blocks.visible(schema)), options)

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        merging = [format for format, options in self._options.items() if formats.merges(format, options)]
        apart = [format for format in self._options if format not in merging]

        def add(requests: list[TaskRequest]) -> list[str]:
            handles = planner.jobs.add_tasks(PACK, requests)
            planner.awaited += (split_parts.receipt for split_parts in handles)
            return [result_file(split_parts.stem) for split_parts in handles]

        for split, split_parts in by_split(parts).items():
            merged = planner.merged[split] = {}
            inputs, weight = (
                [name for one in split_parts for name in one.inputs],
                sum(one.weight for one in split_parts),
            )
            for format in merging:
                task = Task(
                    [one.pipeline for one in split_parts],
                    WriteShards(format, self._options[format], split, None, None, None, self._features),
                )
                (merged[format],) = add([TaskRequest(task, inputs, weight, None, (split, format))])
            results = {format: add([self._writing(one, format) for one in split_parts]) for format in apart}
            for number, one in enumerate(split_parts):
                shards = {format: results[format][number] for format in apart}
                result, place = (shards[apart[0]], 0) if apart else (merged[merging[0]], number)
                planner.results.append(PartResult(split, one.source, result, place, shards))
        return parts

    def _writing(self, part: Part, format: str) -> TaskRequest:
        """A cached npz shard is linked only if every stage since then declares that it keeps the ids."""
        loader, stages = part.pipeline.loader, part.pipeline.stages
        is_plain = format == "npz" and self.keeps_ids and all(stage.keeps_ids for stage in stages)
        unchanged = loader if is_plain and isinstance(loader, ReadCached) else None
        return part.into(
            WriteShards(format, self._options[format], part.split, part.name, part.identity, unchanged, self._features),
            format,
        )
