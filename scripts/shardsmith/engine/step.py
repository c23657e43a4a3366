"""What a step is. Cheap to import."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, ClassVar

from shardsmith.core.errors import ShardsmithError
from shardsmith.engine import costly
from shardsmith.engine.checked_step import CheckedStep
from shardsmith.engine.resources import Resources
from shardsmith.engine.rules import PROCESS, Rule
from shardsmith.engine.stage import Stage

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext
    from shardsmith.engine.jobs import Jobs
    from shardsmith.engine.parts import Part
    from shardsmith.engine.records import Records
    from shardsmith.engine.specs import PartResult
    from shardsmith.report.report import Report
    from shardsmith.steps.publish.publication import Publication


class Wait(IntEnum):
    """How long a step that only drops records may be put off, if no other kind of step follows it.

    Its verdicts are then applied to the cached ids, so that changing it tokenizes nothing again.
    """

    NOT = 0
    FOR_TOKENIZING = 1
    FOR_LENGTH_LIMIT = 2
    """A step that keeps one of several copies must not keep one that `max_length` then drops."""


class Step:
    """One step of a run. The planner first has every step `check` its sources, and later `plan` their parts.

    The attributes declare what the step needs and does. Their defaults are the safe ones.
    """

    name = ""
    """What the config calls it."""
    rule: Rule | None = None
    """Set for a costly step. Its result is then cached, by jobs of this rule."""
    resources = Resources()
    """What each of its jobs needs. A record step that declares any is costly. It may be a field of the dataclass."""
    reads_text = False
    """Whether its blocks must have the text, as the columns that `Records.text_columns` names."""
    compares_records = False
    """Whether it asks for `Part.with_texts`. Records without a text are then compared by all their columns."""
    edits_text = False
    rewrites_records = False
    """Whether it takes all fields and may change any. The text is then made anew after it."""
    adds_records: ClassVar[bool] = False
    """Whether it may give several records for one, each with that one's origin. A record step is then costly."""
    follows: ClassVar[Sequence[str]] = ()
    """The names of the steps that stay in front of it, if it is added as the `first_step` of a source's kind."""
    waits = Wait.NOT
    takes_pending_verdicts = False
    keeps_ids = False
    """Whether every record passes with its ids as they are."""
    is_light = False
    """Whether it is planned without NumPy and Arrow, and gives no column that a format might refuse."""

    @classmethod
    def parse(cls, given: Any) -> Step:
        """Return the step for what follows its name in the config. Raises ValueError.

        The fields of a dataclass are its settings. A value that is no mapping is for the first of them.
        """
        from shardsmith.engine.settings import dataclass_from

        return dataclass_from(cls, given)

    @property
    def fields(self) -> Sequence[str]:
        """The dotted paths of the fields that it reads."""
        return ()

    @property
    def input_paths(self) -> Sequence[str]:
        """The files, folders and globs that it reads. If a host workflow's rule makes one, planning waits for it."""
        return ()

    @property
    def gives(self) -> Mapping[str, pa.DataType]:
        """The columns that it adds or replaces."""
        return {}

    @property
    def reasons(self) -> Sequence[str]:
        """The reasons for which it drops records, by which the report puts their counts in order."""
        return [self.name]

    def describe(self) -> str | None:
        """Return the step with its settings, for the dry run. None if it does nothing in this run."""
        settings: Mapping[str, Any] = dataclasses.asdict(self) if dataclasses.is_dataclass(self) else {}
        return described(self.name, **settings)

    def names_in_card(self) -> Sequence[str]:
        """Return what the data set's card calls it. That is public, so it has no settings."""
        return [self.name]

    def joined(self, later: Step) -> Step | None:
        """Return a step that does the work of both in one pass, if there is one."""
        return None

    def identity(self) -> Any:
        """Return what its result depends on besides the config and the stages, such as the files that it reads."""
        return None

    def check(self, sources: Sequence[Records]) -> None:
        """Raise if the step cannot run on these records, and add its stages to each. No job has run yet."""
        for records in sources:
            with records.blaming(self.name):
                records.add(*self.stages(records))

    def stages(self, records: Records) -> Sequence[Stage]:
        """Return the stages that the records of one source pass through."""
        return ()

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        """Add the step's jobs, and return the parts as it leaves them."""
        if not (rule := self.rule or (PROCESS if self.resources.declared else None)):
            return planner.with_stages(parts)
        return costly.cached(planner.jobs, rule, parts, [planner.stages.get(str(part.source), ()) for part in parts])


