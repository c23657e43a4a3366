"""`validation`: moves a share of the training documents to a split of their own. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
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
    """Whether it selects the held-out records, rather than those that stay in train."""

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
        self._may_have_families = False

    def describe(self) -> str:
        return f"validation: {self._share:g}"

    def check(self, sources: Sequence[Records]) -> None:
        from shardsmith.steps.read.guesses import require_named_train  # Jobs import this module, and need no settings.

        if "train" not in (found := sorted({file_set.split for records in sources for file_set in records.sets})):
            raise ShardsmithError(
                f"`validation` applies to the split `train`, and the input has only {', '.join(found)}. Make the files "
                "that you train on a source with `split: train`."
            )
        require_named_train(self._config, [file_set for records in sources for file_set in records.sets], "validation")
        self._may_have_families = any(step.adds_records for records in sources for step in records.steps)
        for records in sources:
            if (data := records.files.data_set) and "train" in data.splits_with_further_examples:
                raise ShardsmithError(
                    f"`validation` cannot hold out examples of the source {records.name}, where a conversation has "
                    "several. Set it where that data set is made, and leave it out here."
                )
            if data and "train" in data.splits_with_added_records:
                raise ShardsmithError(
                    f"`validation` would put pieces of one document on both sides, since a step has split the "
                    f"documents of the source {records.name}. Set it where that data set is made, and leave it out "
                    "here. To hold out single pieces all the same, give `input` that data set's shards."
                )

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        jobs = planner.jobs
        has_copies = not any(isinstance(verdicts, Duplicates) for part in parts for verdicts in part.pending)
        if has_copies:
            parts = _without_copies_of_held_out(jobs, parts)
        train = [part for part in parts if part.split == "train"]
        handles, staying = exact_jobs.hashed(jobs, [part.with_texts() for part in train]), train
        if has_copies and self._may_have_families:
            staying = self._without_copies_of_leaving(jobs, train, handles)
        sides = zip(self._side(staying, handles, False), self._side(train, handles, True), strict=True)
        return [side for part in parts for side in (next(sides) if part.split == "train" else [part])]

    def _side(self, parts: list[Part], handles: list[TaskHandle], held_out: bool) -> Iterator[Part]:
        """Yield what stays in train of each part, or what is held out. A copy is counted on the side where it falls."""
        for part, hashed in zip(parts, handles, strict=True):
            side = Side(HashRecords.marks_file(hashed.stem), self._share, held_out)
            part = replace(part, pending=(), pending_inputs=(), text_view=None).then(
                Select([side, *part.pending], held_out), inputs=[hashed.receipt, *part.pending_inputs]
            )
            if held_out:
                yield replace(part, split="validation", weight=round(part.weight * self._share), share=self._share)
            else:
                yield replace(part, weight=round(part.weight * (1 - self._share)))

    def _without_copies_of_leaving(self, jobs: Jobs, train: list[Part], handles: list[TaskHandle]) -> list[Part]:
        """A family has one draw, so equal records of two families may fall on both sides. Train loses its copy."""
        compared = with_survivors_alone(jobs, train, is_near=False)
        texts = [part.with_texts() for part in compared]
        passes = exact_jobs.copies(jobs, [*self._side(texts, handles, True), *texts], protected=len(texts))
        return [part.with_pending(*added) for part, added in zip(train, passes[len(texts) :], strict=True)]


def _without_copies_of_held_out(jobs: Jobs, parts: list[Part]) -> list[Part]:
    """Without `dedup`, train still loses its copies of the documents that the input itself holds out."""
    if not (protected := sum(not is_for_training(part.split) for part in parts)):
        return parts
    order, parts = held_out_first(parts), with_survivors_alone(jobs, parts, is_near=False)
    passes = exact_jobs.copies(jobs, [parts[number].with_texts() for number in order], protected)
    for number, added in zip(order[protected:], passes[protected:], strict=True):
        parts[number] = parts[number].with_pending(*added)
    return parts
