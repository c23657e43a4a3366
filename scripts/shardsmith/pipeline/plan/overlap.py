"""The jobs of `decontaminate`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from shardsmith.corpus.matches import Contaminated
from shardsmith.pipeline import specs
from shardsmith.pipeline.config import Config, Source
from shardsmith.pipeline.matching import IndexItems, ScreenRecords
from shardsmith.pipeline.plan import pipelines, probing
from shardsmith.pipeline.plan.inputs import FileSet, reading_of, source_names
from shardsmith.pipeline.plan.jobs import Jobs, Wanted
from shardsmith.pipeline.plan.parts import Part
from shardsmith.pipeline.plan.pipelines import Planned, Selection
from shardsmith.pipeline.plan.source_probe import SourceProbe
from shardsmith.pipeline.settings import dialects
from shardsmith.pipeline.tasks import Task, result_file
from shardsmith.sources import layout


class OverlapPlan:
    """Finds the test sets and checks their fields before any job starts."""

    def __init__(self, config: Config, output: Path) -> None:
        self._config, self._sets = config, list(_test_sets(config, output))
        self._preparations = [probing.of_texts(SourceProbe(own)) for own in self._sets]
        self.identity = [own.stamps for own in self._sets]

    def add(self, jobs: Jobs, parts: list[Planned]) -> tuple[list[Selection], specs.TestSets]:
        """For each part, the pass that drops what overlaps. Only the train split is screened."""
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
        wanted = [part.then(inputs=[items.receipt]).into(sink) for part in parts if part.split == "train"]
        done = iter(jobs.add_tasks("screen", wanted))

        def screened() -> Selection:
            stem, receipt = next(done)
            drops, findings = sink.files(stem)
            return Selection(later=[Contaminated(drops, findings, names)], inputs=[receipt])

        selections = [screened() if part.split == "train" else Selection() for part in parts]
        return selections, specs.TestSets(names, result_file(items.stem), items.receipt)


def _test_sets(config: Config, output: Path) -> Iterator[FileSet]:
    """Those of `decontaminate`. All files of one are read, whatever split their names suggest."""
    own_form: dict[str, Any] = {"split": "test", **dict.fromkeys(dialects.KEYS)}
    given = [
        Source(**own_form | own.model_dump(exclude={"ngram"}, exclude_unset=True, exclude_none=True))
        for own in config.decontaminate
    ]
    for source, name in zip(given, source_names(given), strict=True):
        files, text = layout.find(source.path, output, config.output).files, source.text or config.text
        text = text if isinstance(text, str) else "text"
        reading = replace(reading_of(config, source, files), text=text, columns=None, classes=None)
        yield FileSet(name, "test", reading, files, text, where=source.where)
