"""Plans `top`. It drops records where it stands, and leaves its repeats until after dedup and the hold-out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import pyarrow as pa

from shardsmith.core.errors import FieldError
from shardsmith.engine import fields, scores
from shardsmith.engine.parts import Part, Repeats
from shardsmith.engine.records import Records
from shardsmith.engine.rules import DECIDE, GATHER
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Planner, Step, described
from shardsmith.steps import register
from shardsmith.steps.top.settings import TopSettings
from shardsmith.steps.top.stages import KeepTop, Rank, RankedPart, RepeatTop, SortScores, TopFigures


@register("top")
class Top(Step):
    """Keeps the documents with the highest scores, and repeats the best."""

    def __init__(self, given: TopSettings) -> None:
        self._given = given
        self._uses = dict(sorted(({given.share: 1} | given.repeats).items()))
        """By the share of each tier, from the smallest."""
        self._precedes_transform = False

    @classmethod
    def parse(cls, given: Any) -> Step:
        if not isinstance(given, dict):
            raise ValueError("it needs a field and a share, as in {top: {by: quality, share: 0.1}}")
        return cls(TopSettings.model_validate(given))

    @property
    def fields(self) -> Sequence[str]:
        return [self._given.by]

    def describe(self) -> str:
        return described(self.name, **self._given.model_dump())

    def stages(self, records: Records) -> Sequence[Stage]:
        type = fields.type_of(records.schema, self._given.by)
        if not (scores.is_numeric(type) or pa.types.is_null(type)):
            raise FieldError(f"it ranks by a number, and `{self._given.by}` is {type}. Name another field in `by`")
        self._precedes_transform |= any(step.adds_records for step in records.later_steps)
        return ()

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        jobs, field, uses = planner.jobs, self._given.by, list(self._uses.values())
        handles = jobs.add_tasks(GATHER, [part.into(SortScores(field), self.name) for part in parts])
        files = [SortScores.file(handle.stem) for handle in handles]
        listing = jobs.listing(files, (handle.receipt for handle in handles))
        weight = sum(part.weight for part in parts)
        ranking = jobs.add(DECIDE, Rank(listing, list(self._uses)), [listing], weight=weight, labels=[self.name]).file()
        planner.contribute(TopFigures(field, ranking, uses), [ranking])
        growth = max(1, sum((high - low) * self._uses[high] for low, high in pairwise([0, *self._uses])))

        def chosen(part: Part, ranked: RankedPart) -> Part:
            part = part.then(KeepTop(field, ranked), inputs=[ranking])
            if max(uses) == 1:
                return part
            repeats = Repeats(RepeatTop(ranked, self._precedes_transform), ranking, growth)
            return replace(part, repeats=[*part.repeats, repeats])

        return [chosen(part, RankedPart(files[place], ranking, place, uses)) for place, part in enumerate(parts)]
