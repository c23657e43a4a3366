"""`validation`: moves a share of the training documents to a split of their own. Cheap to import."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.corpus_step import held_out_first
from shardsmith.engine.jobs import Jobs, TaskHandle
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records
from shardsmith.engine.step import Planner, Step
from shardsmith.engine.verdicts import Pass, Select, Verdicts
from shardsmith.sources.listing.splits import is_for_training
from shardsmith.steps.dedup import exact_jobs
from shardsmith.steps.dedup.exact_jobs import Duplicates, HashRecords
from shardsmith.steps.dedup.survivors import with_survivors_alone
from shardsmith.steps.read.guesses import require_named_train

if TYPE_CHECKING:
    from shardsmith.engine.context import Context
    from shardsmith.pipeline.config import Config


@dataclass(frozen=True)
class Side(Pass):
    """One side of `validation`."""

    marks_file: str
    """The part's `exact.MARKS`."""
    share: float
    held_out: bool
    """Which side it selects."""

    def verdicts(self, context: Context) -> Verdicts:
        import numpy as np

        from shardsmith.engine.digests import is_held_out
        from shardsmith.engine.families import shared_draws

        draws = shared_draws(np.load(context.cache / self.marks_file)["draw"], context)
        return Verdicts((is_held_out(draws, self.share) == self.held_out).view(np.uint8), None)


class HoldOut(Step):
    name = "validation"
    compares_records = True
    takes_pending_verdicts = True
    is_light = True

    def __init__(self, config: Config) -> None:
        self._config, self._share = config, config.validation

    def describe(self) -> str:
        return f"validation: {self._share:g}"

    def check(self, sources: Sequence[Records]) -> None:
        if "train" not in (found := sorted({own.split for records in sources for own in records.sets})):
            raise ShardsmithError(
                f"`validation` applies to the split `train`, and the input has only {', '.join(found)}. Make the files "
                "that you train on a source with `split: train`."
            )
        require_named_train(self._config, [own for records in sources for own in records.sets], "validation")
        for records in sources:
            if (data := records.files.data_set) and "train" in data.splits_with_further_examples:
                raise ShardsmithError(
                    f"`validation` cannot hold out examples of the source {records.name}, where a conversation has "
                    "several. Set it where that data set is made, and leave it out here."
                )

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        if not any(isinstance(verdicts, Duplicates) for part in parts for verdicts in part.pending):
            parts = _without_copies_of_held_out(planner.jobs, parts)
        handles = iter(exact_jobs.hashed(planner.jobs, [own.with_texts() for own in parts if own.split == "train"]))
        return [side for own in parts for side in (self._sides(own, next(handles)) if own.split == "train" else [own])]

    def _sides(self, part: Part, hashed: TaskHandle) -> list[Part]:
        """Return what stays in train, and what is held out of it. A copy is counted on the side where it falls."""
        marks, bare = HashRecords.marks_file(hashed.stem), replace(part, pending=(), pending_inputs=(), text_view=None)
        stays, leaves = (
            bare.then(
                Select([Side(marks, self._share, side), *part.pending], side),
                inputs=[hashed.receipt, *part.pending_inputs],
            )
            for side in (False, True)
        )
        return [
            replace(stays, weight=round(part.weight * (1 - self._share))),
            replace(leaves, split="validation", weight=round(part.weight * self._share), share=self._share),
        ]


def _without_copies_of_held_out(jobs: Jobs, parts: list[Part]) -> list[Part]:
    """Without `dedup`, train still loses its copies of the documents that the input itself holds out."""
    if not (protected := sum(not is_for_training(part.split) for part in parts)):
        return parts
    order, parts = held_out_first(parts), with_survivors_alone(jobs, parts, is_near=False)
    passes = exact_jobs.copies(jobs, [parts[number].with_texts() for number in order], protected)
    for number, own in zip(order[protected:], passes[protected:], strict=True):
        parts[number] = parts[number].with_pending(*own)
    return parts
