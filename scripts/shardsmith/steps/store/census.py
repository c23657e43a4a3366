"""Counts the records by class, by the size of their images and by the duration of their audio. Cheap to import."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from shardsmith.engine.metrics import Tally
from shardsmith.engine.stage import Stage

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from shardsmith.engine.context import Context

CLASSES, SIDES, SAMPLED_SIDES, DURATIONS = "classes", "sides", "sampled sides", "durations"
MOST_CLASSES = 100_000
_HEADERS = 64


@dataclass(frozen=True)
class Census(Stage):
    label: str | None
    """The column of the classes."""
    files: list[str]
    """The paths of the fields that hold bytes, among which there may be images."""
    has_sizes: bool
    has_durations: bool

    keeps_ids = True

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import numpy as np

        tallies = context.metrics.tallies = {}
        headers, images = _Headers(), None
        for block in filter(len, blocks):
            if self.label and len((classes := tallies.setdefault(CLASSES, Tally())).counts) <= MOST_CLASSES:
                _count(classes, *_values(block[self.label]))
            images = images or next((path for path in self.files if _starts_with_image(block, path)), None)
            if images and self.has_sizes:
                (widths, has_width), (heights, has_height) = _values(block["width"]), _values(block["height"])
                sides = np.minimum(widths, heights)
                _count(tallies.setdefault(SIDES, Tally()), sides, has_width & has_height & (sides > 0))
            elif images:
                headers.add(_field(block, images))
            if self.has_durations:
                _count(tallies.setdefault(DURATIONS, Tally()), *_rounded(*_values(block["duration"])))
            yield block
        if headers.sides:
            tallies[SAMPLED_SIDES] = headers.tally()


def _values(column: pa.Array) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the numbers, and which of them are not null."""
    import numpy as np

    from shardsmith.core import arrays, types

    numbers = np.frombuffer(column.buffers()[1], types.dtype_of(column.type), column.offset + len(column))
    return numbers[column.offset :], arrays.valid(column)


def _rounded(seconds: NDArray[Any], is_valid: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Keep three digits, so that few values are left to count."""
    import numpy as np

    is_valid = is_valid & (seconds > 1e-6) & (seconds < 1e9)
    seconds = np.where(is_valid, seconds, 1).astype(np.float64)
    scale = 10 ** (2 - np.floor(np.log10(seconds)))
    return np.rint(seconds * scale) / scale, is_valid


def _count(tally: Tally, values: NDArray[Any], is_valid: NDArray[Any]) -> None:
    import numpy as np

    distinct, counts = np.unique(values[is_valid], return_counts=True)
    for value, count in zip(map(str, distinct.tolist()), counts.tolist(), strict=True):
        tally.counts[value] = tally.counts.get(value, 0) + count
    tally.missing += len(values) - int(counts.sum())
    tally.seen += len(values)


def _field(block: pa.RecordBatch, path: str) -> pa.Array:
    return block[path] if path in block.schema.names else block[path.removesuffix(".bytes")].field("bytes")


def _starts_with_image(block: pa.RecordBatch, path: str) -> bool:
    from shardsmith.engine.samples import is_image

    return any(is_image(bytes(value.as_buffer()[:12])) for value in _field(block, path)[:8] if value.is_valid)


class _Headers:
    """Reads the size of every n-th image. n doubles whenever enough are read, so they stay evenly spread."""

    def __init__(self) -> None:
        self.sides: list[int] = []
        self._stride, self._records = 1, 0

    def add(self, images: pa.Array) -> None:
        while (row := len(self.sides) * self._stride - self._records) < len(images):
            self.sides.append(_short_side(images[row]))
            if len(self.sides) == 2 * _HEADERS:
                self.sides, self._stride = self.sides[::2], 2 * self._stride
        self._records += len(images)

    def tally(self) -> Tally:
        tally, weight = Tally(seen=len(self.sides)), self._records / len(self.sides)
        for side in map(str, filter(None, self.sides)):
            tally.counts[side] = tally.counts.get(side, 0) + weight
        return tally


def _short_side(image: pa.Scalar) -> int:
    """Return 0 if the header does not tell."""
    from PIL import Image

    from shardsmith.engine.samples import is_image

    if not (image.is_valid and is_image(bytes(image.as_buffer()[:12]))):
        return 0
    try:
        with warnings.catch_warnings(action="ignore"):
            return min(Image.open(io.BytesIO(image.as_buffer())).size)
    except Exception:  # Pillow raises errors of many kinds, and none of them is a reason to fail a run here.
        return 0
