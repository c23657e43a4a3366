"""A few records of a block, cut down to what a page can show."""

import base64
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from shardsmith.core import blocks, types
from shardsmith.core.column_names import IDS, MASK, TEXT

RECORDS, TOKENS, CHARACTERS, ITEMS = 6, 120, 400, 12
MASKED_TOKENS = 600
"""An answer may come only after a long system prompt."""
IMAGE_BYTES, LARGEST_IMAGE = 500_000, 8_000_000
"""No further record is taken once a block's samples hold the first; an image beyond the second is not shown."""

_IMAGE_STARTS = b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"II*\0", b"MM\0*"


def is_image(start: bytes) -> bool:
    is_bitmap = start.startswith(b"BM") and start[6:10] == bytes(4)
    return is_bitmap or start.startswith(_IMAGE_STARTS) or start[8:12] in (b"WEBP", b"avif")


@dataclass
class Sample:
    origin: int
    ids: list[int] | None = None
    """The first ids of a tokenized document."""
    length: int = 0
    """The number of all its ids."""
    mask: list[int] | None = None
    """For each of `ids`, whether it is trained."""
    fields: list[list[str]] = field(default_factory=list)
    """Names, with the starts of their values."""
    image: str | None = None
    """The picture's bytes, in Base64."""
    text: str = ""
    """The start of a document that is not tokenized yet."""
    note: str = ""


def of_block(block: pa.RecordBatch) -> list[Sample]:
    """Some records from all over the block, with their images."""
    samples, weight = [], 0
    for row in np.linspace(0, len(block) - 1, min(RECORDS, len(block))).astype(int).tolist():
        if weight < IMAGE_BYTES:
            images: list[pa.Buffer] = []
            samples.append(of_row(block, row, images))
            if images:
                samples[-1].image = base64.b64encode(images[0]).decode()
                weight += len(images[0])
    return samples


def of_row(block: pa.RecordBatch, row: int, images: list[pa.Buffer] | None = None) -> Sample:
    """Adds the record's images to `images`."""
    sample = Sample(int(blocks.origins(block)[row]))
    if columns := blocks.named(block.schema, IDS):
        ids = block[columns[0]][row].values
        shown = MASKED_TOKENS if MASK in block.schema.names else TOKENS
        sample.ids, sample.length = ids[:shown].to_pylist(), len(ids)
        if MASK in block.schema.names:
            sample.mask = block[MASK][row].values[:shown].to_pylist()
    sample.text = "\n".join(_glimpse(block[name][row], []) for name in blocks.named(block.schema, TEXT))
    for name in blocks.visible(block.schema)[: 2 * ITEMS]:
        sample.fields.append([name, _glimpse(block[name][row], [] if images is None else images)])
    return sample


def _glimpse(value: pa.Scalar, images: list[pa.Buffer], items: int = ITEMS) -> str:
    """Adds the images that it meets to `images`."""
    type = value.type
    if not value.is_valid:
        return "null"
    if types.is_text(type):
        text = bytes(value.as_buffer()[: 4 * CHARACTERS + 4]).decode(errors="ignore")
    elif types.is_bytes(type):
        content = value.as_buffer()
        if is_image(bytes(content[:12])) and len(content) <= LARGEST_IMAGE:
            images.append(content)
        text = f"{len(content):,} bytes"
    elif pa.types.is_struct(type):
        members = (f"{type[n].name}: {_glimpse(value[n], images, items)}" for n in range(min(type.num_fields, ITEMS)))
        text = f"{{{', '.join(members)}}}"
    elif pa.types.is_nested(type) and hasattr(value, "values"):
        shown = [_glimpse(item, images, max(1, items // 3)) for item in value.values[:items]]
        text = f"[{', '.join(shown)}{f', … {len(value.values):,} in all' if len(value.values) > items else ''}]"
    elif pa.types.is_integer(type):  # a cast would import pyarrow.compute, which is a tenth of a short job
        text = str(value.as_py())
    else:
        try:
            text = str(value.cast(pa.string()))
        except pa.ArrowException:
            text = f"({type})"
    return text if len(text) <= CHARACTERS else f"{text[:CHARACTERS]}…"
