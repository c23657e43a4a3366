"""The sinks and the specs of the jobs behind `dedup: near` and `decontaminate`. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.wording import counted
from shardsmith.pipeline.tasks import Flow, Sink, Written, blocks_file

if TYPE_CHECKING:
    import pyarrow as pa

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
    """Indexes the test sets, of which each has a pipeline. The items' texts are its `blocks_file`."""

    names: list[str]
    ngrams: list[int]

    @staticmethod
    def index_file(stem: str) -> str:
        return f"{stem}.index"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        from shardsmith.corpus import items

        files = [self.index_file(stem), blocks_file(stem)]
        with job.draft(files[0]) as index, job.draft(files[1]) as texts:
            coverage = items.build(list(map(_without_skipping, flows)), self.ngrams, index, texts)
            for name, ngram, flow, own in zip(self.names, self.ngrams, flows, coverage, strict=True):
                if own.too_short == own.items:
                    raise ShardsmithError(
                        f"`decontaminate`: the test set {name} has {counted(own.items, 'item')}, and none with "
                        f"{min(items.SHORTEST, ngram)} words or more. Check its `text`, or lower its `ngram`."
                    )
                flow.context.metrics.counts.other.update(too_short=own.too_short, too_common=own.too_common)
        return Written(files)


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
        from shardsmith.corpus.items import Index

        (flow,), (drops, findings) = flows, self.files(stem)
        if self.items not in (shared := flow.context.shared):
            shared[self.items] = Index.load(job.path(IndexItems.index_file(self.items)))
        with job.draft(drops) as draft:
            texts = job.path(blocks_file(self.items))
            job.save(findings, overlap.screen(flow.blocks(), self.field, shared[self.items], texts, draft))
        return Written([drops, findings])
