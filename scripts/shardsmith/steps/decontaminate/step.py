"""Finds the test sets and checks their fields before any job starts, and then plans the search for their items."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pydantic import TypeAdapter

from shardsmith.chat.layouts import CONVERSATIONS
from shardsmith.core import types
from shardsmith.core.column_names import TEXT, TOKENS
from shardsmith.core.errors import FieldError, ShardsmithError
from shardsmith.engine import fields
from shardsmith.engine.content import Content
from shardsmith.engine.evidence import CONTAMINATED
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.jobs import Jobs, TaskHandle, TaskRequest
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records, Run, check
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Planner, Step, Wait
from shardsmith.engine.tasks import Task, result_file
from shardsmith.sources import columns
from shardsmith.sources.listing import layout
from shardsmith.sources.listing.splits import is_for_training
from shardsmith.steps import register, words
from shardsmith.steps.decontaminate import SCREEN, TEST_ITEMS
from shardsmith.steps.decontaminate.item_texts import ItemTexts
from shardsmith.steps.decontaminate.publishing import TestSets
from shardsmith.steps.decontaminate.screening import Contaminated, IndexItems, ScreenRecords
from shardsmith.steps.decontaminate.settings import EvaluationSet, EvaluationSets
from shardsmith.steps.read import dialects
from shardsmith.steps.read.inputs import reading_of, source_names
from shardsmith.steps.read.parts import InputPart
from shardsmith.steps.read.settings import Source
from shardsmith.steps.read.step import reading
from shardsmith.steps.text.documents import Pattern
from shardsmith.steps.where.step import Where


@register("decontaminate")
class Decontaminate(Step):
    """Drops training documents that overlap with a test set, or with any of a list of them."""

    compares_records = True
    waits = Wait.FOR_TOKENIZING
    reasons = (CONTAMINATED,)

    def __init__(self, sets: Sequence[EvaluationSet]) -> None:
        self._given = sets
        self._sets: list[Records] = []
        self._compared_fields: dict[str, str | None] = {}

    @property
    def input_paths(self) -> Sequence[str]:
        return [test_set.path for test_set in self._given]

    @classmethod
    def parse(cls, given: Any) -> Step:
        if not (sets := TypeAdapter(EvaluationSets).validate_python(given)):
            raise ValueError("it needs a test set, as in {decontaminate: evals/}")
        return cls(sets)

    def describe(self) -> str:
        return f"decontaminate: {', '.join(test_set.path for test_set in self._given)}"

    def identity(self) -> Any:
        return [test_set.files.stamps for test_set in self._sets]

    def check(self, sources: Sequence[Records]) -> None:
        found = sorted({file_set.split for records in sources for file_set in records.sets})
        if not any(map(is_for_training, found)):
            raise ShardsmithError(
                f"`decontaminate` applies to the split `train`, and the input has only {', '.join(found)}. Make the "
                "files that you train on a source with `split: train`."
            )
        for records in sources:
            records.content.require_words(records, self.name)
            self._compared_fields[records.name] = records.content.compared_field
        words.require_compiled(self.name)
        self._sets = list(_test_sets(self._given, sources[0].run))

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        """Held-out splits are not screened."""
        jobs, names = planner.jobs, [test_set.name for test_set in self._sets]
        items = self._indexed(jobs, names)
        sinks = {source: ScreenRecords(column, items.stem) for source, column in self._compared_fields.items()}
        trained = (part.with_texts().then(inputs=[items.receipt]) for part in parts if is_for_training(part.split))
        handles = iter(jobs.add_tasks(SCREEN, [part.into(sinks[str(part.source)]) for part in trained]))
        planner.contribute(TestSets(names, result_file(items.stem)), [items.receipt])

        def screened(part: Part) -> Part:
            stem, receipt = next(handles)
            drops, findings = ScreenRecords.files(stem)
            return part.selected([Contaminated(drops, findings, names)], [receipt])

        return [screened(part) if is_for_training(part.split) else part for part in parts]

    def _indexed(self, jobs: Jobs, names: list[str]) -> TaskHandle:
        whole = [
            InputPart(replace(test_set.files, reading=test_set.reading), test_set.files.files)
            for test_set in self._sets
        ]
        read = [
            reading(jobs, part, test_set.read_schema).then(*test_set.stages)
            for part, test_set in zip(whole, self._sets, strict=True)
        ]
        task = Task([part.pipeline for part in read], IndexItems(names, [test_set.ngram for test_set in self._given]))
        weight = sum(file.size for test_set in self._sets for file in test_set.files.files)
        listings = [name for part in read for name in part.inputs]
        return jobs.add_tasks(TEST_ITEMS, [TaskRequest(task, listings, weight, None, ())])[0]


def _test_sets(sets: Sequence[EvaluationSet], run: Run) -> Iterator[Records]:
    """All files of a test set are read, whatever split their names suggest."""
    config = run.config
    defaults: dict[str, Any] = {"split": "test", **dict.fromkeys(dialects.KEYS)}
    given = [
        Source(**defaults | test_set.model_dump(exclude={"ngram"}, exclude_unset=True, exclude_none=True))
        for test_set in sets
    ]
    for source, name in zip(given, source_names(given), strict=True):
        files = layout.find(source.location, run.cache.output, config.output, whole=True).files
        if not any(file.size for file in files):
            raise ShardsmithError(f"`decontaminate`: the files of the test set {name} are empty. Check its `path`.")
        how = replace(reading_of(config, source, files), classes=None, on_error="fail")
        text, where = source.text or config.text, [Where(source.where)] if source.where else []
        content = _Items(text if isinstance(text, str) else "text")
        records = Records([FileSet(name, "test", how, files)], content, [*where, _TakeItems()], run)
        for step in records.steps:
            check(step, [records])
        records.finish()
        yield records


class _TakeItems(Step):
    name = "text"
    reads_text = True


class _Items(Content):
    def __init__(self, text: str) -> None:
        self._text = text

    def add_texts(self, records: Records) -> list[str]:
        """Where a field of text is all that is needed, the readers give the items themselves."""
        schema, text = records.schema, self._text
        if text == "text" and text not in schema.names:
            text = next((name for name in CONVERSATIONS if name in schema.names), text)
        pattern = Pattern.parse(text, schema)
        found = columns.resolve(schema, pattern.paths[0])
        if pattern.is_field and not records.stages and (found is None or types.is_text(found[1])):
            records.read_documents(pattern.paths[0], lambda: ItemTexts(pattern, []))
            return [TEXT + TOKENS]
        kinds = {path: fields.type_of(schema, path) for path in pattern.paths}
        if binary := next((path for path, kind in kinds.items() if types.is_bytes(kind)), None):
            raise FieldError(f"the field `{binary}` is binary, not text; {fields.present(schema)}")
        nested = [path for path, kind in kinds.items() if pa.types.is_nested(kind) or pa.types.is_null(kind)]
        records.selection.json_paths |= dict.fromkeys(kinds, pattern.is_field)
        records.prepare(ItemTexts(pattern, nested))
        return [TEXT + TOKENS]

    def storing_edits(self, records: Records) -> Sequence[Stage]:
        return ()
