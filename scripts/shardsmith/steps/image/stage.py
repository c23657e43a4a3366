"""Replaces each record's image with its converted form, and adds its size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shardsmith.core import blocks
from shardsmith.engine import fields
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.sources.arrays import array_of
from shardsmith.steps.image.conversion import Conversion, Converted, Refused, with_suffix


@dataclass(frozen=True)
class ConvertImages(Stage):
    content: str
    """The field with the bytes."""
    path: str | None
    """The field with the file's name."""
    renamed: dict[str, str]
    """The new name of a column that is named after its format."""
    conversion: Conversion
    pillow: str
    """Its version, so that an upgrade redoes the step."""

    is_slow = True

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        empty = pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in given], schema=given)
        return self._with_images(empty, []).schema

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            contents = (value.as_py() for value in fields.take(block, self.content))
            results = [None if content is None else self.conversion.convert(content) for content in contents]
            refusals = [result if isinstance(result, Refused) else Refused("", "") for result in results]
            rules, notes = np.array([each.rule for each in refusals]), [each.note for each in refusals]
            for rule in sorted(set(rules.tolist()) - {""}):
                context.count_dropped(block, rules == rule, f"image:{rule}", notes.__getitem__)
            if kept := [result for result in results if not isinstance(result, Refused)]:
                yield self._with_images(blocks.where(block, rules == ""), kept)

    def _with_images(self, block: pa.RecordBatch, images: list[Converted | None]) -> pa.RecordBatch:
        if pa.types.is_fixed_size_binary(fields.type_of(block.schema, self.content)):
            block = blocks.with_column(block, self.content, pa.nulls(len(block), pa.binary()))
        contents = array_of([image and image.content for image in images], pa.large_binary())
        block = fields.replaced(block, self.content, contents)
        if self.path:
            paths = [
                with_suffix(path, image.new_format) if path and image and image.new_format else path
                for path, image in zip(fields.take(block, self.path).to_pylist(), images, strict=True)
            ]
            block = fields.replaced(block, self.path, array_of(paths, pa.string()))
        for old, new in self.renamed.items():
            block = block.set_column(block.schema.get_field_index(old), new, block[old])
        block = blocks.with_column(block, "width", array_of([image and image.width for image in images], pa.int64()))
        return blocks.with_column(block, "height", array_of([image and image.height for image in images], pa.int64()))
