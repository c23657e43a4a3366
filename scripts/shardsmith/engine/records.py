"""The records of one source while the steps are checked: what is read of them, and the stages so far. Cheap to import.

Nothing here looks at a file until a step asks for the schema or a sample, so the usual run is planned without Arrow.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from shardsmith.core.column_names import TEXT
from shardsmith.core.errors import FieldError, ShardsmithError
from shardsmith.engine.content import Content
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.selection import FieldSelection
from shardsmith.engine.stage import RemoveColumns, Stage
from shardsmith.sources.base import PATH, Reading

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.cache import Cache
    from shardsmith.engine.probing import Probe
    from shardsmith.engine.step import Step
    from shardsmith.pipeline.config import Config


@dataclass
class StepStages:
    """The stages that one step has added for one source."""

    before: list[Stage] = field(default_factory=list)
    """Those that give it what it has declared, such as the text."""
    stages: list[Stage] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """The fields that it reads."""
    text_paths: list[str] = field(default_factory=list)
    """The fields that the text was made of just before it."""


class Unplanned(Stage):
    """Stands for stages that are known only once there are jobs, while the steps after them are checked."""

    def apply(self, blocks: Iterable[pa.RecordBatch], context: object) -> Iterator[pa.RecordBatch]:
        raise TypeError(f"{self} was left in a pipeline")


class Run(NamedTuple):
    """What every step may look at while it is checked. Nothing is written to the cache then."""

    config: Config
    cache: Cache


class _Documents(NamedTuple):
    path: str
    otherwise: Callable[[], Stage]
    step: StepStages


class Records:
    def __init__(self, sets: Sequence[FileSet], content: Content, steps: Sequence[Step], run: Run) -> None:
        """`sets` are the source's splits, and `steps` all that will apply to it."""
        self.sets, self.content, self.steps, self.run = sets, content, steps, run
        self.files = min(
            sets, key=lambda file_set: (not any(file.size for file in file_set.files), file_set.split != "train")
        )
        """The split that is looked at. Test splits often lack labels."""
        self.name = self.files.source
        self.stand_in: Records | None = None
        """The source whose fields these records are taken to have if their own files are empty."""
        self.selection = FieldSelection()
        self.selection.add(self.files.kind.always_read if self.files.kind else ())
        self.by_step: list[StepStages] = []
        self.text_columns: list[str] = []
        self.is_stored = False
        """Whether the records have been tokenized, or cut down to the columns that are stored."""
        self.features: dict[str, Any] = {}
        """Those of the stored columns, as `core/features.py` has them."""
        self.needs_whole_documents = False
        """Unless a step sets this, the readers may give a very large document in pieces."""
        self.reading = self.files.reading
        self.read_schema: str | None = None
        """Once `finish` is called: how the files are read, and the schema of that unless they give documents."""
        self._documents: _Documents | None = None

    # What a step asks

    @property
    def step(self) -> Step:
        """The step that is being checked."""
        return self.steps[len(self.by_step) - 1]

    @property
    def later_steps(self) -> Sequence[Step]:
        return self.steps[len(self.by_step) :]

    @property
    def has_records(self) -> bool:
        return any(file.size for file in self.files.files)

    @property
    def reads_documents(self) -> bool:
        """Whether the readers can give the text themselves, as far as the steps so far are concerned."""
        needs_fields = self.selection.paths or self.selection.is_everything or self.needs_whole_documents
        return bool(self._documents and not needs_fields)

    @property
    def stages(self) -> list[Stage]:
        return [stage for added in self.by_step for stage in (*added.before, *added.stages)]

    @cached_property
    def probe(self) -> Probe:
        from shardsmith.engine.probing import Probe

        if self.stand_in and not self.has_records:
            return self.stand_in.probe
        return Probe(self.files, self.sets, self.run.cache)

    @property
    def schema(self) -> pa.Schema:
        """The schema at this point, with all fields of the input that no stage has removed."""
        from shardsmith.engine import probing

        self._read_as_fields()
        fields = self.selection.exact[1] if self.selection.exact else self.probe.fields
        return probing.output_schema(self.stages, probing.with_origin(fields))

    def default_columns(self) -> list[str]:
        """Return the fields at this point that are written if the config names none."""
        from shardsmith.core.blocks import visible

        given = {name for step in self.steps[: len(self.by_step)] for name in step.gives}
        return [name for name in visible(self.schema) if name in given or name not in self.probe.implicit_fields]

    def final_schema(self) -> pa.Schema:
        """Return the schema after the last step. Where the readers give documents, no file is looked at for it."""
        from shardsmith.engine import probing

        return probing.output_schema(self.stages, probing.DOCUMENTS) if self.reads_documents else self.schema

    def sample(self, is_for_types: bool = False) -> pa.RecordBatch:
        """Return some of the first records, as the stages so far leave them. No corpus step has judged them.

        With `is_for_types`, the user's costly code is not run on many records in search of some that pass a later cut.
        If none of the first passes, the sample has records that the cut drops.
        """
        self._read_as_fields()
        stages = list(takewhile(lambda stage: not isinstance(stage, Unplanned), self.stages))
        selection = self.selection if self.is_stored else replace(self.selection, is_everything=True)
        reading, schema = self._reading(selection)
        cheap, costly = stages[: self._cheap_stage_count()], stages[self._cheap_stage_count() :]
        if is_for_types and any(stage.only_drops for stage in costly):
            from shardsmith.engine.probing import FirstRecords

            if len(sample := self.probe.sample(reading, schema, [*cheap, FirstRecords(), *costly])):
                return sample
            stages = [*cheap, *(stage for stage in costly if not stage.only_drops)]
        return self.probe.sample(reading, schema, stages)

    def _cheap_stage_count(self) -> int:
        """Return how many stages come before the first costly step that runs the user's code."""
        count = 0
        for step, added in zip(self.steps, self.by_step, strict=False):
            if step.resources.declared or (step.rule and step.rule.runs_users_code):
                break
            count += len(added.before) + len(added.stages)
        return count

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """Name the key and the file in an error about a field."""
        try:
            yield
        except FieldError as error:
            raise ShardsmithError(f"`{key}`, for {self.probe.file}: {error}.") from None

    # What a step adds

    def add(self, *stages: Stage) -> None:
        self.by_step[-1].stages += stages

    def prepare(self, *stages: Stage) -> None:
        """Add stages that come before the step's own, and before its jobs."""
        self.by_step[-1].before += stages

    def read_for_text(self, paths: Sequence[str], required: Sequence[str], key: str) -> None:
        """Have these fields read. They are dropped once the text is made, unless a later step reads them."""
        self.by_step[-1].text_paths += paths
        self.selection.add(paths, required)
        self.selection.key = key

    def read_documents(self, path: str, otherwise: Callable[[], Stage]) -> None:
        """Let the readers give the text of one field themselves, which is much faster, if no more is needed.

        Once a step needs more, `otherwise` gives the stage that makes the text from the fields.
        """
        self._documents = _Documents(path, otherwise, self.by_step[-1])

    def require_texts(self) -> list[str]:
        self.text_columns = self.text_columns or self.content.add_texts(self)
        return self.text_columns

    def without_texts(self, *prefixes: str) -> list[Stage]:
        """Return the stages that remove the text, and our other columns with these prefixes. The caller adds them."""
        had_texts, self.text_columns = bool(self.text_columns), []
        return [RemoveColumns(prefixes=[TEXT, *prefixes])] if had_texts else []

    # What the planner calls

    def begin_step(self) -> None:
        """Give the next step what it has declared."""
        self.by_step.append(StepStages())
        step = self.step
        with self.blaming(step.name):
            if step.rewrites_records:
                self.content.before_rewriting(self)
                self.selection.is_everything = True
            if step.reads_text and not self.require_texts():
                from shardsmith.engine.fields import present

                raise FieldError(f"it needs a text, and there is none; {present(self.schema)}. Name one in `text`")
            if step.compares_records and not self.is_stored:
                self.content.before_comparing(self)
            for path in step.fields:
                from shardsmith.engine.fields import type_of

                type_of(self.schema, path)

    def end_step(self) -> None:
        step = self.step
        self.by_step[-1].paths += step.fields
        self.selection.add(step.fields)
        if step.gives:
            from shardsmith.engine.scores import noting

            self.add(*noting(step.name, step.gives))
        if step.edits_text:
            self.add(*self.content.storing_edits(self))
        if step.rule:
            self.add(*self.content.before_caching(self))

    def finish(self) -> None:
        """Settle how the records are read, now that all steps have said what they need."""
        if self._documents and self.reads_documents:
            self.reading = replace(self.reading, text=self._documents.path)
            return
        from shardsmith.core import schemas

        self._read_as_fields()
        self.reading, schema = self._reading(self.selection)
        self.read_schema = schemas.encode(schema)
        if self.files.data_set:
            self.reading = replace(self.reading, columns=self._stored_columns())
        needed, is_all_needed = set[str](), False
        for step, added in zip(self.steps[::-1], self.by_step[::-1], strict=True):
            needed |= {path.partition(".")[0] for path in added.paths}
            is_all_needed |= step.rewrites_records
            spent = [path for path in dict.fromkeys(added.text_paths) if path.partition(".")[0] not in needed]
            added.before += [RemoveColumns(spent)] if spent and not is_all_needed else []
            needed |= {path.partition(".")[0] for path in added.text_paths}

    def _stored_columns(self) -> dict[str, str] | None:
        """Return the columns of a data set that the steps read. None for all, as where it holds ids."""
        selection, data = self.selection, self.files.data_set
        if not data or data.tokenizer or selection.is_everything or selection.exact:
            return None
        paths = [f"{path}." for path in (*selection.paths, *selection.json_paths)]
        return {name: name for name in self.probe.fields.names if any(path.startswith(f"{name}.") for path in paths)}

    def _read_as_fields(self) -> None:
        if self._documents:
            (path, otherwise, step), self._documents = self._documents, None
            step.before.insert(0, otherwise())
            step.text_paths.append(path)
            self.selection.paths = {path: True} | self.selection.paths | {path: True}

    def _reading(self, selection: FieldSelection) -> tuple[Reading, pa.Schema]:
        if selection.exact:
            reading, schema = replace(self.files.reading, columns=selection.exact[0]), selection.exact[1]
        elif self.files.data_set:
            return self.files.reading, self.probe.fields
        else:
            reading, schema = selection.reading(self.files.reading, self.probe.fields)
        return replace(reading, root=self.files.root if PATH in (reading.columns or {}).values() else None), schema


def check(step: Step, sources: Sequence[Records]) -> None:
    """Check the next step of these sources."""
    for records in sources:
        records.begin_step()
    step.check(sources)
    for records in sources:
        records.end_step()
