"""Suggests the step `image` where the sampled images are much larger than a model takes them."""

from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa

from shardsmith.cli.survey.draft import Draft
from shardsmith.core.errors import FieldError
from shardsmith.engine import fields
from shardsmith.sources.image_check import opened
from shardsmith.steps.image.columns import bytes_in, only_image_column

_SHORT_SIDE, _LARGE_SIDE = 256, 320
_IMAGES_PER_BLOCK = 16


def offer_resizing(draft: Draft, blocks: list[pa.RecordBatch]) -> None:
    """The step is left to the user to enable, since only they know how many pixels their model needs."""
    sizes = sorted((size for block in blocks for size in _sizes(block)), key=min)
    if sizes and min(median := sizes[len(sizes) // 2]) > _LARGE_SIDE:
        note = f"a typical image has {median[0]} × {median[1]} pixels; a loader decodes smaller ones faster"
        draft.offer("steps", [{"image": {"short_side": _SHORT_SIDE}}], note)


def _sizes(block: pa.RecordBatch) -> Iterator[tuple[int, int]]:
    try:
        path = bytes_in(block.schema, only_image_column(block.schema))
    except FieldError:
        return
    for content in fields.take(block[:_IMAGES_PER_BLOCK], str(path)).to_pylist():
        with suppress(Exception), opened(content) as image:  # A null or a broken image has no size.
            yield image.size
