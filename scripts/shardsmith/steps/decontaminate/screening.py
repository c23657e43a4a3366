"""The tasks that index the test sets and look for their items, and the verdicts that come of them. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from shardsmith.core import serial
from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.wording import counted
from shardsmith.engine.evidence import CONTAMINATED, HITS, Evidence
from shardsmith.engine.tasks import Flow, Sink, Written, blocks_file
from shardsmith.engine.verdicts import Pass, Verdicts
from shardsmith.sources.names import kind_by_name

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext
    from shardsmith.steps.decontaminate.items import Coverage


@dataclass(frozen=True)
class IndexItems(Sink):
    """Indexes the test sets, of which each has a pipeline."""

    names: list[str]
    ngrams: list[int]

    @staticmethod
    def files(stem: str) -> list[str]:
        """Return the task's files, in the order of `items.Files`."""
        return [blocks_file(stem), f"{stem}.hashes", f"{stem}.items", f"{stem}.index"]

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.steps.decontaminate import items

        with ExitStack() as stack:
            drafts = items.Files(*(stack.enter_context(job.draft(name)) for name in self.files(stem)))
            coverage = items.build(list(map(_without_skipping, flows)), self.ngrams, drafts, drafts.texts.parent)
            for name, ngram, flow, set_coverage in zip(self.names, self.ngrams, flows, coverage, strict=True):
                counts = flow.context.metrics.counts
                is_plain_text = all(
                    not kind or kind.is_plain_text for kind in map(kind_by_name, flow.context.files_read)
                )
                empty = 0 if is_plain_text else counts.dropped["empty"]  # A blank line is no item.
                _require_most(
                    name,
                    ngram,
                    replace(set_coverage, items=set_coverage.items + empty, too_short=set_coverage.too_short + empty),
                )
                counts.other.update(
                    too_short=set_coverage.too_short, too_common=set_coverage.too_common, empty_items=empty
                )
        return Written(self.files(stem))


def _require_most(name: str, ngram: int, coverage: Coverage) -> None:
    """A run must not pass for decontaminated if most of a test set cannot be found within a document."""
    from shardsmith.steps.decontaminate.grams import SHORTEST

    if not coverage.items:
        raise ShardsmithError(f"`decontaminate`: the test set {name} has no item. Check its `text` and its `where`.")
    if 2 * (sought := coverage.items - coverage.too_short - coverage.too_common) < coverage.items:
        raise ShardsmithError(
            f"`decontaminate`: the test set {name} has {counted(coverage.items, 'item')}, and "
            f"{f'only {sought:,}' if sought else 'none'} with {min(SHORTEST, ngram)} words or more of their own. "
            'Give its `text` more fields, as in "{question} {answer}", or lower its `ngram`.'
        )


def _without_skipping(flow: Flow) -> Iterator[pa.RecordBatch]:
    """The readers offer `on_error: skip` as a cure, which does not apply to a test set."""
    try:
        yield from flow.blocks()
    except InputError as error:
        cure = error.cure.removesuffix(", or set `on_error: skip`") + ". An item of a test set is never skipped"
        raise InputError(error.file, error.problem, cure, error.place) from None


@dataclass(frozen=True)
class ScreenRecords(Sink):
    """Looks for the test items in a part."""

    field: str | None
    """The column to compare if the records have no text columns."""
    items: str
    """The stem of the `IndexItems` task."""

    @staticmethod
    def files(stem: str) -> list[str]:
        return [f"{stem}.npy", f"{stem}.findings"]

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.steps.decontaminate import overlap
        from shardsmith.steps.decontaminate.items import Files, GramIndex

        (flow,), (drops, findings) = flows, self.files(stem)
        files = Files(*map(job.path, IndexItems.files(self.items)))
        if self.items not in (shared := flow.context.shared):
            shared[self.items] = GramIndex.load(files)
        with job.draft(drops) as draft:
            job.save(findings, overlap.screen(flow.blocks(), self.field, shared[self.items], files.texts, draft))
        return Written([drops, findings])


@dataclass(frozen=True)
class Contaminated(Pass):
    drops_file: str
    findings_file: str
    test_sets: list[str]
    """Their names."""

    def verdicts(self, context: Context) -> Verdicts:
        import numpy as np

        drops = np.load(context.cache / self.drops_file)
        findings = serial.loads((context.cache / self.findings_file).read_bytes())
        hits = {HITS + name: count for name, count in zip(self.test_sets, findings.hits, strict=True)}
        uses, evidence = Verdicts.of(CONTAMINATED, drops["record"]).uses, Evidence(findings.examples)
        return Verdicts(uses, CONTAMINATED, matches=drops, evidence=evidence, figures=hits)
