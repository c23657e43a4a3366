"""Plans the tasks of a costly step, and names their results for the steps after it. Cheap to import.

The step gets a part's records in batches whose size depends on the part alone. Where there are more cores than parts,
a part is shared among several tasks, each with a slice of its batches. Later tasks know the result by the id that the
whole part would have, so nothing after the step depends on the number of slices.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from shardsmith.engine.jobs import Jobs, TaskRequest, task_id
from shardsmith.engine.parts import Part
from shardsmith.engine.resources import Resources
from shardsmith.engine.rules import Rule
from shardsmith.engine.stage import Stage
from shardsmith.engine.tasks import Flow, Loader, Pipeline, Sink, Written, result_file

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext

_BATCHES_PER_PART = 128
_MOST_SLICES = 64
_SMALLEST_BATCH, _SMALLEST_BATCH_OF_OURS = 1 << 14, 1 << 23
"""In bytes. A user's code may be very slow, while our own steps gain nothing from sharing out a few megabytes."""
_SMALL_INPUT = 32_000_000
"""So many bytes are read again in no time, so several parts may be sliced finely enough to fill all cores evenly."""
_LARGEST_SLICED = 512_000_000
"""A slice's task holds the whole part in memory until it knows its own share."""
_SHARED_DIGITS = 16
"""A slice's id has these digits of the whole part's id, and then two each for its number and the count of slices."""


@dataclass(frozen=True)
class Batches(Stage):
    """Cuts the blocks into batches of about `size` bytes, and passes on one of `slices` stretches of them."""

    size: int
    slice: int = 0
    slices: int = 1

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.engine import changes

        return changes.batches(blocks, self.size, self.slice, self.slices, context)


@dataclass(frozen=True)
class CacheChanges(Sink):
    """Keeps what the stages after `Batches` have made of the records."""

    refers_to_input: bool = field(compare=False)
    """Whether unchanged columns are left out, since the step's input can be read again at little cost."""

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.engine import changes

        (flow,) = flows
        return changes.write(flow, self.refers_to_input, stem, job)


@dataclass(frozen=True)
class ReadChanged(Loader):
    """The records as a costly step has left them. The metrics of its tasks carry on."""

    id: str
    """The id of the task that would take the whole part."""
    stems: list[str] = field(compare=False)
    """The stems of the tasks that took the part's slices."""
    input: Pipeline | None = field(compare=False)
    """Gives the columns that the step did not change, if they were left out."""

    @property
    def leader(self) -> str | None:
        return self.stems[0] if self.input and len(self.stems) == 1 else None

    def schema(self, context: Context) -> pa.Schema:
        from shardsmith.engine import changes

        return changes.schema_of(context.cache, self.stems[0])

    def blocks(self, context: Context) -> Iterator[pa.RecordBatch]:
        from shardsmith.engine import changes

        return changes.read(self.stems, self.input, context)


def cached(jobs: Jobs, rule: Rule, parts: Sequence[Part], stages: Sequence[Sequence[Stage]]) -> list[Part]:
    """Return the parts as their `stages` leave them, from tasks that run those stages once for all that need them."""
    sizes = [_batch_size(rule, part) for part in parts]
    ids = [task_id(rule, _request(*whole, 0, 1).task) for whole in zip(parts, stages, sizes, strict=True)]
    counts = _slice_counts(jobs, rule, parts, sizes, ids)

    # Every slice reads the whole part, so one that is costly to read is stored first.
    parts = list(parts)
    slow = [number for number, part in enumerate(parts) if counts[number] > 1 and not _is_quick(part)]
    with jobs.asking_for(Resources()):
        stored = _cached(jobs, rule, [(parts[number], (), 0, None, 1) for number in slow])
    for number, part in zip(slow, stored, strict=True):
        parts[number] = part
    return _cached(jobs, rule, list(zip(parts, stages, sizes, ids, counts, strict=True)))


def _cached(jobs: Jobs, rule: Rule, work: Sequence[tuple[Part, Sequence[Stage], int, str | None, int]]) -> list[Part]:
    """Each item has a part, its stages, the size of its batches, the id of the whole, and the count of slices."""
    requests = [
        _request(part, stages, size, number, count)._replace(id=id and _slice_id(id, number, count))
        for part, stages, size, id, count in work
        for number in range(count)
    ]
    handles, found = iter(jobs.add_tasks(rule, requests)), []
    for part, _, _, id, count in work:
        stems, receipts = zip(*(next(handles) for _ in range(count)), strict=True)
        is_quick = _is_quick(part)
        loader = ReadChanged(id or stems[0], list(stems), part.pipeline if is_quick else None)
        inputs = list(dict.fromkeys([*receipts, *part.inputs * is_quick]))
        found.append(replace(part, pipeline=Pipeline(loader), inputs=inputs, stream=None, is_quick_to_load=True))
    return found


def _request(part: Part, stages: Sequence[Stage], size: int, number: int, count: int) -> TaskRequest:
    request = part.then(Batches(size, number, count), *stages).into(CacheChanges(_is_quick(part)))
    return request._replace(weight=part.weight // count)


def _is_quick(part: Part) -> bool:
    return part.is_quick_to_load and not any(stage.is_slow for stage in part.pipeline.stages)


def _batch_size(rule: Rule, part: Part) -> int:
    """A power of two, so that a slightly different estimate of the part's weight redoes nothing."""
    smallest = _SMALLEST_BATCH if rule.runs_users_code else _SMALLEST_BATCH_OF_OURS
    return max(smallest, 1 << (part.weight // _BATCHES_PER_PART).bit_length())


def _slice_id(whole: str, number: int, count: int) -> str:
    return whole if count == 1 else f"{whole[:_SHARED_DIGITS]}{number:02x}{count:02x}"


def _slice_counts(jobs: Jobs, rule: Rule, parts: Sequence[Part], sizes: list[int], ids: list[str]) -> list[int]:
    """A part on which an earlier run has worked keeps its slices, so that no result is lost."""
    names = jobs.cache.names_in(rule.name)
    earlier = {name[:_SHARED_DIGITS]: name[_SHARED_DIGITS + 2 : 20] for name in sorted(names) if name.endswith(".json")}
    weights = [part.weight for part, id in zip(parts, ids, strict=True) if id[:_SHARED_DIGITS] not in earlier]
    total = sum(weights) or 1
    shares = jobs.parallel_jobs
    if shares > 1 and len(weights) > 1 and total <= _SMALL_INPUT:
        shares *= 4

    def count(part: Part, size: int, id: str) -> int:
        if digits := earlier.get(id[:_SHARED_DIGITS]):
            return 1 if result_file(id) in names else int(digits, 16)
        if part.weight > _LARGEST_SLICED:
            return 1
        return max(1, min(shares * part.weight // total, part.weight // size, _MOST_SLICES))

    return list(map(count, parts, sizes, ids))
