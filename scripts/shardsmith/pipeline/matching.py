"""The sinks and the specs of the jobs behind `dedup: near` and `decontaminate`. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.wording import counted
from shardsmith.pipeline.tasks import Flow, Sink, Written, blocks_file
from shardsmith.sources.names import kind_by_name

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.corpus.items import Coverage
    from shardsmith.pipeline.context import JobContext
    from shardsmith.stages.select import Pass


@dataclass(frozen=True)
class SignRecords(Sink):
    """Writes a part's MinHash signatures, and the keys of their bands as its `blocks_file`."""

    field: str | None
    """Without a tokenizer, the column to compare if the records have it."""
    rows: int
    """The hashes in a band."""

    @staticmethod
    def signatures_file(stem: str) -> str:
        return f"{stem}.signatures"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.corpus.signatures import sign_part

        (flow,), files = flows, [self.signatures_file(stem), blocks_file(stem)]
        with job.draft(files[0]) as signatures, job.draft(files[1]) as keys:
            sign_part(flow.blocks(), self.field, self.rows, signatures, keys)
        return Written(files)


@dataclass(frozen=True)
class MarkSurvivors(Sink):
    """Notes which origins reach the end of the pipeline."""

    @staticmethod
    def file(stem: str) -> str:
        return f"{stem}.npy"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        import numpy as np

        from shardsmith.core.blocks import origins

        (flow,) = flows
        found = np.concatenate([np.zeros(0, np.uint32), *(origins(block).copy() for block in flow.blocks())])
        with job.draft(self.file(stem)) as draft, draft.open("wb") as file:
            np.save(file, np.bincount(found).astype(np.uint8))
        return Written([self.file(stem)])


@dataclass(frozen=True)
class Match:
    signed: str
    """A listing of the stems of the `SignRecords` tasks, in record order."""
    share: int
    shares: int


@dataclass(frozen=True)
class Compare:
    signed: str
    candidates: str
    """A listing of the files of the `Match` jobs."""
    first_part: int
    passes: list[list[Pass]]
    """For each of its parts, the other passes that drop records. A record that they drop takes no part."""
    threshold: float


@dataclass(frozen=True)
class Cluster:
    signed: str
    pairs: str
    """A listing of the files of the `Compare` jobs, in record order."""
    threshold: float


@dataclass(frozen=True)
class IndexItems(Sink):
    """Indexes the test sets, of which each has a pipeline."""

    names: list[str]
    ngrams: list[int]

    @staticmethod
    def files(stem: str) -> list[str]:
        """In the order of `items.Files`."""
        return [blocks_file(stem), f"{stem}.hashes", f"{stem}.items", f"{stem}.index"]

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.corpus import items

        with ExitStack() as stack:
            drafts = items.Files(*(stack.enter_context(job.draft(name)) for name in self.files(stem)))
            coverage = items.build(list(map(_without_skipping, flows)), self.ngrams, drafts, drafts.texts.parent)
            for name, ngram, flow, own in zip(self.names, self.ngrams, flows, coverage, strict=True):
                counts = flow.context.metrics.counts
                is_plain_text = all(kind_by_name(file) in ("text", None) for file in flow.context.files_read)
                empty = 0 if is_plain_text else counts.dropped["empty"]  # A blank line is no item.
                _require_most(name, ngram, replace(own, items=own.items + empty, too_short=own.too_short + empty))
                counts.other.update(too_short=own.too_short, too_common=own.too_common, empty_items=empty)
        return Written(self.files(stem))


def _require_most(name: str, ngram: int, coverage: Coverage) -> None:
    """A run must not pass for decontaminated if most of a test set cannot be found within a document."""
    from shardsmith.corpus.grams import SHORTEST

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
    """As for `SignRecords`."""
    items: str
    """The stem of the `IndexItems` task."""

    @staticmethod
    def files(stem: str) -> list[str]:
        return [f"{stem}.npy", f"{stem}.findings"]

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.corpus import overlap
        from shardsmith.corpus.items import Files, Index

        (flow,), (drops, findings) = flows, self.files(stem)
        files = Files(*map(job.path, IndexItems.files(self.items)))
        if self.items not in (shared := flow.context.shared):
            shared[self.items] = Index.load(files)
        with job.draft(drops) as draft:
            job.save(findings, overlap.screen(flow.blocks(), self.field, shared[self.items], files.texts, draft))
        return Written([drops, findings])
