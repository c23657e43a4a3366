"""Runs a job's tasks in turn, and skips those that an earlier job has done."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from shardsmith.core import cleanup, serial
from shardsmith.core.errors import MEMORY_CURE, InputError, ShardsmithError, TransientError
from shardsmith.dataset import stamps
from shardsmith.engine import checksums
from shardsmith.engine.cache import Receipt
from shardsmith.engine.context import Context
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.specs import RunTasks
from shardsmith.engine.stage import Redo
from shardsmith.engine.tasks import Flow, Result, Task, result_file

_HandedOver = dict[str, list[pa.RecordBatch]]


def run(job: JobContext, spec: RunTasks) -> None:
    stems = {f"{job.rule}/{id}": task for id, task in spec.tasks.items()}
    if spec.redo:
        for stem in stems:
            job.path(result_file(stem)).unlink(missing_ok=True)
    receipt, shared, failure = Receipt(tasks=list(spec.tasks)), dict[str, Any](), None
    for stem, task in stems.items():
        if (result := _earlier_result(job, stem, task)) is None:
            job.checksums.require_inputs_of(task)
            followers = spec.followers.get(stem.partition("/")[2], {})
            handed_over: _HandedOver = {stem: []} if followers else {}
            try:
                result = _run_task(job, stem, task, shared, handed_over)
            except InputError as error:
                if not spec.keeps_going:
                    raise
                job.fail(str(failure := error))
                continue
            _save(job, stem, result)
            _run_followers(job, followers, shared, handed_over)
            handed_over.clear()  # The tasks' contexts refer to it until the garbage collector runs.
        receipt.cached |= result.receipt.cached | job.cache.stamps([result_file(stem), checksums.record_file(stem)])
        receipt.stamps |= result.receipt.stamps
    if failure:
        raise failure
    job.save(job.file(), receipt)


def _run_followers(job: JobContext, tasks: dict[str, Task], shared: dict[str, Any], handed_over: _HandedOver) -> None:
    """One that fails is left to its own job, which reports the error."""
    for stem, task in tasks.items():
        with suppress(ShardsmithError):
            if _earlier_result(job, stem, task) is None:
                _save(job, stem, _run_task(job, stem, task, shared, handed_over))


def _earlier_result(job: JobContext, stem: str, task: Task) -> Result | None:
    """A result that no longer serves is removed, so that no receipt vouches for the one that takes its place."""
    with suppress(FileNotFoundError, ValueError):
        if job.checksums.is_sound(result_file(stem)):
            result: Result = job.load(result_file(stem))
            if job.cache.holds(result.receipt):
                if task.sink.is_served_by(result.written, job):
                    return result
                cleanup.remove(map(job.path, [result_file(stem), *result.written.files]))
    return None


def _save(job: JobContext, stem: str, result: Result) -> None:
    """The result stands only as long as the notes that it names do, also those of the tasks before it."""
    notes, written = checksums.notes_in(serial.dumps(result.metrics)), result.written
    result.receipt.cached |= job.cache.stamps(notes)
    job.save(result_file(stem), result)
    task_notes = [name for name in notes if checksums.record_file(name) == checksums.record_file(stem)]
    hashed = {file["path"]: file["sha256"] for file in written.npz["files"]} if written.npz else None
    job.checksums.record([result_file(stem), *written.files, *task_notes], hashed)


def _run_task(job: JobContext, stem: str, task: Task, shared: dict[str, Any], handed_over: _HandedOver) -> Result:
    id = stem.rpartition("/")[2]
    flows = [
        Flow(pipeline, Context(job.output, job.cache.root, f"{id}.{number}", job.say, shared, handed_over=handed_over))
        for number, pipeline in enumerate(task.pipelines)
    ]
    try:
        written = task.sink.write(flows, stem, job)
    except MemoryError:
        if not (files := [file for flow in flows for file in flow.context.files_read]):
            raise
        raise TransientError(f"{files[-1]}: the job ran out of memory on this file. {MEMORY_CURE}") from None
    except Redo as redo:
        handed_over.get(stem, []).clear()
        pipelines = [
            replace(pipeline, stages=[redo.replacement if stage is redo.stage else stage for stage in pipeline.stages])
            for pipeline in task.pipelines
        ]
        return _run_task(job, stem, replace(task, pipelines=pipelines), shared, handed_over)
    receipt = Receipt(job.cache.stamps(written.files), stamps.of_shards(job.cache.storage, written.shards))
    return Result(written, [flow.context.metrics for flow in flows], receipt)