def described(name: str, /, **settings: Any) -> str:
    """Return a step's line for the dry run. Settings without a value are left out."""
    given = ", ".join(f"{key} {value}" for key, value in settings.items() if value not in (None, [], {}))
    return f"{name}: {given}" if given else name


class DocumentStep(Step):
    """A step that is given whole documents, however large, with their text."""

    reads_text = True

    def check(self, sources: Sequence[Records]) -> None:
        for records in sources:
            records.needs_whole_documents = True
            if self.edits_text and len(records.text_columns) > 1:
                raise ShardsmithError(f"`{self.name}` edits one text, and `text` names several. Name one field.")
        super().check(sources)

    def text(self, block: pa.RecordBatch) -> pa.Array:
        """Return a string for each record. Several texts of one record are joined by a line end."""
        from shardsmith.engine import texts

        return texts.of_records(block, None)


class RecordStep(DocumentStep, Stage):
    """A step that looks at one record at a time. A subclass is a frozen dataclass, and is its own stage."""

    is_costly: ClassVar[bool] = False
    """Whether to cache its result. A cheap step runs again in each job that needs its records."""

    def __init_subclass__(cls) -> None:
        cls.rule = cls.rule or (PROCESS if cls.is_costly or cls.adds_records else None)

    def stages(self, records: Records) -> Sequence[Stage]:
        return [CheckedStep(self)]

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        import pyarrow as pa

        from shardsmith.core.blocks import with_column

        block = pa.RecordBatch.from_pylist([], given)
        for name, type in self.gives.items():
            block = with_column(block, name, pa.nulls(0, type))
        return block.schema

    def with_column(self, block: pa.RecordBatch, name: str, values: Any) -> pa.RecordBatch:
        """Return the block with these values in one of the columns that the step gives."""
        import pyarrow as pa

        from shardsmith.core.blocks import with_column

        if name not in self.gives:
            raise ShardsmithError(f"The step `{self.name}` adds the column `{name}`. List it in its class's `gives`.")
        return with_column(block, name, pa.array(values, self.gives[name]))

    def with_text(self, block: pa.RecordBatch, edited: Any, context: Context) -> pa.RecordBatch:
        """Return the block with a new text for each record. Those that the edit leaves blank are dropped."""
        import pyarrow as pa

        from shardsmith.engine import texts

        if not self.edits_text:
            raise ShardsmithError(f"The step `{self.name}` edits the text. Give its class `edits_text = True`.")
        return texts.replaced(block, pa.array(edited, pa.large_string()), context, self.name)


class Contribution:
    """A step's part of the manifest and of the report. A subclass is a frozen dataclass that the last job is given."""

    def add_to(self, publication: Publication, job: JobContext) -> None:
        """Add entries to the manifest, or files to the data set."""

    def report(self, report: Report, job: JobContext) -> None:
        """Add sections and warnings to the report, once the manifest is complete."""

    def masked(self, text: str) -> str:
        """Return an excerpt of the input without what the step removes from the data set and must not be shown."""
        return text


@dataclass
class Planner:
    """What the steps share while they add their jobs."""

    jobs: Jobs
    fingerprint: str
    """Stands for the whole run. The jobs that have one fixed name take their ids from it."""
    stages: Mapping[str, Sequence[Stage]] = field(default_factory=dict)
    """By source, those that the present step has added."""
    results: list[PartResult] = field(default_factory=list)
    merged: dict[str, dict[str, str]] = field(default_factory=dict)
    """By split and format, the results of the tasks that write a whole split as one file."""
    contributions: list[Contribution] = field(default_factory=list)
    awaited: list[str] = field(default_factory=list)
    """The outputs of the jobs that must finish before the data set is published."""

    def with_stages(self, parts: Sequence[Part]) -> list[Part]:
        return [part.then(*self.stages.get(str(part.source), ())) for part in parts]

    def contribute(self, contribution: Contribution, inputs: Sequence[str] = ()) -> None:
        if contribution not in self.contributions:
            self.contributions.append(contribution)
        self.awaited += inputs
