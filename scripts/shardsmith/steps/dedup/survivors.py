"""Keeps records that a later stage drops from standing in for their copies. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from shardsmith.engine.jobs import Jobs
from shardsmith.engine.parts import Part, TextView
from shardsmith.engine.stage import Stage
from shardsmith.engine.tasks import Flow, Sink, Written
from shardsmith.steps.dedup import SURVIVORS

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext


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
class KeepSurvivors(Stage):
    """Passes on only the records that `MarkSurvivors` has noted, and counts no drops."""

    file: str

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import numpy as np

        from shardsmith.core.blocks import origins, where

        # The file ends with the last survivor, so later records are clipped to the zero after it.
        survives = np.append(np.load(context.cache / self.file) > 0, False)
        for block in blocks:
            if (kept := survives.take(origins(block), mode="clip")).any():
                yield where(block, kept)


def with_survivors_alone(jobs: Jobs, parts: Sequence[Part], is_near: bool) -> list[Part]:
    """Return the parts with views of their text that lack what was dropped after tokenizing, where that matters.

    Exact copies have the same length and so the same fate, unless they differ in what is trained.
    """
    views = [part.text_view for part in parts if part.text_view]
    if not any(view.lacks_drops and (is_near or view.copies_may_differ) for view in views):
        return list(parts)
    handles = jobs.add_tasks(SURVIVORS, [part.into(MarkSurvivors()) for part in parts])
    texts = (
        part.with_texts().then(KeepSurvivors(MarkSurvivors.file(stem)), inputs=[receipt])
        for part, (stem, receipt) in zip(parts, handles, strict=True)
    )
    return [replace(part, text_view=TextView(text)) for part, text in zip(parts, texts, strict=True)]
