"""Plans a transform. Unless the config declares its columns, they are learnt by trying it on a few records."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.core import blocks, schemas, serial
from shardsmith.core.errors import ShardsmithError
from shardsmith.engine import digests, fields, scores
from shardsmith.engine.records import Records
from shardsmith.engine.settings import shown
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Step, described
from shardsmith.sources import columns
from shardsmith.steps import register
from shardsmith.steps.transform import TRANSFORM, dependencies
from shardsmith.steps.transform.code import Code
from shardsmith.steps.transform.settings import Call, call_of, type_named
from shardsmith.steps.transform.stage import Transform, as_given
from shardsmith.steps.transform.trials import Trials

_WITHOUT_TRIAL = (
    "It was tried here to learn its columns. If it can run only in its jobs, name the columns that it adds, "
    "as in `adds: {score: float32}`, in this transform and in those after it."
)


@register("transform")
class TransformStep(Step):
    """Runs your own function or class on batches of records."""

    rule = TRANSFORM
    rewrites_records = True
    adds_records = True

    def __init__(self, call: Call) -> None:
        self._call, self.resources = call, call.resources.resources()
        self._added = {name: columns.plain_type(type_named(type)) for name, type in (call.adds or {}).items()}

    @classmethod
    def parse(cls, given: Any) -> Step:
        return cls(call_of(given))

    @property
    def input_paths(self) -> Sequence[str]:
        return [self._call.file]

    def describe(self) -> str:
        settings = ", ".join(f"{name}={shown(value)}" for name, value in self._call.settings.items())
        name = self._call.call + f"({settings})" * bool(settings)
        return f"transform: {described(name, **self.resources.declared)}"

    def stages(self, records: Records) -> Sequence[Stage]:
        code, cache = Code.named(self._call.call, self._call.settings), records.run.cache
        revision = dependencies.revision(serial.fingerprint(code), cache.root)
        trials, is_declared = Trials(code, revision, cache), self._call.adds is not None
        if is_declared:
            trials.check()
            types = {name: records.schema.field(name).type for name in blocks.visible(records.schema)} | self._added
        else:
            types = self._tried(trials, records)
        added = {name: type for name, type in types.items() if name not in records.schema.names}
        return [
            Transform(code, revision, schemas.encode(pa.schema(types)), is_declared),
            *scores.noting(self.name, added),
        ]

    def _tried(self, trials: Trials, records: Records) -> dict[str, pa.DataType]:
        """A batch that is built from an empty list of rows has no columns. It is taken to have those of the input."""
        try:
            sample = as_given(records.sample(is_for_types=True))
            if any(step.compares_records for step in records.steps[: records.steps.index(self)]):
                sample = _without_copies(sample, records.run.config.text)
            result = trials(sample, str(records.probe.file))
        except ShardsmithError as error:
            if any(step.resources.gpu for step in records.steps) and str(error).startswith("In your code"):
                raise ShardsmithError(f"{error}\n{_WITHOUT_TRIAL}") from None
            raise
        result = result if blocks.visible(result.schema) else sample
        return {name: columns.plain_type(result[name].type) for name in blocks.visible(result.schema)}


def _without_copies(sample: pa.RecordBatch, text: object) -> pa.RecordBatch:
    """The earlier `dedup` has not run yet. Its exact copies are left out all the same."""
    has_text = isinstance(text, str) and columns.resolve(sample.schema, text)
    compared = pa.record_batch({"text": fields.take(sample, str(text))}) if has_text else sample
    _, firsts = np.unique(digests.of_records(compared), axis=0, return_index=True)
    return blocks.take(sample, np.sort(firsts))
