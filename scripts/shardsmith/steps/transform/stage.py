"""`transform`: the user's own function, from an Arrow record batch to one."""

import hashlib
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays, blocks, schemas, serial
from shardsmith.core.column_names import ORIGIN
from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.sources import columns
from shardsmith.steps.transform import dependencies
from shardsmith.steps.transform.dependencies import Recorder

_ONLY_FILTER = "A transform may drop records and change them, but not add any"
_LOST_ORIGINS = (
    f"The transform drops records and leaves out the column `{ORIGIN}`, so the files and lines of its records are "
    "not known. To keep them, return that column with the rest."
)


@dataclass(frozen=True)
class Transform(Stage):
    file: str
    function: str
    sha256: str
    """Of the file."""
    columns: str
    """The schema of what it returned when it was probed, from `schemas.encode`. All its blocks are cast to that."""
    revision: str = ""
    """Changes when a file that it imports or reads does."""

    @classmethod
    def probed(cls, name: str, sample: pa.RecordBatch, file: str) -> "Transform":
        """`name` is like tidy.py:clean, and `sample` has a few records of the input `file`."""
        path, _, function = name.rpartition(":")
        draft = cls(path, function, hashlib.sha256(_source(path)).hexdigest(), "")
        result = draft._call(draft._load(None), sample, file, None)
        plain = [(own, columns.plain_type(result[own].type)) for own in blocks.visible(result.schema)]
        if not plain:  # as when a batch is built from an empty list of rows
            plain = [(own, sample[own].type) for own in blocks.visible(sample.schema)]
        return cls(path, function, draft.sha256, schemas.encode(pa.schema(plain)))

    def up_to_date(self, cache: Path) -> "Transform":
        """Return the stage with the revision under which cached results may be used."""
        return replace(self, revision=dependencies.revision(self._fingerprint, cache))

    @property
    def _fingerprint(self) -> str:
        return serial.fingerprint(replace(self, revision=""))

    @property
    def name(self) -> str:
        return f"{self.file}:{self.function}"

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        return pa.schema([*schemas.decode(self.columns), *map(given.field, blocks.hidden(given))])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        recorder: Recorder | None = context.shared.setdefault("recorder", Recorder()) if context.name else None
        function, lost_origins = self._load(recorder), False
        for block in filter(len, given):
            before = blocks.origins(block)
            file = " to ".join(dict.fromkeys(context.locate(int(origin))[0] for origin in before[[0, -1]]))
            result = self._call(function, block, file, recorder)
            if len(result) > len(block):
                raise self._error(file, f"returned {len(result):,} records for {len(block):,}", _ONLY_FILTER)
            if ORIGIN in result.schema.names or len(result) in (0, len(block)):
                origins = self._origins(result, before, file)
                context.count_dropped(block, ~np.isin(before, origins), "transform")
            else:
                origins, lost_origins = before[: len(result)], True
                context.metrics.counts.dropped["transform"] += len(block) - len(result)
            if len(result):
                ours = blocks.take(block.select(blocks.hidden(block.schema)), before.searchsorted(origins))
                yield pa.record_batch(
                    [*self._conformed(result, file), *ours.columns], schema=self.schema(block.schema, context)
                )
        if recorder:
            record = recorder.record(self._fingerprint, self.revision, context.output)
            if record.states or record.written or record.revision:
                context.save(dependencies.FOLDER, serial.dumps(record).encode())
        if lost_origins and context.metrics.part:
            context.metrics.part.origins_file = None
            context.say(_LOST_ORIGINS)

    def _origins(self, result: pa.RecordBatch, before: Any, file: str) -> Any:
        """A result without the column has all of the records, in their order, or none."""
        if ORIGIN not in result.schema.names or not len(result):
            return before[: len(result)]
        column = result[ORIGIN]
        if pa.types.is_integer(column.type) and not column.null_count:
            origins = arrays.numbers(column)
            if len(np.unique(origins)) < len(origins):
                raise self._error(file, "returned a record twice", _ONLY_FILTER)
            if np.isin(origins, before).all():
                return origins.astype(before.dtype)
        raise self._error(file, f"changed the column `{ORIGIN}`", "Leave that column as it is")

    def _conformed(self, result: pa.RecordBatch, file: str) -> Iterator[pa.Array]:
        wanted, cure = schemas.decode(self.columns), "Return the same columns, with the same types, for every batch"
        if sorted(found := blocks.visible(result.schema)) != sorted(wanted.names):
            problem = f"returned the columns {', '.join(found)}, but for the first records {', '.join(wanted.names)}"
            raise self._error(file, problem, cure)
        for field in wanted:
            array = result[field.name]
            problem = f"returned `{field.name}` as {array.type}, but for the first records as {field.type}"
            if not columns.may_cast(columns.plain_type(array.type), field.type):
                raise self._error(file, problem, f"{cure}, as with `pa.array(values, type)`")
            try:
                array.validate(full=True)
                yield array.cast(field.type)
            except pa.ArrowException as error:
                raise self._error(file, f"{problem} ({error})", cure) from None

    def _load(self, recorder: Recorder | None) -> Callable[[pa.RecordBatch], Any]:
        """Runs the file as a module. Like a script, it can import the modules that lie beside it."""
        source, path = _source(self.file), Path(self.file).expanduser().absolute()
        if hashlib.sha256(source).hexdigest() != self.sha256:
            raise InputError(self.file, "was changed during the run", "Run again")
        module = ModuleType(f"shardsmith_transform_{self.sha256[:12]}")
        module.__file__, sys.modules[module.__name__] = str(path), module
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        with self._users_code("could not be loaded", recorder):
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        if recorder:
            recorder.add_named_files(module)
        if not callable(function := getattr(module, self.function, None)):
            own = [name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
            problem = f"has no function `{self.function}`; it defines {', '.join(own) or 'none'}"
            raise InputError(self.file, problem, "Name one after the colon in `transform`")
        return function  # type: ignore[no-any-return]

    def _call(
        self, function: Callable[[pa.RecordBatch], Any], block: pa.RecordBatch, file: str, recorder: Recorder | None
    ) -> pa.RecordBatch:
        with self._users_code(f"failed on records of {file}", recorder):
            result = function(block.select([*blocks.visible(block.schema), ORIGIN]))
        if isinstance(result, pa.Table):
            result = pa.record_batch([column.combine_chunks() for column in result.columns], schema=result.schema)
        if not isinstance(result, pa.RecordBatch):
            raise self._error(file, f"returned a {type(result).__name__}", "Return a pyarrow.RecordBatch")
        if len(set(names := result.schema.names)) < len(names):
            raise self._error(file, "returned two columns of one name", "Replace a column with `set_column`")
        return result

    @contextmanager
    def _users_code(self, what: str, recorder: Recorder | None) -> Iterator[None]:
        """The traceback starts at the user's own frame."""
        try:
            with recorder.watching() if recorder else nullcontext():
                yield
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            frames = error.__traceback__
            while frames and frames.tb_frame.f_code.co_filename == __file__:
                frames = frames.tb_next
            shown = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
            summary = traceback.format_exception_only(error)[-1].strip()
            raise ShardsmithError(f"In your code:\n{shown}\nYour transform {self.name} {what}: {summary}") from None

    def _error(self, file: str, problem: str, cure: str) -> InputError:
        return InputError(file, f"your transform {self.name} {problem}", cure)


def _source(file: str) -> bytes:
    try:
        return Path(file).expanduser().read_bytes()
    except OSError as error:
        raise InputError(file, f"cannot be read ({error.strerror})", "Check the path in `transform`") from None
