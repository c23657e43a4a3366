"""`transform`: the user's own code, from an Arrow record batch to one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, blocks, schemas, serial, types
from shardsmith.core.column_names import ORIGIN
from shardsmith.core.errors import InputError
from shardsmith.engine.cache import forget_trials
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.sources import columns
from shardsmith.steps.transform import dependencies
from shardsmith.steps.transform.code import Code, Runner
from shardsmith.steps.transform.trials import Trials

_LOST_ORIGINS = (
    f"The transform drops records and leaves out the column `{ORIGIN}`, so the files and lines of its records are "
    "not known. To keep them, return that column with the rest."
)


@dataclass(frozen=True)
class Transform(Stage):
    code: Code
    revision: str
    """Changes when a file that the code imports or reads does."""
    columns: str
    """The schema that all its results are cast to, from `schemas.encode`."""
    is_declared: bool = False
    """Whether the config's `adds` has given the columns, and not a trial on the first records."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        return pa.schema([*schemas.decode(self.columns), *map(given.field, blocks.hidden(given))])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        if context.planning:
            yield from self._results(given, Trials(self.code, self.revision, context.planning), context)
            return
        key = serial.fingerprint(self.code)
        runner: Runner = context.shared.setdefault(key, Runner(self.code))
        try:
            yield from self._results(given, runner, context)
        except InputError:  # Something that we cannot see may have changed the columns since they were tried.
            forget_trials(context.cache)
            raise
        record = runner.recorder.record(key, self.revision, context.output)
        if record.states or record.written or record.revision:
            context.save(dependencies.FOLDER, serial.dumps(record).encode())

    def _results(
        self, given: Iterable[pa.RecordBatch], call: Callable[[pa.RecordBatch, str], pa.RecordBatch], context: Context
    ) -> Iterator[pa.RecordBatch]:
        lost_origins = False
        for block in filter(len, given):
            before = blocks.origins(block)
            file = " to ".join(dict.fromkeys(context.locate(int(origin))[0] for origin in before[[0, -1]]))
            result = call(as_given(block), file)
            if ORIGIN in result.schema.names and len(result):
                rows = self._parent_rows(result[ORIGIN], before, file)
            elif len(result) <= len(block):
                rows = np.arange(len(result))
            else:
                problem = f"returned {len(result):,} records for {len(block):,}, without the column `{ORIGIN}`"
                raise self.code.error(file, problem, "Give each record its parent's value of that column")
            if ORIGIN in result.schema.names or len(result) in (0, len(block)):
                context.count_dropped(block, np.bincount(rows, minlength=len(block)) == 0, "transform")
            else:
                lost_origins = True
                context.metrics.counts.dropped["transform"] += len(block) - len(result)
            if len(result):
                ours = blocks.take(block.select(blocks.hidden(block.schema)), rows)
                yield pa.record_batch(
                    [*self._conformed(result, file), *ours.columns], schema=self.schema(block.schema, context)
                )
        if lost_origins and context.metrics.part:
            context.metrics.part.origins_file = None
            context.say(_LOST_ORIGINS)

    def _parent_rows(self, column: pa.Array, before: NDArray[np.uint32], file: str) -> NDArray[np.intp]:
        """Return for each returned origin its row in the batch. An earlier transform may have reordered those."""
        if pa.types.is_integer(column.type) and not column.null_count:
            origins, order = arrays.numbers(column), np.argsort(before, kind="stable")
            rows = order.take(before.searchsorted(origins, sorter=order), mode="clip")
            if np.array_equal(before[rows], origins):
                return rows
        raise self.code.error(file, f"changed the column `{ORIGIN}`", "Leave that column as it is")

    def _conformed(self, result: pa.RecordBatch, file: str) -> Iterator[pa.Array]:
        wanted, cure = schemas.decode(self.columns), "Return the same columns, with the same types, for every batch"
        expected = "but for the first records"
        if self.is_declared:
            expected, cure = "but its input and `adds` give", "Change `adds`, or return what it says"
        if sorted(found := blocks.visible(result.schema)) != sorted(wanted.names):
            problem = f"returned the columns {', '.join(found)}, {expected} {', '.join(wanted.names)}"
            raise self.code.error(file, problem, cure)
        for field in wanted:
            array = result[field.name]
            problem = f"returned `{field.name}` as {array.type}, {expected} {'it ' * self.is_declared}as {field.type}"
            is_rounded = self.is_declared and _holds_floats(array.type) and _holds_floats(field.type)
            if not (is_rounded or columns.may_cast(columns.plain_type(array.type), field.type)):
                raise self.code.error(file, problem, f"{cure}, as with `pa.array(values, type)`")
            try:
                array.validate(full=True)
                yield array.cast(field.type)
            except pa.ArrowException as error:
                raise self.code.error(file, f"{problem} ({error})", cure) from None


def _holds_floats(type: pa.DataType) -> bool:
    return _holds_floats(type.value_type) if types.is_list(type) else pa.types.is_floating(type)


def as_given(block: pa.RecordBatch) -> pa.RecordBatch:
    """Return the columns that the user's code gets."""
    return block.select([*blocks.visible(block.schema), ORIGIN])
