"""The cached result of a costly step: which records are left, and the columns that it has changed or added.

The file is a series of Arrow streams. The first has only the schema, and each other has one block. A block may name
rows of the step's input. It then lacks the columns that are found there, and has only the `edits` of texts that are
mostly found there.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import blocks, serial, types
from shardsmith.core.column_names import ORIGIN
from shardsmith.core.errors import ShardsmithError
from shardsmith.engine import edits, families, part_reader, scores
from shardsmith.engine.context import DROPPED_SAMPLES, Context, InputBatch
from shardsmith.engine.drops import DropLog
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.metrics import Metrics
from shardsmith.engine.tasks import Flow, Pipeline, Result, Written, blocks_file, result_file

_INPUT_ROWS = b"input rows"
_EDITED = b"edited "
"""With a column's name, the key of the checksum of the texts to which its edits apply."""


def batches(
    given: Iterable[pa.RecordBatch], size: int, slice: int, slices: int, context: Context
) -> Iterator[pa.RecordBatch]:
    """Yield the batches of one slice, and note each in the context. A size of 0 leaves the blocks whole."""
    found: Iterable[InputBatch] = _cut(given, size)
    if slices > 1:
        found = list(found)
        found = found[len(found) * slice // slices : len(found) * (slice + 1) // slices]
    if slice:  # What became of the part before this step is on the first slice's account.
        context.metrics.clear_account()
        context.drops.clear()
    for context.input_batch in found:
        yield context.input_batch.block


def _cut(given: Iterable[pa.RecordBatch], size: int) -> Iterator[InputBatch]:
    first_row = 0
    for block in filter(len, given):
        count = min(len(block), max(1, round(block.nbytes / size))) if size else 1
        for start, stop in pairwise(len(block) * number // count for number in range(count + 1)):
            yield InputBatch(first_row + start, block[start:stop])
        first_row += len(block)


def write(flow: Flow, refers_to_input: bool, stem: str, job: JobContext) -> Written:
    origins = [np.zeros(0, np.uint32)]
    with job.draft(blocks_file(stem)) as draft, pa.OSFile(bytes(draft), "wb") as file:
        pa.ipc.new_stream(file, flow.schema).close()
        for block in flow.blocks():
            origins.append(blocks.origins(block).copy())
            if stem in flow.context.handed_over:
                flow.context.handed_over[stem].append(block)
            if refers_to_input and flow.context.input_batch:
                block = _without_unchanged(block, flow.context.input_batch)
            with pa.ipc.new_stream(file, block.schema) as writer:
                writer.write_batch(block)
    every = np.concatenate(origins)
    added = len(every) - int(np.count_nonzero(np.bincount(every)))
    flow.context.metrics.counts.added += added
    return Written([blocks_file(stem)], has_added_records=bool(added))


def _without_unchanged(block: pa.RecordBatch, batch: InputBatch) -> pa.RecordBatch:
    """A stage that holds records back gives some of an earlier batch. Such a block is kept whole."""
    if (before := _matching_rows(batch.block, blocks.origins(block))) is None:
        return block
    changes, notes = block, {_INPUT_ROWS: b"%d %d" % (batch.first_row, batch.first_row + len(batch.block))}
    for name in (name for name in block.schema.names if name != ORIGIN and name in before.schema.names):
        if _is_same(before[name], block[name]):
            changes = changes.drop_columns(name)
        elif (found := edits.between(before[name], block[name])) is not None:
            changes = blocks.with_column(changes, name, found)
            notes[_EDITED + name.encode()] = edits.checksum(before[name])
    if 2 * changes.nbytes >= block.nbytes:
        return block  # Reading the input again would cost more than the space is worth.
    return changes.replace_schema_metadata(notes)


def _is_same(old: pa.Array, new: pa.Array) -> bool:
    """Floats never count as the same, since Arrow takes 0.0 for -0.0."""
    if types.is_text(old.type) and types.is_text(new.type):
        return bool(old.cast(pa.large_string()).equals(new.cast(pa.large_string())))
    return not pa.types.is_floating(new.type) and bool(old.equals(new))


def _matching_rows(block: pa.RecordBatch, origins: NDArray[np.uint32]) -> pa.RecordBatch | None:
    """Return the rows that have these origins, or None if one is missing."""
    if np.array_equal(present := blocks.origins(block), origins):
        return block
    order = np.argsort(present, kind="stable")
    rows = order.take(present.searchsorted(origins, sorter=order), mode="clip")
    return blocks.take(block, rows) if np.array_equal(present[rows], origins) else None


def schema_of(cache: Path, stem: str) -> pa.Schema:
    with pa.OSFile(bytes(cache / blocks_file(stem))) as file:
        return pa.ipc.open_stream(file).schema


def read(stems: Sequence[str], input: Pipeline | None, context: Context) -> Iterator[pa.RecordBatch]:
    """The context has the metrics as soon as this returns."""
    results: list[Result] = [serial.loads((context.cache / result_file(stem)).read_bytes()) for stem in stems]
    context.metrics = _joined([result.metrics[0] for result in results])
    paths = [context.cache / blocks_file(stem) for stem in stems]
    stream: Iterator[pa.RecordBatch] = (block for path in paths for block in _stored(pa.OSFile(bytes(path))))
    if stems[0] in context.handed_over:
        stream = iter(context.handed_over[stems[0]])
    elif input:
        stream = _completed(stream, schema_of(context.cache, stems[0]), _Input(input, context))
    if any(result.written.has_added_records for result in results):
        if context.metrics.dropped_before_adding is None:
            context.metrics.dropped_before_adding = dict(context.metrics.counts.dropped)
        mapped = (block for path in paths for block in _stored(pa.memory_map(str(path))))
        first = families.register(np.concatenate([blocks.origins(block).copy() for block in mapped]), context)
        stream = families.renumbered(stream, first)
    context.locate = part_reader.saved_locator(context)
    return stream


def _stored(file: pa.NativeFile) -> Iterator[pa.RecordBatch]:
    with file:
        while file.tell() < file.size():
            yield from pa.ipc.open_stream(file)


def _joined(slices: list[Metrics]) -> Metrics:
    whole = slices[0]
    for metrics in slices[1:]:
        whole.counts.add(metrics.counts)
        whole.drop_files += metrics.drop_files
        scores.merge(whole.scores, metrics.scores)
        whole.lost_domains = dict(Counter(whole.lost_domains) + Counter(metrics.lost_domains))
        whole.dropped_with_url = dict(Counter(whole.dropped_with_url) + Counter(metrics.dropped_with_url))
        whole.thresholds |= metrics.thresholds
        for reason, samples in metrics.dropped.items():
            whole.dropped[reason] = [*whole.dropped.get(reason, ()), *samples][:DROPPED_SAMPLES]
        if whole.part and metrics.part and not metrics.part.origins_file:
            whole.part.origins_file = None
    return whole


class _Input:
    """The records that the step was given, read once more. They have been counted, so their metrics are let go."""

    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        self._pipeline = pipeline
        self._context = replace(context, name=f"{context.name}.input", metrics=Metrics(), drops=DropLog())
        self._blocks: Iterator[pa.RecordBatch] | None = None
        self._held, self._first_row = deque[pa.RecordBatch](), 0

    def rows(self, start: int, stop: int) -> pa.RecordBatch | None:
        """`start` must not go back from call to call. Returns None if the input ends too early."""
        self._blocks = self._blocks or self._pipeline.blocks(self._context)
        while True:
            while self._held and self._first_row + len(self._held[0]) <= start:
                self._first_row += len(self._held.popleft())
            if self._first_row + sum(map(len, self._held)) >= stop:
                return blocks.joined(list(self._held))[start - self._first_row : stop - self._first_row]
            if (block := next(self._blocks, None)) is None:
                return None
            self._held.append(block)

    def finish(self) -> None:
        """A reader checks at its end that its files have not changed."""
        deque(self._blocks or (), maxlen=0)


def _completed(stored: Iterable[pa.RecordBatch], schema: pa.Schema, input: _Input) -> Iterator[pa.RecordBatch]:
    for block in stored:
        if rows := (block.schema.metadata or {}).get(_INPUT_ROWS):
            batch = input.rows(*map(int, rows.split()))
            if batch is None or (block := _with_input(block, batch, schema)) is None:
                input.finish()
                raise ShardsmithError(
                    "The records before a costly step are no longer those that it was given. A plugin's step that "
                    "does not always give the same records needs `is_costly = True`."
                )
        yield block
    input.finish()


def _with_input(changes: pa.RecordBatch, batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch | None:
    """Return the whole block, or None if `batch` is not what the step was given."""
    if (before := _matching_rows(batch, blocks.origins(changes))) is None:
        return None
    columns = []
    for name, type in zip(schema.names, schema.types, strict=True):
        column = (changes if name in changes.schema.names else before)[name]
        if checksum := changes.schema.metadata.get(_EDITED + name.encode()):
            if checksum != edits.checksum(before[name]):
                return None
            column = edits.applied(before[name], column)
        columns.append(_typed(column, type))
    return pa.record_batch(columns, schema=schema)


def _typed(array: pa.Array, type: pa.DataType) -> pa.Array:
    """A cast would import `pyarrow.compute` even where it changes nothing."""
    return array if array.type == type else array.cast(type)
