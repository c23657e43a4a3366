"""The jobs of `decontaminate`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from shardsmith.chat.layouts import CONVERSATIONS
from shardsmith.core import types
from shardsmith.core.errors import ShardsmithError
from shardsmith.corpus.matches import Contaminated
from shardsmith.pipeline import specs
from shardsmith.pipeline.config import Config, Source
from shardsmith.pipeline.matching import IndexItems, ScreenRecords
from shardsmith.pipeline.plan import pipelines
from shardsmith.pipeline.plan.inputs import FileSet, reading_of, source_names
from shardsmith.pipeline.plan.jobs import Jobs, Wanted
from shardsmith.pipeline.plan.parts import Part
from shardsmith.pipeline.plan.pipelines import Planned, Selection
from shardsmith.pipeline.plan.preparation import Preparation
from shardsmith.pipeline.plan.source_probe import SourceProbe, with_json
from shardsmith.pipeline.settings import dialects
from shardsmith.pipeline.tasks import Task, result_file
from shardsmith.sources import columns, layout
from shardsmith.sources.splits import is_for_training
from shardsmith.stages import fields
from shardsmith.stages.documents import Pattern
from shardsmith.stages.fields import FieldError
from shardsmith.stages.items import ItemTexts


class OverlapPlan:
    """Finds the test sets and checks their fields before any job starts."""

    def __init__(self, config: Config, output: Path) -> None:
        sets = list(_test_sets(config, output))
        self._config, self._preparations = config, list(map(_preparation, sets))
        self._sets = [
            replace(files, reading=preparation.reading)
            for files, preparation in zip(sets, self._preparations, strict=True)
        ]
        self.identity = [own.stamps for own in self._sets]

    def add(self, jobs: Jobs, parts: list[Planned]) -> tuple[list[Selection], specs.TestSets]:
        """For each part, the pass that drops what overlaps. Held-out splits are not screened."""
        names, ngrams = [own.source for own in self._sets], [own.ngram for own in self._config.decontaminate]
        read = [
            pipelines.read(jobs, Part(own, own.files), preparation).then(*preparation.rest)
            for own, preparation in zip(self._sets, self._preparations, strict=True)
        ]
        task = Task([own.pipeline for own in read], IndexItems(names, ngrams))
        weight, listings = (
            sum(file.size for own in self._sets for file in own.files),
            [name for own in read for name in own.inputs],
        )
        (items,) = jobs.add_tasks("test_items", [Wanted(task, listings, weight, None, ())])
        sink = ScreenRecords(self._config.compared_field, items.stem)
        wanted = [part.then(inputs=[items.receipt]).into(sink) for part in parts if is_for_training(part.split)]
        done = iter(jobs.add_tasks("screen", wanted))

        def screened() -> Selection:
            stem, receipt = next(done)
            drops, findings = sink.files(stem)
            return Selection(later=[Contaminated(drops, findings, names)], inputs=[receipt])

        selections = [screened() if is_for_training(part.split) else Selection() for part in parts]
        return selections, specs.TestSets(names, result_file(items.stem), items.receipt)


def _test_sets(config: Config, output: Path) -> Iterator[FileSet]:
    """Those of `decontaminate`. All files of one are read, whatever split their names suggest."""
    own_form: dict[str, Any] = {"split": "test", **dict.fromkeys(dialects.KEYS)}
    given = [
        Source(**own_form | own.model_dump(exclude={"ngram"}, exclude_unset=True, exclude_none=True))
        for own in config.decontaminate
    ]
    for source, name in zip(given, source_names(given), strict=True):
        files, text = layout.find(source.path, output, config.output, whole=True).files, source.text or config.text
        text = text if isinstance(text, str) else "text"
        if not any(file.size for file in files):
            raise ShardsmithError(f"`decontaminate`: the files of the test set {name} are empty. Check its `path`.")
        reading = replace(reading_of(config, source, files), text=text, columns=None, classes=None, on_error="fail")
        yield FileSet(name, "test", reading, files, text, where=source.where)


def _preparation(files: FileSet) -> Preparation:
    """Where a field of text is all that is needed, the readers give the items themselves."""
    source, text = SourceProbe(files), str(files.text)
    schema = source.available
    if text == "text" and text not in schema.names:
        text = next((name for name in CONVERSATIONS if name in schema.names), text)
    with source.blaming("text"):
        pattern = Pattern.parse(text, schema)
        found = columns.resolve(schema, pattern.paths[0])
        if pattern.is_field and not files.where and (found is None or types.is_text(found[1])):
            return Preparation(replace(files.reading, text=pattern.paths[0]))
        kinds = {path: fields.type_of(schema, path) for path in pattern.paths}
        if binary := next((path for path, kind in kinds.items() if types.is_bytes(kind)), None):
            raise FieldError(f"the field `{binary}` is binary, not text; {fields.present(schema)}")
    nested = [path for path, kind in kinds.items() if pa.types.is_nested(kind) or pa.types.is_null(kind)]
    prepared = source.preparation([ItemTexts(pattern, nested)], [], [], "text")
    return with_json(prepared, [*kinds], []) if pattern.is_field else with_json(prepared, [], [*kinds])
