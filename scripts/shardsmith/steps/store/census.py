"""Counts the records by class, by the size of their images and by the duration of their audio. Cheap to import."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from shardsmith.engine.metrics import Tally
from shardsmith.engine.stage import Stage

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from shardsmith.engine.context import Context

CLASSES, SIDES, DURATIONS = "classes", "sides", "durations"
SAMPLED_SIDES, SAMPLED_DURATIONS = "sampled sides", "sampled durations"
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
    audio: str | None
    """The path of the bytes whose headers give the durations, where no column does."""

    keeps_ids = True

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import numpy as np

        tallies = context.metrics.tallies = {}
        sides, durations, images = _Headers(_short_side), _Headers(_duration), None
        for block in filter(len, blocks):
            if self.label and len((classes := tallies.setdefault(CLASSES, Tally())).counts) <= MOST_CLASSES:
                _count(classes, *_values(block[self.label]))
            images = images or next((path for path in self.files if _starts_with_image(block, path)), None)
            if images and self.has_sizes:
                (widths, has_width), (heights, has_height) = _values(block["width"]), _values(block["height"])
                short = np.minimum(widths, heights)
                _count(tallies.setdefault(SIDES, Tally()), short, has_width & has_height & (short > 0))
            elif images:
                sides.add(_field(block, images))
            if self.has_durations:
                _count(tallies.setdefault(DURATIONS, Tally()), *_rounded(*_values(block["duration"])))
            elif self.audio:
                durations.add(_field(block, self.audio))
            yield block
        sampled = {SAMPLED_SIDES: sides, SAMPLED_DURATIONS: durations}
        tallies |= {kind: headers.tally() for kind, headers in sampled.items() if headers.values}


def _values(column: pa.Array) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the numbers, and which of them are not null."""
    from shardsmith.core import arrays

    return arrays.numbers(column), arrays.valid(column)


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
    """Measures every n-th file. n doubles whenever enough are measured, so they stay evenly spread."""

    def __init__(self, measure: Callable[[pa.Buffer], float]) -> None:
        self.values: list[float] = []
        """0 where the header does not tell."""
        self._measure, self._stride, self._records = measure, 1, 0

    def add(self, files: pa.Array) -> None:
        while (row := len(self.values) * self._stride - self._records) < len(files):
            self.values.append(self._measured(files[row]))
            if len(self.values) == 2 * _HEADERS:
                self.values, self._stride = self.values[::2], 2 * self._stride
        self._records += len(files)

    def _measured(self, file: pa.Scalar) -> float:
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._measure(file.as_buffer()) if file.is_valid else 0
        except Exception:  # The libraries raise errors of many kinds, and none of them is a reason to fail a run here.
            return 0

    def tally(self) -> Tally:
        tally, weight = Tally(seen=len(self.values), missing=self.values.count(0)), self._records / len(self.values)
        for value in map(str, filter(None, self.values)):
            tally.counts[value] = tally.counts.get(value, 0) + weight
        return tally


def _short_side(image: pa.Buffer) -> int:
    from PIL import Image

    from shardsmith.engine.samples import is_image

    return min(Image.open(io.BytesIO(image)).size) if is_image(bytes(image[:12])) else 0


def _duration(audio: pa.Buffer) -> float:
    from shardsmith.sources.kinds.audio import Audio

    return Audio().examine(bytes(audio))[0] or 0
