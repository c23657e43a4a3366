"""Plans a transform, whose columns are learnt by trying it on a few records."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.engine.records import Records
from shardsmith.engine.settings import Function
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Step
from shardsmith.steps import register
from shardsmith.steps.transform import TRANSFORM
from shardsmith.steps.transform.stage import Transform

if TYPE_CHECKING:
    pass


@register("transform")
@dataclass(frozen=True)
class TransformStep(Step):
    call: Function

    rule = TRANSFORM
    rewrites_records = True

    def describe(self) -> str:
        return f"transform: {self.call}"

    def stages(self, records: Records) -> Sequence[Stage]:
        stage = Transform.probed(str(self.call), records.sample(), str(records.probe.file))
        return [stage.up_to_date(records.run.cache.root)]
